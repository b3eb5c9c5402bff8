"""Which days of a stored report no longer follow from the events."""

import hashlib
from collections.abc import Collection
from datetime import date, timedelta

from aggregates.core.report import Report
from etl.storage.manifest import Built, Manifest

DEFINITIONS_VERSION = "1"
"""Raise this when a change to this package changes any figure: warehouses then aggregate again."""


def definition(each: Report) -> str:
    declared = f"{DEFINITIONS_VERSION} {each.table.spark_schema}"
    return hashlib.sha256(declared.encode()).hexdigest()[:16]


def with_neighbours(days: Collection[date], manifest: Manifest) -> set[date]:
    return {day + timedelta(step) for day in days for step in (-1, 0, 1)} & manifest.days.keys()


def stale_days(each: Report, manifest: Manifest) -> set[date]:
    built = manifest.tables.get(each.name, Built())
    since = built.revision if built.definition == definition(each) else -1
    changed = {day for day, state in manifest.days.items() if state.revision > since}
    return with_neighbours(changed, manifest) if each.uses_sessions else changed
