-- One row per session, from its first and last page views. sessions.sql adds the goals.

SELECT /*+ SHUFFLE_HASH(last_view) */
    entry.day,
    entry.visitor_id,
    entry.session_id,
    entry.time AS start,
    last_view.time AS `end`,
    unix_micros(last_view.time) DIV 1000000 - unix_micros(entry.time) DIV 1000000 AS duration_s,
    last_view.position AS views,
    entry.path AS entry_page,
    last_view.path AS exit_page,
    entry.channel,
    entry.source,
    entry.utm_source,
    entry.utm_medium,
    entry.utm_campaign,
    entry.device,
    entry.country,
    entry.province,
    entry.city,
    entry.session_key,
    entry.hour,
    entry.hour_start,
    entry.host,
    entry.browser,
    entry.os,
    entry.site,
    entry.asn,
    entry.network,
    entry.network_type,
    entry.referrer_host,
    entry.page AS first_page,
    last_view.page AS last_page,
    coalesce(entry.session_id_key, entry.visitor_key) ^ coalesce(entry.site_key, 0L) AS owner_key,
    open_view.session_key IS NOT NULL AS is_open
FROM (SELECT * FROM ${page_views} WHERE position = 1) AS entry
LEFT JOIN ${open_views} AS open_view ON open_view.session_key = entry.session_key
INNER JOIN (SELECT * FROM ${page_views} WHERE seconds_to_next IS NULL) AS last_view
    ON last_view.session_key = entry.session_key
