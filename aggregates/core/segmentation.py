"""Segments: all traffic, and that of each province, device and channel.

A row's segments are the bits of one number. Counting a visitor in all of its segments then takes
one row, not one row a segment.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from aggregates.core.counting import ROAMS, totals
from etl.derive.places import DIVISIONS
from etl.events import CHANNELS, DEVICES

VALUES = {
    "province": [division.name for division in DIVISIONS],
    "device": DEVICES,
    "channel": CHANNELS,
}
# A segment's bit is its place in this list. Stored key sets depend on it.
SEGMENTS: list[tuple[str, str | None]] = [("all", None)] + [
    (dimension, value) for dimension, values in VALUES.items() for value in (None, *values)
]


def _bit(dimension: str) -> str:
    names = ", ".join(f"'{value}'" for value in VALUES[dimension])
    place = f"coalesce(array_position(array({names}), {dimension}), 0)"
    return f"shiftleft(1L, {SEGMENTS.index((dimension, None))} + int({place}))"


MASK = " | ".join(["1L", *map(_bit, VALUES)]) + " AS mask"
"""Selects the segments of a row that has `province`, `device` and `channel`."""


def each_segment(rows: DataFrame) -> DataFrame:
    """One row for each bit of `mask`, named by `dimension` and `value`."""
    bit = f"explode(filter(sequence(0, {len(SEGMENTS) - 1}), bit -> getbit(mask, bit) = 1)) AS bit"
    dimensions = ", ".join(f"'{dimension}'" for dimension, _ in SEGMENTS)
    values = ", ".join(f"'{value}'" if value else "NULL" for _, value in SEGMENTS)
    return rows.selectExpr("*", bit).selectExpr(
        "*", f"array({dimensions})[bit] AS dimension", f"array({values})[bit] AS value"
    )


def key_sets(audience: DataFrame, *by: str) -> DataFrame:
    """Each distinct visitor and address, with all the segments that it was seen in."""
    # Where a key has one address, to name that too changes no group and spares a shuffle.
    home = [] if ROAMS in audience.columns else ["address"]
    return (
        audience.selectExpr("*", "stack(2, true, visitor, false, address) AS (is_visitor, key)")
        .where("key IS NOT NULL")
        .groupBy("day", *by, *home, "is_visitor", "key")
        .agg(F.bit_or("mask").alias("mask"))
        .drop("address")
    )


def traffic_by_segment(audience: DataFrame, *by: str) -> DataFrame:
    """`pv`, `uv` and `ips` by day, the given columns and segment."""
    uniques = key_sets(audience, *by).selectExpr(
        "day", *by, "mask", "0L AS pv", "int(is_visitor) AS uv", "int(NOT is_visitor) AS ips"
    )
    views = audience.selectExpr("day", *by, "mask", "pv", "0L AS uv", "0L AS ips")
    sums = totals("pv", "uv", "ips")
    by_mask = uniques.unionByName(views).groupBy("day", *by, "mask").agg(*sums)
    return each_segment(by_mask).groupBy("day", *by, "dimension", "value").agg(*sums)
