-- The events that can be a bot's. They are few, so a question about bots judges only these.
-- No row is in both halves: where bots' requests count as page views, no visitor is judged.

SELECT * FROM ${events} WHERE bot IS NOT NULL

UNION ALL

SELECT *
FROM ${events}
WHERE kind = 'page_view' AND visitor_key IN (SELECT visitor_key FROM ${bot_visitors})
