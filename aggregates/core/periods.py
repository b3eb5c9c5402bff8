"""The figures behind `pv` and `segments`: for each day, numbers that add up to any period's."""

from datetime import date
from typing import TYPE_CHECKING

from aggregates.core.report import Report
from aggregates.core.staleness import batches, days_before, is_defined, stale_days
from aggregates.core.state import replace_days, state_table
from aggregates.model.dimensions import CHINESE_PROVINCE, SEGMENTS
from aggregates.model.measures import MEASURES, NEW_VISITORS, OUTCOMES, TRAFFIC
from aggregates.model.query import Query
from aggregates.model.scope import Scope
from aggregates.model.steps import step
from aggregates.model.tables import PAGE_VIEWS
from etl.engine.base import Engine
from etl.tables import WHOLE, Column

if TYPE_CHECKING:  # It brings in Arrow, which `footfall show` has no time for.
    from etl.storage.commit import Commit

PERIOD = (
    Column("period", "string", "One of day, week, month, year. Weeks start on Monday."),
    Column("start", "date", "The period's first day."),
)
_SUMS = (*OUTCOMES, "session_views", "duration_s")
HEADLINE = (
    *(MEASURES[name].column for name in TRAFFIC),
    NEW_VISITORS.column,
    Column("returning_visitors", "bigint", "Visitors with a page view before the period."),
    *(MEASURES[name].column for name in (*_SUMS, "bounce_rate", "depth", "avg_duration_s")),
)
RECENT_DAYS = 2
"""These are left out of `last_seen`, as they often gain late lines."""


_WHO = "is_address boolean, key bigint, province string, device string, channel string, pv bigint"
VISITOR_DAYS = state_table("visitor_days", _WHO, daily=True)
LAST_SEEN = state_table("last_seen", _WHO)
RETURNS = state_table(
    "returns",
    """dimension string, value string, previous_day date, pv bigint, visitors bigint,
    addresses bigint""",
    daily=True,
)
FIRST_VISITS = state_table(
    "first_visits",
    """dimension string, value string, is_address boolean, pv bigint, first_of_day bigint,
    first_of_week bigint, first_of_month bigint, first_of_year bigint, first_ever bigint""",
)
SEGMENT_SESSIONS = state_table(
    "segment_sessions", f"dimension string, value string, {' bigint, '.join(_SUMS)} bigint"
)
UPDATED = (RETURNS, FIRST_VISITS, SEGMENT_SESSIONS)
"""The tables that `update` keeps."""


def _visitor_days(scope: Scope) -> str:
    views = scope.rows(PAGE_VIEWS, using=["visitor_key ip_key province device session_channel"])
    return step("visitor_days", views=views, chinese_province=CHINESE_PROVINCE)


visitor_days = Report(VISITOR_DAYS, (), step=_visitor_days, is_final=True)


def _segment_sessions(scope: Scope) -> str:
    queries = [Query.of(_SUMS, ["day", *segment]) for segment in SEGMENTS.values()]
    return " UNION ALL ".join(query.sql(scope) for query in queries)


def _seen_before(scope: Scope, day: date) -> str:
    """`last_seen` if it serves, and the days since. So a night does not open every day."""
    manifest = scope.snapshot.manifest
    days, through = {each for each in manifest.days if each < day}, manifest.last_seen_through
    if scope.filters:
        return f"({_visitor_days(scope.over(days))})"
    if through is None or through >= day or not scope.snapshot.data_files(LAST_SEEN):
        return scope.over(days).stored(VISITOR_DAYS)
    since = scope.over({each for each in days if each > through}).stored(VISITOR_DAYS)
    return f"(SELECT * FROM {scope.stored(LAST_SEEN)} UNION ALL SELECT * FROM {since})"


def periods(scope: Scope) -> str:
    """From the stored daily figures. For a total, or under filters, they are worked out anew."""
    if scope.filters or scope.is_total:
        seen, earlier = (
            scope.engine.keep(_visitor_days(scope)),
            _seen_before(scope, min(scope.days)),
        )
        returns = scope.engine.keep(step("returns", visitor_days=seen, earlier=earlier))
        firsts = f"({step('first_visits', returns=returns)})"
        return step(
            "periods", first_visits=firsts, segment_sessions=f"({_segment_sessions(scope)})"
        )
    firsts, sessions = scope.stored(FIRST_VISITS), scope.stored(SEGMENT_SESSIONS)
    return step("periods", first_visits=firsts, segment_sessions=sessions)


def update(commit: "Commit", engine: Engine) -> None:
    """`visitor_days` and `sessions` must be up to date."""
    manifest, scope = commit.manifest, Scope(engine, commit, ())

    kept = manifest.days.keys() - manifest.expired_days
    stale = set[date]().union(*(stale_days(table, manifest) for table in UPDATED))
    if not all(is_defined(table, manifest) for table in UPDATED):
        stale |= kept  # Days whose events are lost still have their figures.
    if not stale:
        return
    days = stale | days_before(stale, manifest)
    replace_days(commit, scope, SEGMENT_SESSIONS, days, _segment_sessions(scope.over(days)))

    # Someone who is now seen on a stale day no longer makes a first visit on a later one.
    onwards = sorted(day for day in kept if day >= min(stale))
    if manifest.last_seen_through and manifest.last_seen_through >= min(stale):
        manifest.last_seen_through = None
        commit.replace(LAST_SEEN, [WHOLE], [])
    for batch in batches(onwards, manifest, 3 * engine.events_a_batch):
        seen, earlier = scope.over(batch).stored(VISITOR_DAYS), _seen_before(scope, batch[0])
        returns = step("returns", visitor_days=seen, earlier=earlier)
        commit.replace(RETURNS, map(str, batch), commit.stage(engine, RETURNS, returns, batch))
        firsts = step("first_visits", returns=scope.over(batch).stored(RETURNS))
        replace_days(commit, scope, FIRST_VISITS, batch, firsts)

    # `last_seen` is written whole. That waits until it would grow by an eighth, or by a week.
    settled = sorted(manifest.days)[:-RECENT_DAYS]
    pending = [day for day in settled if day > (manifest.last_seen_through or date.min)]
    if len(pending) >= max(7, len(settled) // 8):
        seen = _seen_before(scope, sorted(manifest.days)[-RECENT_DAYS])
        staged = commit.stage(engine, LAST_SEEN, step("last_seen", visitor_days=seen))
        commit.replace(LAST_SEEN, [WHOLE], staged)
        manifest.last_seen_through = settled[-1]
