"""Keeps `page_views` and `sessions` up to date.

Each day of both has its open rows in files of their own. A new day replaces just those files.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import date

from aggregates.core.staleness import batches, days_before, events_on, stale_days
from aggregates.model.scope import Scope, shifted
from aggregates.model.steps import is_on, step
from aggregates.model.tables import BOT_VISITORS, EVENT_COLUMNS, PAGE_VIEWS, SESSIONS
from etl.engine.base import Engine
from etl.events import EVENTS
from etl.storage.commit import Commit
from etl.tables import Table


def page_views(scope: Scope, before: Collection[date]) -> str:
    """The page views of the scope's days, and the open ones of the days `before` them."""
    engine, columns = scope.engine, ", ".join(EVENT_COLUMNS)
    events, bots = scope.events_as_stored(), scope.stored(BOT_VISITORS)
    open_views = scope.over(before).stored(PAGE_VIEWS, only_open=True)
    views = engine.view(step("views", events=events, open_views=open_views, event_columns=columns))
    order = engine.keep(step("view_order", views=views, bot_visitors=bots))
    starts = engine.keep(step("session_starts", views=views, view_order=order))
    return step(
        "page_views", views=views, view_order=order, session_starts=starts, event_columns=columns
    )


def _session_bounds(scope: Scope) -> str:
    views, open_views = scope.rows(PAGE_VIEWS), scope.stored(PAGE_VIEWS, only_open=True)
    return step("session_bounds", page_views=views, open_views=open_views)


def _goal_hits(scope: Scope, bounds: str) -> str:
    events = scope.rows(EVENTS, using=["session_id_key visitor_key site_key time goals"])
    return step("goal_hits", session_bounds=bounds, events=events)


def stored_goal_hits(scope: Scope) -> str:
    """The requests with which the sessions of the scope's days reached goals, among others."""
    # A session of the next day may claim a request, and itself end a day later.
    scope = replace(scope.over(shifted(scope.days, 0, 1, 2)), filters=())
    return _goal_hits(scope, f"({_session_bounds(scope)})")


def sessions(scope: Scope, before: Collection[date]) -> str:
    scope = scope.over({*scope.days, *before})
    bounds = scope.engine.view(_session_bounds(scope))
    return step("sessions", session_bounds=bounds, goal_hits=f"({_goal_hits(scope, bounds)})")


def update(commit: Commit, engine: Engine) -> None:
    manifest = commit.manifest
    steps: dict[Table, Callable[[Scope, Collection[date]], str]]
    steps = {PAGE_VIEWS: page_views, SESSIONS: sessions}
    for table, rows_of in steps.items():
        stale = stale_days(table, manifest)
        # A day between two stale ones would be read both whole and for its open rows.
        stale |= shifted(stale, 1) & days_before(stale, manifest)
        for days in batches(stale, manifest, engine.events_a_batch):
            before = days_before(days, manifest)
            # Open rows depend on the next day. If that is stale, its own batch sees to them.
            after = (shifted(days, 1) & manifest.whole_days) - stale
            engine.expect(events_on(days, manifest))
            rows = rows_of(Scope(engine, commit, {*days, *after}), before)
            is_wanted = f"{is_on(days)} OR (is_open AND {is_on(before)})"
            rows = f"SELECT * FROM ({rows}\n) WHERE {is_wanted}"
            closed, still_open = commit.stage_by_openness(engine, table, rows, [*before, *days])
            commit.remove(table, commit.data_files(table, map(str, before), only_open=True))
            commit.replace(table, map(str, days), closed)
            commit.add(table, still_open, is_open=True)
            engine.release()
