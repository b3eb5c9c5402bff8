"""Answers a query by adding up stored rows, where they hold its exact answer."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from aggregates.core.catalog import REPORTS
from aggregates.core.periods import RETURNS, SEGMENT_SESSIONS
from aggregates.core.staleness import is_current
from aggregates.model.dimensions import DIMENSIONS, SEGMENTS, Dimension
from aggregates.model.filters import Filter
from aggregates.model.measures import MEASURES, NEW_VISITORS, Measure, divided
from aggregates.model.query import Query, group_by
from aggregates.model.scope import Scope
from aggregates.model.steps import literal
from etl.derive.places import DIVISIONS
from etl.tables import Table

ROW_COUNTS = {"page_views": "pv", "sessions": "sessions", "events": "requests"}
"""For each table, the measure that counts its rows."""


class Stored(NamedTuple):
    """Stored rows that may hold a query's answer."""

    tables: Sequence[Table]
    columns: Sequence[tuple[Dimension, str]]
    sums: dict[Measure, str]
    """How each measure that they hold is added up."""
    applied: Sequence[Filter]
    """The query's filters that the rows have passed already."""
    only: str = "true"


def rollup(query: Query, scope: Scope) -> str | None:
    """None if the query has to be counted anew."""
    for stored in chain(_segments(query, scope), _reports(query, scope)):
        if sql := _add_up(query, stored, scope):
            return sql
    return None


def _add_up(query: Query, stored: Stored, scope: Scope) -> str | None:
    def column(dimension: Dimension) -> str | None:
        same = (name for held, name in stored.columns if held.sql == dimension.sql)
        return dimension.of_day or next(same, None)

    def total(measure: Measure) -> str | None:
        if measure.parts:
            part, whole = map(total, measure.parts)
            return part and whole and divided(part, whole)
        sql = stored.sums.get(measure)
        return sql and (f"coalesce({sql}, 0)" if measure.is_count else sql)

    filters = [each for each in query.filters if each not in stored.applied]
    counts = [MEASURES[ROW_COUNTS[measure.table.name]] for measure in query.measures]
    dimensions = [*query.by, *(each.dimension for each in filters)]
    if not all(map(column, dimensions)) or not all(map(total, [*query.measures, *counts])):
        return None
    if not all(is_current(table, scope.snapshot.manifest) for table in stored.tables):
        return None
    keys = [f"{column(key)} AS `{key.column.name}`" for key in query.by]
    cells = [f"CAST({total(m)} AS {m.column.type}) AS {m.column.name}" for m in query.measures]
    conditions = [stored.only, *(each.sql(str(column(each.dimension))) for each in filters)]
    # A report of two tables has rows that only one of them fills.
    is_filled = " OR ".join(f"{stored.sums[count]} > 0" for count in dict.fromkeys(counts))
    return (
        f"SELECT {', '.join(keys + cells)} FROM {_rows(stored.tables, scope)} "
        f"WHERE {' AND '.join(conditions)}{group_by(keys)}{f' HAVING {is_filled}' * bool(keys)}"
    )


def _rows(tables: Sequence[Table], scope: Scope) -> str:
    if len(tables) == 1:
        return scope.stored(tables[0])
    names = dict.fromkeys(name for table in tables for name in table.names)
    parts = [
        f"SELECT {', '.join(n if n in table.names else f'NULL AS {n}' for n in names)} "
        f"FROM {scope.stored(table)}"
        for table in tables
    ]
    return f"({' UNION ALL '.join(parts)})"


def _reports(query: Query, scope: Scope) -> Iterator[Stored]:
    """The reports that count the same rows as the query, those with the fewest columns first."""
    for report in sorted(REPORTS.values(), key=lambda report: len(report.by)):
        if len(report.queries) != 1:
            continue
        [own] = report.queries
        if own.only != query.only or any(each not in query.filters for each in own.filters):
            continue
        # Uniques and percentiles hold only for the very rows that were stored.
        keys = [key.sql for key in query.by] + [DIMENSIONS["day"].sql] * (len(scope.days) == 1)
        is_same_grain = all(key.sql in keys for key in own.by)
        sums = {m: f"sum(`{m.column.name}`)" for m in own.measures if m.adds_up or is_same_grain}
        columns = [(key, f"`{key.column.name}`") for key in own.by]
        yield Stored([report.table], columns, sums, own.filters)


def _segments(query: Query, scope: Scope) -> Iterator[Stored]:
    """The daily figures of all traffic, or of each province, device or channel."""
    manifest, days = scope.snapshot.manifest, set(scope.days)
    # A day that expired before `returns` was first counted has none.
    returns = manifest.files.get(RETURNS.folder, {})
    if (
        query.only != "true"
        or not days
        or any(str(d) not in returns for d in days - manifest.whole_days)
    ):
        return
    first, last = min(days), max(days)
    asked = {measure.table.name for measure in query.measures}
    tables = [RETURNS] * ("page_views" in asked) + [SEGMENT_SESSIONS] * ("sessions" in asked)
    sums = {
        MEASURES[name]: f"sum({name})"
        for table in tables
        for name in table.names
        if name in MEASURES and MEASURES[name].adds_up
    }
    sums[NEW_VISITORS] = "sum(if(previous_day IS NULL, visitors, 0))"
    skipped = sorted(day for day in manifest.days if first <= day <= last and day not in days)
    if not skipped and not any(each.dimension.of_day for each in query.filters):
        periods = [key.of_day for key in query.by if key.of_day]
        is_repeat = " AND ".join(
            [f"previous_day >= {literal(first)}"]
            + [f"{sql} = {re.sub(r'(?<![a-z])day', 'previous_day', sql)}" for sql in periods]
        )
        sums[MEASURES["uv"]] = f"sum(if({is_repeat}, 0, visitors))"
        sums[MEASURES["ips"]] = f"sum(if({is_repeat}, 0, addresses))"
    on_days = " AND ".join(
        [f"day BETWEEN {literal(first)} AND {literal(last)}"]
        + [f"day != {literal(day)}" for day in skipped]
    )

    yield Stored(tables, [], sums, [], f"dimension = 'all' AND {on_days}")
    for name, (_, values) in SEGMENTS.items():
        if name == "all":
            continue
        only = f"dimension = '{name}' AND {on_days}"
        for each in query.filters:
            if _picks_one_segment(each, name):
                yield Stored(tables, [], sums, [each], f"{only} AND {each.sql('value')}")
        if any(key.sql == values.sql for key in query.by):
            yield Stored(tables, [(values, "value")], sums, [], only)


def _picks_one_segment(each: Filter, name: str) -> bool:
    if each.dimension is not DIMENSIONS[name] or each.operator != "=" or len(each.values) != 1:
        return False
    return name != "province" or each.values[0] in [division.name for division in DIVISIONS]
