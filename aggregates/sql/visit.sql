-- One session's page views, and the requests with which it reached goals.

SELECT time, position, page, seconds_to_next, CAST(NULL AS string) AS goal
FROM ${views}
WHERE session_key = ${session_key}

UNION ALL

SELECT time, NULL, NULL, NULL, goal
FROM ${goal_hits}
WHERE session_key = ${session_key}
