"""The headline figures of every day, week, month and year, for all traffic and each segment."""

from typing import Any

import polars as pl

from aggregates.core.catalog import REPORTS
from etl.storage.warehouse import Warehouse

ALL = "all"
SEGMENT = pl.concat_str("dimension", pl.col("value").fill_null(""), separator=":")
"""A segment's name in the page, such as `device:mobile`. The unknown rest is `device:`."""

MEASURES = (
    *("pv", "uv", "ips", "new_visitors"),
    *("sessions", "bounces", "session_views", "duration_s"),
)

Periods = dict[str, dict[str, dict[str, list[Any]]]]


def read_periods(warehouse: Warehouse) -> Periods:
    """Columns by segment and kind of period. `start` is in days since 1970."""
    columns = ("period", pl.col("start").cast(pl.Int32), *MEASURES)
    rows = pl.concat(
        warehouse.scan(REPORTS[report].table).select(segment.alias("segment"), *columns)
        for report, segment in (("pv", pl.lit(ALL)), ("segments", SEGMENT))
    )
    lists = rows.sort("segment", "period", "start").group_by(
        "segment", "period", maintain_order=True
    )
    periods: Periods = {}
    for group in lists.agg(pl.all()).collect().iter_rows(named=True):
        periods.setdefault(group.pop("segment"), {})[group.pop("period")] = group
    return periods
