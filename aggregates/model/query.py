"""A query is measures, by dimensions, with filters. This turns one into Spark SQL."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from aggregates.model.dimensions import DIMENSIONS, Dimension
from aggregates.model.filters import Filter, Where, read_filters
from aggregates.model.measures import MEASURES, Measure
from aggregates.model.scope import Scope, words
from aggregates.model.tables import PAGE_VIEWS, SESSION_COLUMNS, SESSIONS
from etl.errors import UsageError
from etl.events import EVENTS
from etl.tables import Column, Table
from etl.values import known

# The next day's views can still change these, in the sessions that were open at midnight.
PROVISIONAL = {"seconds_to_next", "views", "duration_s", "goals", "exit_page"}
UV, IPS = MEASURES["uv"], MEASURES["ips"]


@dataclass(frozen=True)
class Query:
    measures: Sequence[Measure]
    by: Sequence[Dimension]
    filters: Sequence[Filter] = ()
    only: str = "true"
    """A further condition, in SQL. It never comes from a user."""

    @classmethod
    def of(
        cls,
        measures: Iterable[str],
        by: Iterable[str | Dimension] = (),
        where: Where = (),
        only: str = "true",
    ) -> "Query":
        """Raises UsageError for an unknown name, or a measure that does not go with a dimension."""
        counted = list(dict.fromkeys(known(name, MEASURES, "measure") for name in measures))
        keys = [known(key, DIMENSIONS, "dimension") if isinstance(key, str) else key for key in by]
        return cls(
            counted, list(dict.fromkeys(keys)), read_filters(where, DIMENSIONS), only
        ).checked()

    def checked(self) -> "Query":
        """Raises UsageError for a measure that does not go with a dimension."""
        if not self.measures:
            raise UsageError("Name a measure to count, such as pv.")
        if listed := [key.column.name for key in self.by if key.is_list]:
            raise UsageError(f"A session can have several of {listed[0]}. Filter by it instead.")
        for measure in self.measures:
            table = measure.table
            related = {table.name} if table is EVENTS else {PAGE_VIEWS.name, SESSIONS.name}
            misfits = [key for key in self.by if table.name not in key.sql]
            misfits += [f.dimension for f in self.filters if not related & f.dimension.sql.keys()]
            if misfits:
                name, tables = misfits[0].column.name, " and ".join(misfits[0].sql)
                raise UsageError(
                    f"{measure.column.name} does not go with {name}: it is counted on "
                    f"{table.name}, and {name} belongs to {tables}."
                )
        return self

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*(key.column for key in self.by), *(measure.column for measure in self.measures))

    @property
    def _tables(self) -> list[Table]:
        return list(dict.fromkeys(measure.table for measure in self.measures))

    def _choosing(self) -> set[str]:
        """The words that decide which row is counted where. A filter through another table can."""
        dimensions = [*self.by, *(each.dimension for each in self.filters)]
        through = " ".join(PROVISIONAL)
        return words(*(d.sql.get(t.name, through) for d in dimensions for t in self._tables))

    @property
    def uses_sessions(self) -> bool:
        """Its answer for a day then also depends on the two days before."""
        used = self._choosing() | words(*(measure.sql for measure in self.measures))
        return SESSIONS in self._tables or bool(used & {column.name for column in SESSION_COLUMNS})

    @property
    def provisional(self) -> list[Measure]:
        """The measures whose answer for a day can change when the next day comes."""
        return [m for m in self.measures if (self._choosing() | words(m.sql)) & PROVISIONAL]

    def is_sum_of(self, finer: "Query") -> bool:
        """Whether adding up the rows of its answer gives this one's."""

        def counted(query: Query) -> object:
            filters = [(each.dimension.sql, each.operator, each.values) for each in query.filters]
            return filters, query.only, query._tables

        keys = [(key.column.name, key.sql) for key in finer.by]
        return (
            counted(self) == counted(finer)
            and all((key.column.name, key.sql) in keys for key in self.by)
            and all(m in finer.measures and m.adds_up and m.is_count for m in self.measures)
        )

    def sql(self, scope: Scope, stored: str | None = None) -> str:
        """With its `stored` answer at hand, only the provisional measures are counted again."""
        scope = replace(scope, filters=[*scope.filters, *self.filters])
        due = self.provisional if stored else self.measures
        parts = [self._part(scope, t, due) for t in self._tables if t in [m.table for m in due]]
        keys = [f"`{key.column.name}`" for key in self.by]
        if len(due) < len(self.measures):
            kept = {m: m.column.name for m in self.measures if m not in due}
            parts.append(f"SELECT {', '.join(keys + self._cells(kept))} FROM {stored}")
        # Each measure has a value in one part only, so `max` just picks it.
        pick = "max({})" if len(parts) > 1 else "{}"
        picked = {m: pick.format(m.column.name) for m in self.measures}
        cells = self._cells(
            {m: f"coalesce({s}, 0)" if m.is_count else s for m, s in picked.items()}
        )
        grouping = group_by(keys) if len(parts) > 1 else ""
        return f"SELECT {', '.join(keys + cells)} FROM ({' UNION ALL '.join(parts)}){grouping}"

    def _part(self, scope: Scope, table: Table, due: Sequence[Measure]) -> str:
        keys = [f"{key.sql[table.name]} AS `{key.column.name}`" for key in self.by]
        sums = {measure: measure.sql for measure in due if measure.table is table}
        using = [self.only, *sums.values(), *(key.sql[table.name] for key in self.by)]
        rows = scope.rows(table, using)
        if keys and {UV, IPS} <= sums.keys() and scope.has_one_address_a_visitor:
            return self._by_visitor(keys, sums, rows)
        is_computed = any(key.sql[table.name] not in table.names for key in self.by)
        if is_computed and [*sums] == [MEASURES["pv"]]:
            # A key such as `china_province` costs more than the scan, so equal rows go together.
            named = words(*using)
            used = [f"`{name}`" for name in table.names if name in named]
            rows = f"(SELECT {', '.join([*used, 'sum(pv) AS pv'])} FROM {rows}{group_by(used)})"
        cells = ", ".join(keys + self._cells(sums))
        return f"SELECT {cells} FROM {rows} WHERE {self.only}{group_by(keys)}"

    def _by_visitor(self, keys: list[str], measures: Iterable[Measure], rows: str) -> str:
        """With a row for each visitor, one distinct count is left. Two take Spark twice as long."""
        summed = {part for each in measures for part in each.parts or [each] if part.adds_up}
        cells = sorted(f"{part.sql} AS {part.column.name}" for part in summed)
        grain = [*keys, "visitor_key", "ip_key"]
        visitors = (
            f"SELECT {', '.join(grain + cells)} FROM {rows} WHERE {self.only}{group_by(grain)}"
        )
        uniques = {UV: "count(*)", IPS: IPS.sql}
        totals = {each: uniques.get(each) or each.of_sums for each in measures}
        names = [f"`{key.column.name}`" for key in self.by]
        return f"SELECT {', '.join(names + self._cells(totals))} FROM ({visitors}){group_by(names)}"

    def _cells(self, sql: dict[Measure, str]) -> list[str]:
        columns = {measure: measure.column for measure in self.measures}
        return [f"CAST({sql.get(m, 'NULL')} AS {c.type}) AS {c.name}" for m, c in columns.items()]


def group_by(keys: Sequence[str]) -> str:
    return f" GROUP BY {', '.join(str(n + 1) for n in range(len(keys)))}" if keys else ""
