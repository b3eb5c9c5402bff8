-- For each site and day, how many of those who look like people loaded its assets.

SELECT
    day,
    site_key,
    count_if(assets > 0) AS with_assets,
    -- They came by a link or read on, and nothing else is against them.
    count_if(
        NOT (has_assets OR is_hosted OR is_app OR is_malformed OR is_outdated)
        AND (views > 1 OR views_from_site + views_from_elsewhere > 0)
    ) AS without_assets
FROM ${signs}
WHERE views > 0
GROUP BY day, site_key
