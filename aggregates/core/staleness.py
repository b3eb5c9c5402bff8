"""Which days of a stored table no longer follow from the events, and how to take them in turn."""

import hashlib
from collections.abc import Collection, Iterator
from datetime import date

from aggregates.model.scope import shifted
from etl.storage.manifest import Built, Manifest
from etl.tables import Table

DEFINITIONS_VERSION = "3"
"""Raise this when a change to this package changes any figure: warehouses then aggregate again."""
MOST_DAYS_A_BATCH = 100


def _definition(table: Table, manifest: Manifest) -> str:
    own = manifest.reports.get(table.name)
    declared = f"{DEFINITIONS_VERSION} {table.spark_schema} {own and own.model_dump_json()}"
    return hashlib.sha256(declared.encode()).hexdigest()[:16]


def is_defined(table: Table, manifest: Manifest) -> bool:
    """Whether the table has been built, and by today's definition."""
    return manifest.tables.get(table.name, Built()).definition == _definition(table, manifest)


def stale_days(table: Table, manifest: Manifest, uses_sessions: bool = True) -> set[date]:
    """A morning's session may date from the noon before, and so depend on two earlier days."""
    since = manifest.tables[table.name].revision if is_defined(table, manifest) else -1
    changed = {day for day, state in manifest.days.items() if state.revision > since}
    return (shifted(changed, 0, 1, 2) if uses_sessions else changed) & manifest.whole_days


def is_current(table: Table, manifest: Manifest) -> bool:
    return is_defined(table, manifest) and not stale_days(table, manifest)


def mark_current(table: Table, manifest: Manifest) -> None:
    definition = _definition(table, manifest)
    manifest.tables[table.name] = Built(revision=manifest.revision, definition=definition)


def days_before(days: Collection[date], manifest: Manifest) -> set[date]:
    """The days whose open sessions may go on into these."""
    return (shifted(days, -1) & manifest.whole_days) - set(days)


def events_on(days: Collection[date], manifest: Manifest) -> int:
    return sum(manifest.days[day].events for day in days)


def batches(days: Collection[date], manifest: Manifest, most_events: int) -> Iterator[list[date]]:
    """In order, so that memory follows the largest day and not the length of a backfill."""
    batch: list[date] = []
    for day in sorted(days):
        is_full = (
            len(batch) == MOST_DAYS_A_BATCH or events_on([*batch, day], manifest) > most_events
        )
        if batch and is_full:
            yield batch
            batch = []
        batch.append(day)
    if batch:
        yield batch
