"""`footfall show`: a stored report for a range of days, or its exact totals."""

import re
from collections.abc import Iterator
from datetime import date

import polars as pl

from aggregates.core.catalog import EVERYTHING, SESSIONS
from aggregates.core.report import Report
from aggregates.core.staleness import stale_days
from etl.errors import UsageError
from etl.progress import console
from etl.storage.warehouse import Warehouse
from etl.values import suggest

IN_ORDER_OF = ("day", "period", "start", "hour_start", "hour", "goal", "dimension")
PERIOD_LENGTHS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}


def find_report(name: str) -> Report:
    if each := EVERYTHING.get(name.lower().replace("-", "_")):
        return each
    hint = suggest(name, list(EVERYTHING)) or "."
    raise UsageError(f"There is no report '{name}'{hint} The reports are {', '.join(EVERYTHING)}.")


def read_day(text: str | None, option: str, default: date) -> date:
    if text is None:
        return default
    parts = re.fullmatch(r"([0-9]{4})[-/.]?([0-9]{1,2})[-/.]?([0-9]{1,2})", text.strip())
    try:
        if parts and len(text.strip()) >= 8:
            return date(*map(int, parts.groups()))
    except ValueError:
        pass
    raise UsageError(f"{option} takes a date such as 2026-03-10, and '{text}' is not one.")


def _in_order(rows: pl.DataFrame, each: Report) -> pl.DataFrame:
    """By time, then largest first."""
    first = [name for name in IN_ORDER_OF if name in rows.columns]
    rest = [
        column.name
        for column in each.by
        if column.name in rows.columns and column.name not in first
    ]
    keys = [
        pl.col(n).cast(pl.Enum(list(PERIOD_LENGTHS))) if n == "period" else pl.col(n) for n in first
    ]
    descending = [False] * len(first) + [True] + [False] * len(rest)
    return rows.sort(*keys, each.measures[0].name, *rest, descending=descending, nulls_last=True)


def stored(warehouse: Warehouse, each: Report, first: date, last: date) -> Iterator[pl.DataFrame]:
    """The stored rows for a range of days. A period is in it if any of its days is."""
    if each.name not in warehouse.manifest.tables:
        raise UsageError(f"{each.name} has not been aggregated yet. `footfall run` does that.")
    if stale_days(each, warehouse.manifest):
        console.print(f"{each.name} is behind the events. `footfall run` brings it up to date.")
    if not each.table.daily:
        length = pl.col("period").replace_strict(PERIOD_LENGTHS, return_dtype=pl.String)
        overlaps = (pl.col("start") <= last) & (pl.col("start").dt.offset_by(length) > first)
        yield _in_order(warehouse.scan(each.table).filter(overlaps).collect(), each)
        return
    days, size = [], 0
    for day in warehouse.versions(each.table):
        if first <= date.fromisoformat(day) <= last:
            days.append(day)
            size += sum(file.size for file in warehouse.data_files(each.table, day))
            if size > 8 << 20:
                yield _in_order(warehouse.scan(each.table, days).collect(), each)
                days, size = [], 0
    yield _in_order(warehouse.scan(each.table, days).collect(), each)


def totals(warehouse: Warehouse, each: Report, first: date, last: date) -> Iterator[pl.DataFrame]:
    from aggregates.core.refresh import total
    from footfall.collecting import collect

    if each is SESSIONS:
        raise UsageError("Sessions are single rows. `footfall show pv --total` adds them up.")
    days = [day for day in warehouse.manifest.days if first <= day <= last]
    if days:
        yield _in_order(pl.concat(collect(total(warehouse, each, days))), each)
    else:
        yield each.table.polars_schema.to_frame().drop(
            "day", "period", "start", "hour_start", strict=False
        )
