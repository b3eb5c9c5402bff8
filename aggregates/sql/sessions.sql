-- Sessions with the goals that they reached.
-- A request that reaches one counts for its owner's latest session, if that has not timed out.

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
),

reached AS (
    SELECT session_key AS converted_key, sort_array(collect_set(goal)) AS goals
    FROM hits
    INNER JOIN candidates ON candidates.owner_key = hits.owner_key
    WHERE hits.time >= start
        AND (next_start IS NULL OR hits.time < next_start)
        AND unix_micros(hits.time) DIV 1000000 - unix_micros(`end`) DIV 1000000 <= longest_wait_s
        AND unix_date(hits.day) - unix_date(candidates.day) BETWEEN 0 AND if(is_open, 1, 0)
    GROUP BY session_key
)

SELECT bounds.*, coalesce(reached.goals, CAST(array() AS array<string>)) AS goals
FROM ${session_bounds} AS bounds
LEFT JOIN reached ON reached.converted_key = bounds.session_key
