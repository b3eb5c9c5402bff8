"""Each day's packed figures, from a cache that spares reading the days that have not changed."""

import hashlib
import json
from collections.abc import Collection
from importlib.resources import files
from typing import TypedDict

from etl.storage.locations import replace_file
from etl.storage.warehouse import Warehouse
from footfall.dashboard.day import TABLES, Day

CACHE = "dashboard-days.cache"

# With plotly's 5 MB and the headline figures, 400 days at these sizes stay under 15 MB.
DETAILED_DAYS = 31
DETAILED_BYTES = 50_000
BRIEF_BYTES = 21_000


class Cached(TypedDict):
    token: str
    brief: str
    detailed: str | None
    """Dropped once the day is no longer recent. Empty if `brief` has all the same rows."""


def day_tokens(warehouse: Warehouse) -> dict[str, str]:
    """For each day that has rows, in order, a token that changes when its figures may have."""
    versions = [warehouse.versions(table) for table in TABLES]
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
    after: dict[str, Cached] = {}
    for day, token in tokens.items():
        entry = before.get(day)
        if not entry or entry["token"] != token or (day in recent and entry["detailed"] is None):
            packer = Day(warehouse, day)
            brief = packer.within(BRIEF_BYTES)
            detailed = packer.within(DETAILED_BYTES, is_recent=True) if day in recent else brief
            entry = Cached(token=token, brief=brief, detailed="" if detailed == brief else detailed)
        after[day] = entry if day in recent else {**entry, "detailed": None}
    if after != before:
        body = json.dumps(after).encode()
        replace_file(warehouse.path(f"_state/{CACHE}"), _checksum(code + body) + b"\n" + body)
    return {day: entry["detailed"] or entry["brief"] for day, entry in after.items()}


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
