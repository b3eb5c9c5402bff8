-- The sessions that took one more step of a funnel, and the first request with which they did.
-- A goal has no place among the page views, and may share its instant with one.

SELECT
    earlier.session_key,
    min(request.time) AS time,
    coalesce(min(request.position), min(earlier.position)) AS position
FROM (SELECT * FROM ${requests} WHERE ${fits}) AS request
INNER JOIN ${took_previous} AS earlier ON earlier.session_key = request.session_key
WHERE request.time >= earlier.time AND coalesce(request.position > earlier.position, true)
GROUP BY earlier.session_key
