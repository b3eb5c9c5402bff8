-- Sessions with the goals that they reached.

WITH reached AS (
    SELECT session_key AS converted_key, sort_array(collect_set(goal)) AS goals
    FROM ${goal_hits}
    GROUP BY session_key
)

SELECT bounds.*, coalesce(reached.goals, CAST(array() AS array<string>)) AS goals
FROM ${session_bounds} AS bounds
LEFT JOIN reached ON reached.converted_key = bounds.session_key
