"""Exact uniques for weeks, months and years, from figures that can be added up.

Each day counts the visitors who are making their first appearance of that week, of that month and
so on. A period's uniques are then the sum over its days. Finding a new day's first appearances
needs only the stored key sets, and only the keys that the day has.
"""

from datetime import date, timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from aggregates.core.counting import OUTCOMES, totals
from aggregates.core.segmentation import MASK

BEFORE_ALL_LOGS = date(1900, 1, 1)
MOST_BROADCAST_KEYS = 4_000_000
STARTS = {
    "day": "day",
    "week": "trunc(day, 'week')",
    "month": "trunc(day, 'month')",
    "year": "trunc(day, 'year')",
}
# The figures that are stored for each day and segment. The second kind depends on earlier days.
COUNTS = ["pv", *OUTCOMES]
FIRSTS = [f"{unique}_first_in_{period}" for unique in ("uv", "ips") for period in (*STARTS, "ever")]


def daily_counts(audience: DataFrame, sessions: DataFrame) -> DataFrame:
    """Each day's `COUNTS`, by `mask`."""
    views = audience.groupBy("day", "mask").agg(*totals("pv"))
    outcomes = (
        sessions.groupBy("day", "province", "device", "channel")
        .agg(*(F.expr(f"sum({sql}) AS {name}") for name, sql in OUTCOMES.items()))
        .selectExpr("day", MASK, *OUTCOMES)
    )
    return views.unionByName(outcomes, allowMissingColumns=True)


def recall(earlier: DataFrame, keys: DataFrame, first_day: date) -> DataFrame:
    """What the key sets before `first_day` say about `keys`, in at most four rows a key."""
    monday = first_day - timedelta(first_day.weekday())
    starts = [monday, first_day.replace(day=1), first_day.replace(month=1, day=1), BEFORE_ALL_LOGS]
    latest_start = F.greatest(*(F.when(F.col("day") >= start, start) for start in starts))
    wanted = keys.select("key")
    # Spark cannot tell how few they are, and would shuffle all of history to find them.
    if wanted.count() <= MOST_BROADCAST_KEYS:
        wanted = F.broadcast(wanted)
    return (
        earlier.join(wanted, "key", "left_semi")
        .groupBy(latest_start.alias("day"), "is_visitor", "key")
        .agg(F.bit_or("mask").alias("mask"))
    )


def first_appearances(keys: DataFrame, first_day: date) -> DataFrame:
    """Each day's `FIRSTS` from `first_day` on, by `mask`."""
    unseen = {"day": "mask"}
    for period, start in {**STARTS, "ever": "0"}.items():
        earlier_days = "ORDER BY day ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
        seen = f"bit_or(mask) OVER (PARTITION BY key, is_visitor, {start} {earlier_days})"
        unseen.setdefault(period, f"mask & ~coalesce({seen}, 0)")
    return (
        keys.selectExpr("day", "is_visitor", *(f"{sql} AS {p}_mask" for p, sql in unseen.items()))
        .where(F.col("day") >= first_day)
        .groupBy("day", "is_visitor", *(f"{period}_mask" for period in unseen))
        .agg(F.count("*").alias("keys"))
        .unpivot(["day", "is_visitor", "keys"], [f"{p}_mask" for p in unseen], "period", "mask")
        .selectExpr(
            "day",
            "mask",
            *(
                f"if({is_kind} AND period = '{period}_mask', keys, 0) AS {unique}_first_in_{period}"
                for unique, is_kind in (("uv", "is_visitor"), ("ips", "NOT is_visitor"))
                for period in unseen
            ),
        )
    )


def add_up(rows: DataFrame, *by: str) -> DataFrame:
    sums = (F.expr(f"coalesce(sum({name}), 0) AS {name}") for name in COUNTS + FIRSTS)
    return rows.groupBy("day", *by).agg(*sums)


def headline_figures(tally: DataFrame) -> DataFrame:
    """Add the stored daily figures up, for every period and segment."""
    periods = ", ".join(
        f"'{period}', {start}, uv_first_in_{period}, ips_first_in_{period}"
        for period, start in STARTS.items()
    )
    return (
        tally.selectExpr("*", f"stack({len(STARTS)}, {periods}) AS (period, start, uv, ips)")
        .withColumnRenamed("uv_first_in_ever", "new_visitors")
        .groupBy("period", "start", "dimension", "value")
        .agg(*totals("uv", "ips", "new_visitors", *COUNTS))
        .selectExpr(
            "*",
            "uv - new_visitors AS returning_visitors",
            "bounces / sessions AS bounce_rate",
            "session_views / sessions AS depth",
            "duration_s / sessions AS avg_duration_s",
        )
    )
