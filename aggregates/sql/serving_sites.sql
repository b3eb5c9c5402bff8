-- The sites and days where people load assets. Where a CDN serves them, nobody does.
-- A day with too few people to tell goes by the four weeks that end with it.

SELECT today.day, today.site_key
FROM ${site_days} AS today
INNER JOIN ${site_days} AS lately
    ON lately.site_key = today.site_key
    AND unix_date(today.day) - unix_date(lately.day)
        BETWEEN 0 AND if(today.with_assets + today.without_assets >= 10, 0, 27)
WHERE ${on_days}
GROUP BY today.day, today.site_key
HAVING sum(lately.with_assets) > 0 AND sum(lately.with_assets) * 2 >= sum(lately.without_assets)
