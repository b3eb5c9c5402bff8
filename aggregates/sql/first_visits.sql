-- For each day and segment, how many made their first visit of that day, week, month and year.

WITH counted AS (
    SELECT day, dimension, value, previous_day, false AS is_address, visitors AS n, pv
    FROM ${returns}
    UNION ALL
    SELECT day, dimension, value, previous_day, true, addresses, 0L
    FROM ${returns}
)

SELECT
    day,
    dimension,
    value,
    is_address,
    sum(pv) AS pv,
    sum(if(previous_day >= day, 0, n)) AS first_of_day,
    sum(if(previous_day >= trunc(day, 'week'), 0, n)) AS first_of_week,
    sum(if(previous_day >= trunc(day, 'month'), 0, n)) AS first_of_month,
    sum(if(previous_day >= trunc(day, 'year'), 0, n)) AS first_of_year,
    sum(if(previous_day IS NULL, n, 0)) AS first_ever
FROM counted
GROUP BY day, dimension, value, is_address
