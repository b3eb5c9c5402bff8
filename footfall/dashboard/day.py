"""Packs one day for the offline page: its hours, its returns and each list's top rows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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
from footfall.dashboard.top_rows import Ranked, TopRows

_LISTED = list(dict.fromkeys(each.table for each in BREAKDOWNS.values()))
TABLES = [REPORTS["hourly"].table, REPORTS["hourly_segments"].table, *_LISTED]
"""Those that a day is made from, besides its returns."""

ROW_LIMITS = (1000, 600, 400, 250, 180, 130, 100, 75, 60, 50, 40, 30, 25, 20, 15, 12, 10, 5)
FEW_ROWS = 50
"""From here down, segments' hourly uniques and returns make way: they are half of a large day."""
RECENT_REACH = 31
"""A recent day always keeps each segment's returns from this many days back, and its hours."""

Returns = dict[str, dict[str, list[Any]]] | None
Hour = tuple[str, int, int, int, int, int]
"""A segment, a clock hour and its start, and the page views, visitors and addresses."""


class Day:
    def __init__(self, hours: Sequence[Hour], returns: Returns, lists: dict[str, Ranked]) -> None:
        self._hours, self._traffic = _hourly(hours)
        self._returns, self._lists = returns, lists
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


def read_days(warehouse: Warehouse, returns: Mapping[str, Returns]) -> dict[str, Day]:
    """The days in `returns`. Many small ones are read and ranked almost as quickly as one."""
    tops = {name: TopRows(each, ROW_LIMITS[0]) for name, each in BREAKDOWNS.items()}
    for table in _LISTED:
        for batch in warehouse.batches(table, returns):
            for name, top in tops.items():
                if BREAKDOWNS[name].table is table:
                    top.add(batch)
    masked = cache(partial(label, secret=warehouse.manifest.id))
    lists = {name: top.by_day(masked) for name, top in tops.items()}
    hours = _read_hours(warehouse, returns)
    return {
        day: Day(hours[day], its, {name: it[day] for name, it in lists.items() if day in it})
        for day, its in returns.items()
    }


def read_returns(warehouse: Warehouse, days: Collection[str]) -> dict[str, Returns]:
    """By segment, how many had last come so many days `ago`. None if that was never counted."""
    found: dict[str, dict[str, Any]]
    found = {file.partition: {} for file in warehouse.data_files(RETURNS, days)}
    if found:
        rows = pl.concat(warehouse.batches(RETURNS, days)).select(
            pl.col("day").cast(pl.String),
            segment=pl.when(pl.col("dimension") == ALL).then("dimension").otherwise(SEGMENT),
            ago=(pl.col("day") - pl.col("previous_day")).dt.total_days(),
            uv="visitors",
            ips="addresses",
        )
        ordered = rows.filter(pl.col("ago") > 0).sort("segment", "ago")
        segments = ordered.group_by("day", "segment", maintain_order=True).agg(pl.all())
        for columns in segments.iter_rows(named=True):
            day, segment = columns.pop("day"), columns.pop("segment")
            found[day][segment] = columns
    return {day: found.get(day) for day in days}


def _read_hours(warehouse: Warehouse, days: Collection[str]) -> dict[str, list[Hour]]:
    hours = defaultdict(list)
    day, start = pl.col("day").cast(pl.String), pl.col("hour_start").dt.epoch("s")
    for report, segment in (("hourly", pl.lit(ALL)), ("hourly_segments", SEGMENT)):
        for batch in warehouse.batches(REPORTS[report].table, days):
            rows = batch.select(day, segment.alias("segment"), "hour", start, "pv", "uv", "ips")
            for row in rows.iter_rows():
                hours[row[0]].append(row[1:])
    return hours


def _hourly(rows: Sequence[Hour]) -> tuple[list[int], dict[str, dict[str, list[int]]]]:
    """A day's clock hours, and each segment's traffic in each of them."""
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
