-- Each request that reached a goal, with its session: its owner's latest, if that has not timed out.

WITH hits AS (
    SELECT
        coalesce(session_id_key, visitor_key) ^ coalesce(site_key, 0L) AS owner_key,
        day,
        time,
        explode(goals) AS goal
    FROM ${events}
    WHERE goals IS NOT NULL
),

candidates AS (
    SELECT
        *,
        lead(start) OVER (PARTITION BY owner_key ORDER BY day, start) AS next_start,
        -- A logged session has no time-out, but without a bound any later day could change it.
        if(session_id IS NULL, 30 * 60, 12 * 3600) AS longest_wait_s
    FROM ${session_bounds}
    WHERE owner_key IN (SELECT owner_key FROM hits)
)

SELECT session_key, goal, hits.time
FROM hits
INNER JOIN candidates ON candidates.owner_key = hits.owner_key
WHERE hits.time >= start
    AND (next_start IS NULL OR hits.time < next_start)
    AND unix_micros(hits.time) DIV 1000000 - unix_micros(`end`) DIV 1000000 <= longest_wait_s
    AND unix_date(hits.day) - unix_date(candidates.day) BETWEEN 0 AND if(is_open, 1, 0)
