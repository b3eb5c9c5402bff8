-- What each visitor did on each day, for bot_visitors.sql to judge.
-- Bots that name themselves need no judging, and tracking formats record only browsers.

WITH counted AS (
    SELECT
        day,
        visitor_key,
        coalesce(min(if(kind = 'page_view', site_key, NULL)), min(site_key), 0L) AS site_key,
        min(ip_key ^ coalesce(agent_key, 0L)) AS client_key,
        min(agent_key) AS agent_key,
        min(asn) AS asn,
        coalesce(bool_and(network_type = 'hosting'), false) AS is_hosted,
        coalesce(bool_or(network_type IN ('proxy', 'private')), false) AS is_proxied,
        coalesce(bool_or(network_type IN ('carrier', 'education')), false)
            AS is_on_carrier,
        coalesce(bool_and(agent_type = 'app'), false) AS is_app,
        coalesce(bool_and(agent_type = 'malformed'), false) AS is_malformed,
        coalesce(bool_and(agent_type = 'outdated'), false) AS is_outdated,
        count(*) AS requests,
        count_if(kind = 'page_view') AS views,
        count_if(kind = 'page_view' AND channel = 'internal') AS views_from_site,
        count_if(kind = 'page_view' AND channel NOT IN ('internal', 'direct'))
            AS views_from_elsewhere,
        count_if(kind = 'page_view' AND channel = 'referral') AS views_by_referral,
        max(unix_micros(time)) - min(unix_micros(time)) AS micros,
        count_if(
            resource IN ('style', 'image') AND (coalesce(status, 0) < 400 OR channel = 'internal')
        ) AS assets,
        count_if(resource = 'icon') AS icons,
        count_if(status = 304 OR (resource IN ('call', 'prefetch') AND channel = 'internal'))
            AS cache_checks_and_calls,
        count_if(resource = 'robots') AS robots,
        count_if(resource = 'secret') AS secrets,
        count_if(resource = 'login') AS logins,
        count_if(status IN (403, 404) AND resource != 'icon' AND channel = 'direct') AS guesses
    FROM ${events}
    WHERE kind NOT IN ('bot', 'ignored') AND NOT tracked
    GROUP BY day, visitor_key
),

-- A browser has no cookie yet at its first request, so assets go by address and agent.
shared AS (SELECT *, ${assets_of_client} > 0 AS has_assets FROM counted)

SELECT
    *,
    -- A browser with a warm cache loads no assets, but it may do the rest.
    -- Where the site's own domain is not known, its links look like referrals.
    has_assets OR cache_checks_and_calls > 0
        OR (views > 1 AND views_from_site > 0) OR views_by_referral > 1 AS acts_like_a_browser
FROM shared
