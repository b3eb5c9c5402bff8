-- The visitors whose day shows them to be programs, each with the reason.
-- To call a person a bot is the worse mistake, so no weak sign decides alone.

WITH by_network AS (
    SELECT
        day,
        site_key,
        asn,
        count_if(views > 0 AND acts_like_a_browser) AS browsers,
        count_if(views > 0 AND NOT (acts_like_a_browser OR is_app OR is_proxied OR is_on_carrier))
            AS others
    FROM ${signs}
    GROUP BY day, site_key, asn
),

networks AS (
    SELECT
        day,
        site_key,
        asn,
        sum(browsers) OVER of_site AS site_browsers,
        -- A network that brings nearly all of a site's browsers is its CDN or its load balancer.
        asn IS NOT NULL AND browsers >= 3 AND browsers * 10 >= sum(browsers) OVER of_site * 9
            AS is_gateway,
        -- No list has every hosting network. One with many visitors and no browser is one too.
        asn IS NOT NULL AND others >= 25 AND browsers * 50 <= others AS is_farm
    FROM by_network
    WINDOW of_site AS (PARTITION BY day, site_key)
),

crowds AS (
    SELECT day, site_key, agent_key
    FROM ${signs}
    WHERE views > 0 AND NOT is_app
    GROUP BY day, site_key, agent_key
    HAVING count_if(NOT acts_like_a_browser AND NOT is_proxied)
        >= greatest(50, 5 * count_if(acts_like_a_browser))
),

referred AS (
    SELECT DISTINCT day, visitor_key, referrer_host
    FROM ${events}
    WHERE kind = 'page_view' AND channel = 'referral'
),

spammers AS (
    SELECT day, visitor_key, bool_or(is_known) AS is_known
    FROM (
        SELECT
            referred.day,
            referred.visitor_key,
            referrer_host RLIKE '${spam_hosts}' AS is_known,
            -- Scanners go by address, and give the one that they tried as the referrer.
            referrer_host RLIKE '^[0-9.]+$$' AND NOT referrer_host RLIKE '^(10|127|172|192)[.]'
                AS is_address,
            count(*) OVER by_referrer AS brought,
            count_if(acts_like_a_browser) OVER by_referrer AS browsers
        FROM ${signs} AS visitors
        INNER JOIN referred
            ON referred.day = visitors.day AND referred.visitor_key = visitors.visitor_key
        WINDOW by_referrer AS (PARTITION BY referred.day, referrer_host)
    ) AS by_host
    WHERE is_known OR is_address OR (brought >= 10 AND browsers = 0)
    GROUP BY day, visitor_key
),

evidence AS (
    SELECT
        visitors.*,
        serving.site_key IS NOT NULL AS serves_assets,
        site_browsers > if(acts_like_a_browser, 1, 0) AS has_company,
        -- Many people may be behind such an address, so what it does says little of any.
        is_proxied OR visitors.agent_key IS NULL OR (is_hosted AND is_gateway) AS is_shared,
        (is_hosted AND NOT is_gateway) OR (is_farm AND serving.site_key IS NOT NULL AND NOT is_app)
            AS from_hosting,
        crowds.agent_key IS NOT NULL AND NOT is_proxied AS in_crowd,
        spammers.is_known AS is_known_spam,
        logins > 0 OR (guesses >= 3 AND guesses * 2 > requests) AS tries_doors,
        views >= 500 OR (views >= 60 AND micros < views * 2000000L) AS is_hasty
    FROM ${signs} AS visitors
    INNER JOIN networks
        ON networks.day = visitors.day
        AND networks.site_key = visitors.site_key
        AND networks.asn <=> visitors.asn
    LEFT JOIN ${serving_sites} AS serving
        ON serving.day = visitors.day AND serving.site_key = visitors.site_key
    LEFT JOIN crowds
        ON crowds.day = visitors.day
        AND crowds.site_key = visitors.site_key
        AND crowds.agent_key = visitors.agent_key
    LEFT JOIN spammers
        ON spammers.day = visitors.day AND spammers.visitor_key = visitors.visitor_key
    WHERE NOT has_assets OR secrets > 0 OR views >= 600
),

weighed AS (
    SELECT
        *,
        if(robots > 0, 1, 0) + if(tries_doors, 1, 0) + if(is_hasty AND NOT is_shared, 1, 0)
            + if(from_hosting, 1, 0) + if(is_malformed OR is_outdated, 1, 0) >= 2 AS has_two_signs
    FROM evidence
),

verdicts AS (
    SELECT
        day,
        visitor_key,
        CASE
            -- These are enough by themselves.
            WHEN secrets > 0 AND NOT (is_shared AND acts_like_a_browser) THEN 'secrets'
            WHEN views >= 600 AND micros < views * 250000L AND has_company AND NOT is_shared
                THEN 'rate'
            WHEN has_assets THEN NULL
            WHEN is_known_spam THEN 'referrer_spam'
            WHEN guesses >= 10 AND guesses * 2 > requests AND NOT acts_like_a_browser
                THEN 'admin_pages'
            WHEN is_hasty AND NOT acts_like_a_browser AND has_company AND NOT is_shared THEN 'rate'
            -- The rest need a second sign. To load no assets is one, where people load them.
            WHEN NOT (serves_assets OR has_two_signs) THEN NULL
            WHEN robots > 0 AND NOT (is_shared AND acts_like_a_browser) THEN 'robots_txt'
            WHEN is_hasty AND NOT is_shared THEN 'rate'
            WHEN acts_like_a_browser THEN NULL
            WHEN tries_doors THEN 'admin_pages'
            WHEN is_known_spam IS NOT NULL AND serves_assets THEN 'referrer_spam'
            WHEN in_crowd AND serves_assets THEN 'crowd'
            WHEN from_hosting THEN 'hosting'
            WHEN is_malformed THEN 'malformed_agent'
            -- China's own browsers send the agents of old Chromes.
            WHEN is_outdated AND NOT is_on_carrier THEN 'outdated_browser'
        END AS reason
    FROM weighed
)

SELECT day, visitor_key, reason FROM verdicts WHERE reason IS NOT NULL
