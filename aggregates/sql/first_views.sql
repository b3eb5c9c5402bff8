-- How many visitors made their first page view in each hour.

WITH firsts AS (
    SELECT min(day) AS day, min(unix_date(day) * 24 + hour) AS clock_hour
    FROM ${views}
    GROUP BY visitor_key
)

SELECT day, clock_hour - unix_date(day) * 24 AS hour, count(*) AS visitors
FROM firsts
GROUP BY 1, 2
