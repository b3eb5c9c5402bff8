-- The pages viewed just before and just after one page. NULL is the start or the end of a session.

WITH chosen AS (
    SELECT session_key, position
    FROM ${views}
    WHERE page = ${page} AND session_key IN (SELECT session_key FROM ${sessions})
),

sides AS (
    SELECT 'before' AS side, session_key, position - 1 AS position FROM chosen
    UNION ALL
    SELECT 'after', session_key, position + 1 FROM chosen
)

SELECT sides.side, neighbour.page, count(*) AS pv
FROM ${views} AS neighbour
RIGHT JOIN sides ON sides.session_key = neighbour.session_key AND sides.position = neighbour.position
GROUP BY sides.side, neighbour.page
