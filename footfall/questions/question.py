"""Measures by dimensions for a selection: from stored rows if they hold it, else counted anew."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from aggregates.core.catalog import reports_with
from aggregates.core.rollup import rollup
from aggregates.model.dimensions import DIMENSIONS, Dimension, everywhere
from aggregates.model.filters import Where
from aggregates.model.measures import MEASURES, NEW_VISITORS, Measure, for_goal
from aggregates.model.query import Query, group_by
from aggregates.model.steps import is_on, literal, step
from aggregates.model.tables import PAGE_VIEWS, SESSIONS
from etl.errors import UsageError
from etl.storage.manifest import Manifest
from etl.values import known
from footfall.questions.reader import Reader
from footfall.questions.selection import Selection

GOAL, HOUR = DIMENSIONS["goal"], DIMENSIONS["hour"]


@dataclass(frozen=True)
class Question:
    queries: Sequence[Query]
    """The answer has the rows of all. They share their columns."""
    selection: Selection

    @classmethod
    def of(
        cls,
        manifest: Manifest,
        measures: Sequence[str],
        by: Sequence[str],
        where: Where,
        days: tuple[date, date],
        goal: str | None = None,
        report: str | None = None,
    ) -> "Question":
        """With a `goal`, only that one converts. With a `report`, only its rows are counted."""
        counted = [known(n, MEASURES | {"new_visitors": NEW_VISITORS}, "measure") for n in measures]
        if goal is not None:
            counted = [for_goal(each, known_goal(goal, manifest)) for each in counted]
        queries = []
        for base in _report_queries(report, manifest) if report else [Query([], [])]:
            dimensions = DIMENSIONS | {key.column.name: key for key in base.by}
            selection = Selection.of(days, where, dimensions)
            keys = [known(name, dimensions, "dimension") for name in by]
            filters = [*base.filters, *selection.filters]
            query = Query([*dict.fromkeys(counted)], [*dict.fromkeys(keys)], filters, base.only)
            queries += _for_each_goal(query, manifest) if GOAL in keys else [query]
        for query in queries:
            _check(query)
        return cls(queries, selection)

    def moved(self, days: int) -> "Question":
        """Each row gets the date that comes `days` later, and that date's week, month or year."""

        def move(key: Dimension) -> Dimension:
            later = key.of_day and key.of_day.replace("day", f"date_add(day, {days})", 1)
            return everywhere(key.column, later) if later else key

        return replace(self, queries=[replace(q, by=[*map(move, q.by)]) for q in self.queries])

    @property
    def keys(self) -> list[str]:
        return [key.column.name for key in self.queries[0].by]

    @property
    def measures(self) -> list[str]:
        return [measure.column.name for measure in self.queries[0].measures]

    def answer(self, reader: Reader) -> pl.DataFrame:
        """The rows, in no order."""
        parts = [_answer(query, self.selection, reader) for query in self.queries]
        return pl.concat(parts).select(*self.keys, *self.measures)


def names(given: str | Iterable[str]) -> list[str]:
    """A list, or a text with commas."""
    return [*filter(str.strip, given.split(","))] if isinstance(given, str) else list(given)


def known_goal(name: str, manifest: Manifest) -> str:
    if name not in manifest.rules.goals:
        goals = (
            ", ".join(manifest.rules.goals) or "not set: name some under [goals] in the settings"
        )
        raise UsageError(f"There is no goal '{name}'. The goals are {goals}.")
    return name


def _report_queries(name: str, manifest: Manifest) -> Sequence[Query]:
    reports = {name: each for name, each in reports_with(manifest.reports).items() if each.queries}
    return known(name, reports, "report").queries


def _for_each_goal(query: Query, manifest: Manifest) -> list[Query]:
    """Each goal's row is about every session, so that it has a conversion rate."""
    if other := [each.column.name for each in query.measures if each.table is not SESSIONS]:
        raise UsageError(f"{other[0]} does not go with goal, which belongs to sessions.")
    if not manifest.rules.goals:
        raise UsageError("No goals are set. Name them under [goals] in the settings file.")
    return [
        replace(
            query,
            measures=[for_goal(measure, goal) for measure in query.measures],
            by=[everywhere(k.column, literal(goal)) if k is GOAL else k for k in query.by],
        )
        for goal in manifest.rules.goals
    ]


def _check(query: Query) -> None:
    query.checked()
    if NEW_VISITORS in query.measures and (other := [key for key in query.by if not key.of_day]):
        raise UsageError(
            f"new_visitors does not go with {other[0].column.name}: it is counted by day, week, "
            "month or year. A filter can narrow it."
        )


def _answer(query: Query, selection: Selection, reader: Reader) -> pl.DataFrame:
    manifest = reader.manifest
    # With no first day, every measure leaves out the same days: those that cannot be counted anew.
    is_open = selection.first == date.min
    days = selection.countable_days(manifest) if is_open else selection.logged_days(manifest)
    scope = reader.scope(days)
    if whole := rollup(query, scope):
        return reader.fetch(whole)

    # Some measures may be stored and others not: those of one table, or sums but not uniques.
    groups: dict[object, list[Measure]] = {}
    for measure in query.measures:
        is_sum = all(part.adds_up for part in measure.parts or [measure])
        groups.setdefault(measure is NEW_VISITORS or (measure.table, is_sum), []).append(measure)
    parts, anew = [], []
    for measures in groups.values():
        if len(groups) > 1 and (stored := rollup(replace(query, measures=measures), scope)):
            parts.append(reader.fetch(stored))
        else:
            anew += measures
    if anew and not is_open:
        scope = reader.scope(selection.countable_days(manifest))
    if counted := [measure for measure in anew if measure is not NEW_VISITORS]:
        parts.append(reader.count(replace(query, measures=counted), scope))
    if NEW_VISITORS in anew:
        parts.append(reader.fetch(_new_visitors(query, scope.days, reader)))
    return _side_by_side(parts, query)


def _side_by_side(parts: list[pl.DataFrame], query: Query) -> pl.DataFrame:
    rows, keys = parts[0], [key.column.name for key in query.by]
    for part in parts[1:]:
        rows = (
            rows.join(part, keys, "full", coalesce=True, nulls_equal=True)
            if keys
            else rows.hstack(part)
        )
    return rows.with_columns(
        pl.col(m.column.name).fill_null(0) for m in query.measures if m.is_count
    )


def _new_visitors(query: Query, days: Collection[date], reader: Reader) -> str:
    """A visitor is new on first passing the filters, except those that choose a time."""
    on_time = [each for each in query.filters if each.dimension.of_day or each.dimension is HOUR]
    others = [each for each in query.filters if each not in on_time]
    history = reader.scope(reader.manifest.whole_days, others)
    views = history.rows(PAGE_VIEWS, using=["hour visitor_key", query.only])
    firsts = reader.keep(step("first_views", views=f"(SELECT * FROM {views} WHERE {query.only})"))
    keys = [f"{key.of_day} AS `{key.column.name}`" for key in query.by]
    conditions = [is_on(days), *(each.sql(each.dimension.of_day or "hour") for each in on_time)]
    cells = [*keys, "CAST(coalesce(sum(visitors), 0) AS bigint) AS new_visitors"]
    return (
        f"SELECT {', '.join(cells)} FROM {firsts} WHERE {' AND '.join(conditions)}{group_by(keys)}"
    )
