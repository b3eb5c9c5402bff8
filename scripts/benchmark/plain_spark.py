"""The clean stage as PySpark is usually written: `regexp_extract` per field and cached UDFs.

It writes the same columns as Footfall, for combined logs only.

Usage: python -m scripts.benchmark.plain_spark OUTPUT LOGS
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from etl.derive import agents, referrers, resources, urls
from etl.derive.geo import Geo
from etl.events import EVENTS
from scripts.benchmark.population import SITE

LINE = r'^(\S+) \S+ (\S+) \[([^\]]+)\] "(\S+) (\S+) [^"]*" (\d{3}) (\d+|-) "([^"]*)" "([^"]*)"'
FIELDS = ["peer", "user_id", "stamp", "method", "url", "status", "bytes", "referrer", "user_agent"]


def looked_up(function: Callable[[str], Any], names: str, column: str) -> Column:
    holder: list[Any] = []  # A cache cannot be pickled, so each worker makes its own.

    def call(value: str | None) -> Any:
        if not holder:
            holder.append(lru_cache(maxsize=500_000)(function))
        return None if value is None else holder[0](value)

    return F.udf(call, ", ".join(f"{name} string" for name in names.split()))(column)


def clean(lines: DataFrame) -> DataFrame:
    databases: list[Geo] = []

    def place(ip: str) -> tuple[str | None, ...]:
        if not databases:
            databases.append(Geo(None))
        return tuple(databases[0].locate(ip))

    def target(url: str) -> tuple[str | None, ...]:
        parts = urlsplit(url)
        query = parse_qs(parts.query)
        names = ["topicId", "q", *urls.UTM_TAGS]
        return unquote(parts.path), *(query[name][0] if name in query else None for name in names)

    def origin(referrer: str) -> tuple[str | None, ...]:
        parts = urlsplit(referrer)
        site = referrers.known_site(parts.hostname or "")
        if not site:
            return (
                parts.hostname,
                None,
                "internal" if referrer.startswith(SITE) else "referral",
                None,
            )
        query = parse_qs(parts.query)
        return (
            parts.hostname,
            site.name,
            site.channel,
            next((query[n][0] for n in site.terms if n in query), None),
        )

    extracted = [F.regexp_extract("value", LINE, n).alias(name) for n, name in enumerate(FIELDS, 1)]
    rows = lines.select(*extracted).replace("-", None)
    rows = rows.withColumns(
        {
            name: F.regexp_replace(name, r"(?i)((?:token|password|api_key)\w*=)[^&]*", "$1REDACTED")
            for name in ("url", "referrer")
        }
    ).select(
        "*",
        looked_up(place, "country province city", "peer").alias("place"),
        looked_up(
            lambda text: tuple(agents.describe(text)), " ".join(agents.Agent._fields), "user_agent"
        ).alias("agent"),
        looked_up(target, f"path page_id site_search {' '.join(urls.UTM_TAGS)}", "url").alias(
            "target"
        ),
        looked_up(origin, "referrer_host referrer_name channel search_term", "referrer").alias(
            "origin"
        ),
    )
    rows = rows.select(*FIELDS, "place.*", "agent.*", "target.*", "origin.*")
    status, path = F.col("status").cast("int"), F.col("path")
    is_asset, is_bot = (
        path.rlike(resources.ASSET_PATH),
        F.col("bot").isNotNull() | F.col("user_agent").isNull(),
    )
    is_call = path.rlike(resources.CALL_PATH)
    is_page = (F.col("method") == "GET") & status.isin(200, 304) & ~is_asset & ~is_call
    time = F.to_timestamp("stamp", "dd/MMM/yyyy:HH:mm:ss Z")
    rows = rows.withColumns(
        {
            "time": time,
            "day": F.to_date(F.substring("stamp", 1, 11), "dd/MMM/yyyy"),
            "hour": F.substring("stamp", 13, 2),
            "hour_start": F.date_trunc("hour", time),
            "utc_offset": F.substring("stamp", 22, 3).cast("int") * 60,
            "ip": F.col("peer"),
            "visitor_id": F.xxhash64("peer", "user_agent"),
            "channel": F.coalesce("channel", F.lit("direct")),
            "format": F.lit("combined"),
            "kind": F.when(is_page & ~is_bot, "page_view")
            .when(is_bot, "bot")
            .when(status >= 400, "error")
            .when((status >= 300) & (status != 304), "redirect")
            .when(is_asset, "asset")
            .otherwise("other"),
        }
    )
    unlogged = {name: F.lit(None) for name in EVENTS.names if name not in rows.columns}
    return rows.withColumns(unlogged).select(*(F.col(c.name).cast(c.type) for c in EVENTS.columns))


def main(output: str, logs: str) -> None:
    builder = SparkSession.builder.master("local[*]").config("spark.driver.memory", "4g")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", False)
    spark = builder.config("spark.driver.bindAddress", "127.0.0.1").getOrCreate()
    lines = spark.read.option("recursiveFileLookup", True).text(logs)
    clean(lines).write.partitionBy("day").parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
