-- The page views to put into sessions, from two places.
-- The session columns say what the session would have if the view were its first.

-- The events of the days in hand.
SELECT
    row_id,
    -- A session is one logged session id's page views, or else one visitor's, on one site.
    coalesce(session_id_key, visitor_key) ^ coalesce(site_key, 0L) AS owner_key,
    content_key,
    ${event_columns},
    coalesce(session_id_key, visitor_key) ^ coalesce(site_key, 0L)
        ^ unix_micros(time) AS session_key,
    1L AS position,
    channel AS session_channel,
    coalesce(utm_source, referrer_name, referrer_host) AS source,
    utm_source AS session_utm_source,
    utm_medium AS session_utm_medium,
    utm_campaign AS session_utm_campaign
FROM ${events}
WHERE kind = 'page_view'

UNION ALL

-- The last view of each session that was open when the day before them ended.
-- It stands for its session, so the rest of that day is not needed.
SELECT
    row_id,
    coalesce(session_id_key, visitor_key) ^ coalesce(site_key, 0L),
    0,
    ${event_columns},
    session_key,
    position,
    session_channel,
    source,
    session_utm_source,
    session_utm_medium,
    session_utm_campaign
FROM ${open_views}
