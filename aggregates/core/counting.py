"""The ways in which reports count rows."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

# Narrow keys to count uniques by.
UNIQUE_KEYS = ("xxhash64(visitor_id) AS visitor", "if(ip IS NULL, NULL, xxhash64(ip)) AS address")

ROAMS = "roams"
"""A frame has this column if its visitors can change address, as those known by a cookie do."""

# How one row of `sessions` adds to each measure.
OUTCOMES = {
    "sessions": "1",
    "bounces": "int(views = 1)",
    "conversions": "int(size(goals) > 0)",
    "session_views": "views",
    "duration_s": "duration_s",
}


def totals(*names: str) -> list[Column]:
    return [F.sum(name).alias(name) for name in names]


def traffic(
    views: DataFrame, *by: str, sums: Sequence[str] = (), plus: DataFrame | None = None
) -> DataFrame:
    """`pv`, `uv` and `ips` by day and the given columns.

    `sums` names further columns of `views` to add up, and `plus` has further rows to add in.

    Two `countDistinct`s would make three rows of each view. But a visitor who is not known by a
    cookie has one address, so the visitors of each address add up.
    """
    keys = ["day", *by]
    parts = (
        views.groupBy(*keys, "address", "visitor")
        .agg(*totals("pv", *sums))
        .groupBy(*keys, "address")
        .agg(*totals("pv", *sums), F.count("*").alias("uv"))
        .selectExpr(*keys, "pv", "uv", "int(address IS NOT NULL) AS ips", *sums)
    )
    if ROAMS in views.columns:
        visitors = views.select(*keys, "visitor").distinct().selectExpr(*keys, "1 AS uv")
        parts = parts.drop("uv").unionByName(visitors, allowMissingColumns=True)
    if plus is not None:
        parts = parts.unionByName(plus, allowMissingColumns=True)
    measures = [name for name in parts.columns if name not in keys]
    return parts.groupBy(*keys).agg(*totals(*measures))


def traffic_and_outcomes(views: DataFrame, sessions: DataFrame, *by: str) -> DataFrame:
    """`traffic` on the day of each view, and how sessions went on the day that each started."""
    names = ["sessions", "bounces", "conversions"]
    outcomes = sessions.selectExpr("day", *by, *(f"{OUTCOMES[name]} AS {name}" for name in names))
    return traffic(views, *by, plus=outcomes).fillna(0, names)


def load(requests: DataFrame, *by: str) -> DataFrame:
    """`requests` and `bytes` by day and the given columns."""
    return requests.groupBy("day", *by).agg(*totals("requests", "bytes"))
