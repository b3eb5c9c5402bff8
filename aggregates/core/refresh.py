"""Brings the stored tables up to date, in one commit, counting only the days that have changed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from aggregates.core import judging, periods, sessionize
from aggregates.core.report import Report
from aggregates.core.source_goals import source_goals
from aggregates.core.staleness import (
    batches,
    days_before,
    events_on,
    is_current,
    mark_current,
    stale_days,
)
from aggregates.model.scope import Scope
from aggregates.model.steps import is_on
from aggregates.model.tables import BOT_VISITORS, PAGE_VIEWS, SESSIONS
from etl.engine.base import Engine
from etl.progress import Progress, counted
from etl.rules import OwnReport
from etl.storage.commit import Commit
from etl.storage.manifest import Manifest
from etl.storage.warehouse import Warehouse
from etl.tables import WHOLE, Table


def refresh(
    warehouse: Warehouse,
    engine: Engine,
    progress: Progress,
    reports: Sequence[Report],
    own: dict[str, OwnReport] | None = None,
) -> list[str]:
    """Returns the days that were counted. `own` replaces the user's stored reports."""
    commit = Commit(warehouse)
    manifest = commit.manifest
    if own is not None:
        for name in manifest.reports.keys() - own.keys():
            commit.drop(f"reports/{name}")
            manifest.tables.pop(name, None)
        manifest.reports = own
    daily = [each for each in reports if each.table.daily]
    by_period = [each for each in reports if not each.table.daily]
    daily += [periods.visitor_days, source_goals] * bool(by_period)
    tables = [BOT_VISITORS, PAGE_VIEWS, SESSIONS, *(each.table for each in daily + by_period)]
    tables += [judging.SITE_DAYS]
    tables += [*periods.UPDATED] * bool(by_period)
    due, days = _due(tables, manifest)

    if days:
        with progress.step("aggregate", f"Aggregating {counted(len(days), 'day')}"):
            judging.update(commit, engine)
            due, days = _due(tables, manifest)  # Verdicts on later days may have changed.
            sessionize.update(commit, engine)
            _update_daily(commit, engine, daily)
            if by_period:
                periods.update(commit, engine)
                engine.expect(0)
                scope = Scope(engine, commit, ())
                _store(commit, engine, [(r, r.sql(scope), ()) for r in by_period if r.table in due])
    for table in due:
        commit.add(table, [])
        mark_current(table, manifest)
    if due or manifest.reports != warehouse.manifest.reports:
        commit.apply()
    return list(map(str, days))


def _due(tables: Sequence[Table], manifest: Manifest) -> tuple[list[Table], list[date]]:
    due = [table for table in tables if not is_current(table, manifest)]
    return due, sorted(set[date]().union(*(stale_days(table, manifest) for table in due)))


def _update_daily(commit: Commit, engine: Engine, reports: Sequence[Report]) -> None:
    manifest = commit.manifest
    stale = {each: stale_days(each.table, manifest, each.uses_sessions) for each in reports}
    for batch in batches(set[date]().union(*stale.values()), manifest, engine.events_a_batch):
        engine.expect(events_on(batch, manifest))
        due = {each: days for each in reports if (days := stale[each].intersection(batch))}
        scope = Scope(engine, commit, batch)
        scope = scope.with_visitor_hours() if len(due) > 2 else scope
        scope = replace(scope, scan_hint=engine.scan_hint(events_on(batch, manifest), len(due)))
        work = [
            (each, f"SELECT * FROM ({each.sql(scope)}) WHERE {is_on(days)}", days)
            for each, days in due.items()
        ]
        _store(commit, engine, work)
        engine.release()

    # The day before is not counted again. Only the sums that its open sessions enter are renewed.
    scope, work = Scope(engine, commit, ()), []
    for each in reports:
        before = days_before(stale[each], manifest) if each.is_provisional else set()
        if days := {
            day for day in before if commit.data_files(SESSIONS, [str(day)], only_open=True)
        }:
            work.append((each, each.sql(scope.over(days), revising=True), days))
    _store(commit, engine, work)


def _store(
    commit: Commit, engine: Engine, work: Sequence[tuple[Report, str, Collection[date]]]
) -> None:
    staged = commit.stage_all(engine, [(each.table, sql, days) for each, sql, days in work])
    for (each, _, days), files in zip(work, staged, strict=True):
        commit.replace(each.table, map(str, days) if each.table.daily else [WHOLE], files)
