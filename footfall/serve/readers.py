"""Keeps a reader on the warehouse's latest whole state, while runs commit beside it."""

import threading
import weakref
from collections import deque
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl
from cachetools import LRUCache, cachedmethod

from aggregates.core.catalog import REPORTS, reports_with
from aggregates.core.periods import RETURNS
from aggregates.core.staleness import is_current
from aggregates.model.query import Query
from aggregates.model.scope import Scope
from aggregates.model.tables import BOT_VISITORS, PAGE_VIEWS, SESSIONS
from etl.engine.choice import choose_engine
from etl.errors import UsageError
from etl.events import EVENTS
from etl.storage import journal
from etl.storage.lock import is_held
from etl.storage.warehouse import Warehouse
from footfall.dashboard.facts import facts
from footfall.questions.reader import Reader

CACHE_BYTES = 400 << 20
FEW_EVENTS = 300_000
"""So few are held in memory, as opening their files would take longer than counting them."""
OFTEN_READ = ("pages", "sources", "provinces", "countries", "bots")
"""The reports behind the top of the page."""
COUNTED_TOGETHER = (("source", "channel"), ("province", "country"))
"""A click asks for page views by each of these, and one scan costs little more for all four."""
QUERIES_OF_A_CLICK = 30
MOST_ROWS = 5_000_000
MOST_STATEMENTS = 5000
"""An engine keeps each view that it has made, so after this many statements it is replaced."""


class CachingReader(Reader):
    """Its state never changes, so it answers each statement once, however many ask."""

    def __init__(self, warehouse: Warehouse, engine_name: str | None, stamp: str | None) -> None:
        super().__init__(warehouse, choose_engine(engine_name, warehouse.root, asks_again=True))
        # Requests may still be using a reader that has been replaced.
        weakref.finalize(self, self.engine.close)
        self.stamp, self.statements = stamp, 0
        self._answers: LRUCache[Any, pl.DataFrame] = LRUCache(CACHE_BYTES, _size)
        self._kept: dict[Any, str] = {}
        self._lately: deque[tuple[Query, set[date], str]] = deque(maxlen=QUERIES_OF_A_CLICK)
        self._turn = threading.Condition()
        self.fetch("SELECT 1 AS ready")  # Threads must not start the engine together.
        if self.manifest.events <= FEW_EVENTS and self.engine.name == "embedded":
            every_day = self.scope(self.manifest.days)
            tables = [EVENTS, BOT_VISITORS, PAGE_VIEWS, SESSIONS, RETURNS]
            tables += [REPORTS[name].table for name in OFTEN_READ]
            kept = {
                table: self.keep(f"SELECT * FROM {every_day.stored(table)}") for table in tables
            }
            self._root = replace(self._root, in_memory=kept)

    @cachedmethod(lambda self: self._answers, condition=lambda self: self._turn)
    def _fetch(self, sql: str) -> pl.DataFrame:
        self.statements += 1
        rows = super().fetch(f"SELECT * FROM ({sql}\n) AS answer LIMIT {MOST_ROWS + 1}")
        if rows.height > MOST_ROWS:
            raise UsageError(
                f"That has over {MOST_ROWS:,} rows. Ask for fewer days, or add a filter."
            )
        return rows

    def fetch(self, sql: str) -> pl.DataFrame:
        return self._fetch(sql)

    def count(self, query: Query, scope: Scope) -> pl.DataFrame:
        """Panels often ask for the same rows, one in more detail than another."""
        days = set(scope.days)
        for finer, its_days, sql in [*self._lately]:
            if its_days == days and query.is_sum_of(finer):
                return _added_up(self.fetch(sql), query)
        # Under filters on one pair alone, a stored report has that pair's rows.
        filtered = {each.dimension.column.name for each in query.filters}
        keys = [key for pair in COUNTED_TOGETHER if not filtered <= {*pair} for key in pair]
        together = replace(Query.of(["pv"], keys), filters=query.filters)
        counted = together if query.by and query.is_sum_of(together) else query
        self._lately.append((counted, days, sql := counted.sql(scope)))
        return self.fetch(sql) if counted is query else _added_up(self.fetch(sql), query)

    @cachedmethod(lambda self: self._kept, condition=lambda self: self._turn)
    def _keep(self, sql: str) -> str:
        return super().keep(sql)

    def keep(self, sql: str) -> str:
        return self._keep(sql)

    @cached_property
    def facts(self) -> dict[str, Any]:
        return {**facts(self.warehouse), "isInMemory": bool(self._root.in_memory)}

    @property
    def revision(self) -> str:
        return f"{self.manifest.id[:8]}-{self.manifest.revision}"


def _added_up(rows: pl.DataFrame, query: Query) -> pl.DataFrame:
    sums = [pl.sum(measure.column.name) for measure in query.measures]
    keys = [key.column.name for key in query.by]
    return rows.group_by(keys).agg(sums) if keys else rows.select(sums)


def _size(rows: pl.DataFrame) -> int:
    return int(rows.estimated_size()) + 10_000


def is_aggregated(warehouse: Warehouse) -> bool:
    """A run commits its events first, and then all that is counted from them."""
    reports = reports_with(warehouse.manifest.reports).values()
    tables = [PAGE_VIEWS, SESSIONS, *(each.table for each in reports)]
    return all(is_current(table, warehouse.manifest) for table in tables)


class Readers:
    def __init__(self, root: str, engine_name: str | None) -> None:
        self._place, self._engine_name = Warehouse(root), engine_name
        self._lock = threading.Lock()
        stamp = self.stamp()
        self._reader = CachingReader(Warehouse.open(root), engine_name, stamp)
        self._passed_over: str | None = None

    def stamp(self) -> str | None:
        """It changes with each commit."""
        entry = self._place.files.stat(self._place.path("_state/manifest.json"))
        return entry and entry.stamp

    def current(self) -> CachingReader:
        """A run's work is left out until all of it is stored."""
        with self._lock:
            root, stamp, reader = self._place.root, self.stamp(), self._reader
            if stamp != reader.stamp:
                is_running = is_held(root)
                if is_running and (stamp == self._passed_over or journal.is_pending(root)):
                    return reader
                warehouse = Warehouse.open(root)
                if is_running and not is_aggregated(warehouse):
                    self._passed_over = stamp
                    return reader
                self._reader = CachingReader(warehouse, self._engine_name, stamp)
            elif reader.statements > MOST_STATEMENTS:
                self._reader = CachingReader(reader.warehouse, self._engine_name, stamp)
            return self._reader
