-- For each day and segment, how many visitors and addresses had last come on each earlier day.
-- A visit is the first of a range if `previous_day` is NULL or before the range.
-- So these figures add up to the exact uniques of any range, which daily uniques do not.

WITH seen AS (
    SELECT day, is_address, key, province, device, channel, pv, true AS is_counted
    FROM ${visitor_days}
    UNION ALL
    SELECT max(day), is_address, key, province, device, channel, 0L, false
    FROM ${earlier}
    WHERE key IN (SELECT key FROM ${visitor_days})
    GROUP BY is_address, key, province, device, channel
),

marked AS (
    SELECT seen.*, repeated.key IS NOT NULL AS is_repeated
    FROM seen
    LEFT JOIN (SELECT key FROM seen GROUP BY key HAVING count(*) > 1) AS repeated
        ON repeated.key = seen.key
),

with_previous AS (
    -- Someone with two rows in a day has that same day as the second row's previous one.
    SELECT
        day, is_address, province, device, channel, pv, is_counted, 1L AS n,
        lag(day) OVER (PARTITION BY key, is_address ORDER BY day) AS before,
        lag(day) OVER (PARTITION BY key, is_address, province ORDER BY day) AS before_in_province,
        lag(day) OVER (PARTITION BY key, is_address, device ORDER BY day) AS before_on_device,
        lag(day) OVER (PARTITION BY key, is_address, channel ORDER BY day) AS before_by_channel
    FROM marked
    WHERE is_repeated
    UNION ALL
    -- Most people have one row, and need no sorting.
    SELECT
        day, is_address, province, device, channel, sum(pv), true, count(*),
        NULL, NULL, NULL, NULL
    FROM marked
    WHERE NOT is_repeated
    GROUP BY day, is_address, province, device, channel
),

counted AS (
    SELECT
        day,
        is_address,
        CASE
            WHEN grouping(province) = 0 THEN 'province'
            WHEN grouping(device) = 0 THEN 'device'
            WHEN grouping(channel) = 0 THEN 'channel'
            ELSE 'all'
        END AS dimension,
        coalesce(province, device, channel) AS value,
        coalesce(before, before_in_province, before_on_device, before_by_channel) AS previous_day,
        sum(n) AS n,
        sum(pv) AS pv
    FROM with_previous
    WHERE is_counted
    GROUP BY GROUPING SETS (
        (day, is_address, before),
        (day, is_address, province, before_in_province),
        (day, is_address, device, before_on_device),
        (day, is_address, channel, before_by_channel)
    )
)

SELECT
    day,
    dimension,
    value,
    previous_day,
    sum(pv) AS pv,
    sum(if(is_address, 0, n)) AS visitors,
    sum(if(is_address, n, 0)) AS addresses
FROM counted
GROUP BY day, dimension, value, previous_day
