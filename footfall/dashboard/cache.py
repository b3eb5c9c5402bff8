"""Each day's packed figures, from a cache that spares reading the days that have not changed."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from importlib.resources import files
from typing import TypedDict

from aggregates.core.periods import RETURNS
from etl.storage.locations import replace_file
from etl.storage.warehouse import Warehouse
from etl.tables import Table
from footfall.dashboard.day import TABLES, Day, read_days, read_returns

CACHE = "dashboard-days.cache"

# With plotly's 5 MB and the headline figures, 400 days at these sizes stay under 15 MB.
DETAILED_DAYS = 31
DETAILED_BYTES = 50_000
BRIEF_BYTES = 21_000
STORED_BYTES_AT_A_TIME = 4 << 20


class Cached(TypedDict):
    token: str
    made_from: str
    """A late file rewrites the returns of every later day, mostly with the same figures."""
    brief: str
    detailed: str | None
    """Dropped once the day is no longer recent. Empty if `brief` has all the same rows."""


def day_tokens(
    warehouse: Warehouse, tables: Iterable[Table] = (*TABLES, RETURNS)
) -> dict[str, str]:
    """For each day that has rows, in order, a token that changes when its figures may have."""
    versions = [warehouse.versions(table) for table in tables]
    return {
        day: _checksum(repr([each.get(day) for each in versions]).encode()).decode()
        for day in sorted(set().union(*versions))
    }


def packed_days(
    warehouse: Warehouse, tokens: dict[str, str], recent: Collection[str]
) -> dict[str, str]:
    """The packed days in `tokens`. Those in `recent` may keep more rows."""
    code = _code()
    before = _load(warehouse, code)
    entries = {d: it for d, it in before.items() if d not in recent or it["detailed"] is not None}
    reports = day_tokens(warehouse, TABLES)
    due = [day for day in tokens if day not in entries or entries[day]["token"] != tokens[day]]
    for days in _a_few_at_a_time(warehouse, due):
        returns = read_returns(warehouse, days)
        made_from = {
            d: _checksum(repr((reports.get(d), returns[d])).encode()).decode() for d in days
        }
        for day in days:
            if day in entries and entries[day]["made_from"] == made_from[day]:
                entries[day] = {**entries[day], "token": tokens[day]}
                del returns[day]
        for day, figures in read_days(warehouse, returns).items():
            brief, detailed = _packed(figures, day in recent)
            entries[day] = Cached(
                token=tokens[day], made_from=made_from[day], brief=brief, detailed=detailed
            )
    after: dict[str, Cached] = {
        day: entries[day] if day in recent else {**entries[day], "detailed": None} for day in tokens
    }
    if after != before:
        body = json.dumps(after).encode()
        replace_file(warehouse.path(f"_state/{CACHE}"), _checksum(code + body) + b"\n" + body)
    return {day: entry["detailed"] or entry["brief"] for day, entry in after.items()}


def _a_few_at_a_time(warehouse: Warehouse, days: Iterable[str]) -> Iterator[list[str]]:
    some, size = [], 0
    for day in days:
        some.append(day)
        size += sum(f.size for t in (*TABLES, RETURNS) for f in warehouse.data_files(t, [day]))
        if size >= STORED_BYTES_AT_A_TIME:
            yield some
            some, size = [], 0
    if some:
        yield some


def _packed(day: Day, is_recent: bool) -> tuple[str, str]:
    brief = day.within(BRIEF_BYTES)
    detailed = day.within(DETAILED_BYTES, is_recent=True) if is_recent else brief
    return brief, "" if detailed == brief else detailed


def _load(warehouse: Warehouse, code: bytes) -> dict[str, Cached]:
    """Nothing, if the cache is missing, damaged, or was made by other code."""
    try:
        checksum, _, body = (warehouse.read_state(CACHE) or b"").partition(b"\n")
    except OSError:  # Hadoop refuses to read a file that fails its own checksum.
        return {}
    entries: dict[str, Cached] = json.loads(body) if checksum == _checksum(code + body) else {}
    return entries


def _code() -> bytes:
    """The modules that shape a day, so that an upgrade never shows one of the old shape."""
    modules = ("breakdowns", "cache", "day", "labels", "packing", "periods", "top_rows")
    return b"".join((files(__package__) / f"{name}.py").read_bytes() for name in modules)


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:24].encode()
