-- Sessions by where they came from: those that reached each goal, and with a NULL goal all of them.

WITH with_goal AS (
    SELECT
        day, explode(goals) AS goal,
        channel, source, referrer_host, utm_source, utm_medium, utm_campaign
    FROM ${sessions}
    UNION ALL
    SELECT
        day, NULL,
        channel, source, referrer_host, utm_source, utm_medium, utm_campaign
    FROM ${sessions}
)

SELECT
    day, goal, channel, source, referrer_host, utm_source, utm_medium, utm_campaign,
    count(*) AS sessions
FROM with_goal
GROUP BY day, goal, channel, source, referrer_host, utm_source, utm_medium, utm_campaign
