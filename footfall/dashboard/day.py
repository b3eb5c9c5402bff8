"""Packs one day for the offline page: its hours, its returns and each list's top rows."""

from bisect import bisect_left
from functools import cache, partial
from typing import Any

import polars as pl

from aggregates.core.catalog import REPORTS
from aggregates.core.periods import RETURNS
from etl.storage.warehouse import Warehouse
from footfall.dashboard.breakdowns import BREAKDOWNS
from footfall.dashboard.labels import label
from footfall.dashboard.packing import pack
from footfall.dashboard.periods import ALL, SEGMENT
from footfall.dashboard.top_rows import TopRows

_LISTED = list(dict.fromkeys(each.table for each in BREAKDOWNS.values()))
TABLES = [REPORTS["hourly"].table, REPORTS["hourly_segments"].table, *_LISTED]
"""Those that a day is made from, besides its returns."""

ROW_LIMITS = (1000, 600, 400, 250, 180, 130, 100, 75, 60, 50, 40, 30, 25, 20, 15, 12, 10, 5)
FEW_ROWS = 50
"""From here down, segments' hourly uniques and returns make way: they are half of a large day."""
RECENT_REACH = 31
"""A recent day always keeps each segment's returns from this many days back, and its hours."""

Returns = dict[str, dict[str, list[Any]]] | None


class Day:
    def __init__(self, warehouse: Warehouse, day: str, returns: Returns) -> None:
        self._hours, self._traffic = _hourly(warehouse, day)
        self._returns = returns
        masked = cache(partial(label, secret=warehouse.manifest.id))
        tops = {name: TopRows(each, ROW_LIMITS[0], masked) for name, each in BREAKDOWNS.items()}
        for table in _LISTED:
            for batch in warehouse.batches(table, day):
                for name, top in tops.items():
                    if BREAKDOWNS[name].table is table:
                        top.add(batch)
        self._lists = {name: top for name, top in tops.items() if top.finish()}
        self._packed = cache(self._pack)

    def within(self, size: int, is_recent: bool = False) -> str:
        """The day, packed, with as many rows as fit in `size` bytes."""

        def packed(limit: int) -> str:
            # Returns reach back as many days as a list keeps rows.
            return self._packed(limit, limit if limit > FEW_ROWS else RECENT_REACH * is_recent)

        def fits(limit: int) -> bool:
            return len(packed(limit)) <= size

        if fits(ROW_LIMITS[0]):
            return packed(ROW_LIMITS[0])
        return packed(ROW_LIMITS[bisect_left(ROW_LIMITS[:-1], True, key=fits)])

    def _pack(self, limit: int, reach: int) -> str:
        traffic = {
            segment: counts if reach or segment == ALL else {"pv": counts["pv"]}
            for segment, counts in self._traffic.items()
        }
        returns = self._returns and {
            segment: {
                name: cells if segment == ALL else cells[: bisect_left(columns["ago"], reach + 1)]
                for name, cells in columns.items()
            }
            for segment, columns in self._returns.items()
        }
        lists = {name: top.first(limit) for name, top in self._lists.items()}
        hours = {"hours": self._hours, "traffic": traffic}
        return pack({**hours, "returns": returns, "reach": reach, "lists": lists})


def read_returns(warehouse: Warehouse, day: str) -> Returns:
    """By segment, how many had last come so many days `ago`. None if that was never counted."""
    if not warehouse.data_files(RETURNS, [day]):
        return None
    rows = pl.concat(warehouse.batches(RETURNS, day)).select(
        segment=pl.when(pl.col("dimension") == ALL).then("dimension").otherwise(SEGMENT),
        ago=(pl.col("day") - pl.col("previous_day")).dt.total_days(),
        uv="visitors",
        ips="addresses",
    )
    ordered = rows.filter(pl.col("ago") > 0).sort("segment", "ago")
    segments = ordered.group_by("segment", maintain_order=True).agg(pl.all())
    return {columns.pop("segment"): columns for columns in segments.iter_rows(named=True)}


def _hourly(warehouse: Warehouse, day: str) -> tuple[list[int], dict[str, dict[str, list[int]]]]:
    """The day's clock hours, and each segment's traffic in each of them."""
    rows: list[tuple[str, int, int, int, int, int]] = []
    for report, segment in (("hourly", pl.lit(ALL)), ("hourly_segments", SEGMENT)):
        start = pl.col("hour_start").dt.epoch("s")
        for batch in warehouse.batches(REPORTS[report].table, day):
            rows += batch.select(segment.alias("segment"), "hour", start, "pv", "uv", "ips").rows()
    # When clocks go back, one hour has two starts.
    seen = {(hour, start) for _, hour, start, *_ in rows}
    quiet = {(hour, 0) for hour in set(range(24)) - {hour for hour, _ in seen}}
    slots = {slot: place for place, slot in enumerate(sorted(seen | quiet))}

    traffic = {
        segment: {measure: [0] * len(slots) for measure in ("pv", "uv", "ips")}
        for segment in sorted({row[0] for row in rows})
    }
    for name, hour, instant, *counts in rows:
        for cells, count in zip(traffic[name].values(), counts, strict=True):
            cells[slots[hour, instant]] = count
    return [hour for hour, _ in slots], traffic
