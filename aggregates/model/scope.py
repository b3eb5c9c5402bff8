"""The rows that a query counts: those of some days that pass some filters."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from aggregates.model.filters import Filter
from aggregates.model.steps import is_on, literal, step
from aggregates.model.tables import BOT_VISITORS, EVENT_COLUMNS, PAGE_VIEWS, SESSIONS
from etl.engine.base import Engine
from etl.errors import UsageError
from etl.events import EVENTS
from etl.storage.warehouse import Snapshot
from etl.tables import WHOLE, Table

# What changes little during a visit. Most reports need no more, and so count a sixth of the rows.
VISITOR_HOURS = """
    day hour hour_start visitor_key ip_key host browser os device country province city
    site network network_type
    source session_channel session_utm_source session_utm_medium session_utm_campaign
""".split()  # noqa: SIM905
JUDGED = ["verdict", "own_day"]
"""What judged_events.sql adds to `events`."""


def shifted(days: Iterable[date], *steps: int) -> set[date]:
    return {day + timedelta(step) for day in days for step in steps}


def words(*sql: str) -> set[str]:
    """The names in our own SQL. Those inside quotes are values."""
    return set(re.findall(r"\w+", re.sub(r"'[^']*'", "", " ".join(sql))))


@dataclass(frozen=True)
class Scope:
    engine: Engine
    snapshot: Snapshot
    days: Collection[date]
    filters: Sequence[Filter] = ()
    is_total: bool = False
    """Every row then passes for the first day's, so a report by day becomes a total."""
    visitor_hours: str | None = None
    scan_hint: str = ""
    in_memory: Mapping[Table, str] = field(default_factory=dict)
    """Daily tables that the engine has kept whole, by the names that it gave them."""
    _views: dict[object, str] = field(default_factory=dict)

    @property
    def has_one_address_a_visitor(self) -> bool:
        """Where no log has had a cookie, a visitor's key is made from the address."""
        return "visitor_cookie" not in self.snapshot.manifest.filled_columns

    def over(self, days: Collection[date]) -> "Scope":
        return replace(self, days=days, is_total=False, visitor_hours=None)

    def with_visitor_hours(self) -> "Scope":
        """Worth its cost when several reports are counted."""
        columns = ", ".join(VISITOR_HOURS)
        views = self.rows(PAGE_VIEWS, VISITOR_HOURS)
        sql = f"SELECT {columns}, count(*) AS pv FROM {views} GROUP BY {columns}"
        return replace(self, visitor_hours=self.engine.keep(sql))

    def stored(self, table: Table, only_open: bool = False) -> str:
        """A view of the table's files for these days, with no filter."""
        if table in self.in_memory and not only_open:
            return self._view(f"SELECT * FROM {self.in_memory[table]} WHERE {is_on(self.days)}")
        partitions = map(str, self.days) if table.daily else [WHOLE]
        files = tuple(self.snapshot.data_files(table, partitions, only_open))
        if (table, files) not in self._views:
            self._views[table, files] = self.engine.read(table, files)
        return self._views[table, files]

    def rows(self, table: Table, using: Iterable[str] | None = None) -> str:
        """A subquery, for the SQL in `using` to read. Each row stands for `pv` rows."""
        conditions = [self._condition(each, table) for each in self.filters]
        names = [*table.names, "row_id", *JUDGED * (table is EVENTS)]
        if using is not None:
            used = words("day", *using, *conditions)
            names = [name for name in names if name in used]
        columns, unfilled = self._columns(table, names), self._unfilled(table)

        is_enough = table is PAGE_VIEWS and set(names) <= {*VISITOR_HOURS, *unfilled}
        if self.visitor_hours and is_enough:
            source, columns["pv"] = self.visitor_hours, "pv"
        elif table is EVENTS and columns.keys() & {"kind", *JUDGED}:
            source, columns["pv"] = self._judged_events(), "1"
        else:
            source, columns["pv"] = self.stored(table), "1"
        rows = f"(SELECT {self.scan_hint} {_select_list(columns)} FROM {source})"
        rows = f"(SELECT * FROM {rows} WHERE {' AND '.join(conditions)})" if conditions else rows
        if not self.is_total:
            return rows
        as_one_day = {name: f"`{name}`" for name in columns} | {"day": literal(min(self.days))}
        return f"(SELECT {_select_list(as_one_day)} FROM {rows})"

    def events_as_stored(self) -> str:
        """A subquery, with no filter and no verdict."""
        columns = self._columns(EVENTS, [*EVENTS.names, "row_id"])
        return f"(SELECT {_select_list(columns)} FROM {self.stored(EVENTS)})"

    def _judged_events(self) -> str:
        others = ", ".join(
            f"events.`{name}`" for name in [*EVENTS.names, "row_id"] if name != "kind"
        )
        tables = {"events": self.stored(EVENTS), "bot_visitors": self.stored(BOT_VISITORS)}
        if any(each.keeps_only_bots for each in self.filters):
            tables["events"] = f"({step('bot_events', **tables)})"
        return self._view(step("judged_events", other_columns=others, **tables))

    def _view(self, sql: str) -> str:
        if sql not in self._views:
            self._views[sql] = self.engine.view(sql)
        return self._views[sql]

    def _unfilled(self, table: Table) -> set[str]:
        of_events = {EVENTS: EVENTS.names, PAGE_VIEWS: EVENT_COLUMNS}.get(table, [])
        return set(of_events) - set(self.snapshot.manifest.filled_columns)

    def _columns(self, table: Table, names: Iterable[str]) -> dict[str, str]:
        """A column that no log has filled need not be read."""
        unfilled = self._unfilled(table)
        return {n: f"CAST(NULL AS {table[n].type})" if n in unfilled else f"`{n}`" for n in names}

    def _condition(self, each: Filter, table: Table) -> str:
        """A session passes if one of its views does, and a view if its session does."""
        if column := each.dimension.sql.get(table.name):
            return each.sql(column)
        other = {PAGE_VIEWS: SESSIONS, SESSIONS: PAGE_VIEWS}.get(table)
        if other is None or other.name not in each.dimension.sql:
            raise UsageError(f"{table.name} cannot be filtered by {each.dimension.column.name}.")
        beside = self.over(shifted(self.days, 0, 1 if table is SESSIONS else -1))
        passing = replace(beside, filters=[each]).rows(other, ["session_key"])
        return f"session_key IN (SELECT session_key FROM {passing})"


def _select_list(columns: dict[str, str]) -> str:
    return ", ".join(f"{sql} AS `{name}`" for name, sql in columns.items())
