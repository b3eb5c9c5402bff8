-- A cohort is the visitors who first came in one week, and passed the filters in that week.
-- They count for a later week if they viewed any page in it.

WITH weeks AS (
    SELECT DISTINCT key, trunc(day, 'week') AS week FROM ${visitor_days}
),

firsts AS (
    SELECT key, min(week) AS cohort
    FROM weeks
    GROUP BY key
    HAVING min(week) BETWEEN ${first} AND ${last}
),

members AS (
    SELECT firsts.key, firsts.cohort
    FROM (SELECT DISTINCT key, trunc(day, 'week') AS week FROM ${passing}) AS passing
    INNER JOIN firsts ON firsts.key = passing.key AND firsts.cohort = passing.week
)

SELECT cohort, (unix_date(week) - unix_date(cohort)) DIV 7 AS weeks_later, count(*) AS visitors
FROM weeks
INNER JOIN members ON members.key = weeks.key
GROUP BY 1, 2
