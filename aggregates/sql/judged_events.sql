-- Events with the verdict on their visitor's day. A bot's page view is no page view.

SELECT
    ${other_columns},
    if(kind = 'page_view' AND reason IS NOT NULL, 'disguised_bot', kind) AS kind,
    reason AS verdict,
    -- In a total, `day` is the first day for every row.
    events.day AS own_day
FROM ${events} AS events
LEFT JOIN ${bot_visitors} AS bots
    ON bots.day = events.day AND bots.visitor_key = events.visitor_key
