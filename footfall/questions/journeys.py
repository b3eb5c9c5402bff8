"""How people move through the site: around one page, in one visit, and from week to week."""

from datetime import timedelta

import polars as pl

from aggregates.core.periods import VISITOR_DAYS
from aggregates.core.sessionize import stored_goal_hits
from aggregates.model.measures import MEASURES
from aggregates.model.query import Query
from aggregates.model.scope import shifted
from aggregates.model.steps import literal, step
from aggregates.model.tables import PAGE_VIEWS, SESSIONS
from footfall.questions.reader import Reader
from footfall.questions.selection import Selection

VISIT = """
    day hour hour_start start duration_s views first_page channel source
    device browser os country province city goals
""".split()  # noqa: SIM905
"""What is told of a visit. Nothing in it says who made it."""


def paths(reader: Reader, selection: Selection, page: str) -> pl.DataFrame:
    """The pages viewed just before and just after one. No page stands for an entry or an exit."""
    scope = selection.sessions(reader)
    whole = reader.scope(shifted(scope.days, 0, 1))
    return reader.fetch(
        step(
            "paths",
            views=whole.rows(PAGE_VIEWS, using=["session_key position page"]),
            sessions=scope.rows(SESSIONS, using=["session_key"]),
            page=literal(page),
        )
    )


def cohorts(reader: Reader, selection: Selection) -> pl.DataFrame:
    """The new visitors of each week that the range touches, and how many came in each later one."""
    Query([MEASURES["uv"]], [], selection.filters).checked()
    schema = pl.Schema({"cohort": pl.Date, "weeks_later": pl.Int64, "visitors": pl.Int64})
    if not (days := selection.countable_days(reader.manifest)):
        return schema.to_frame()
    stored = reader.manifest.whole_days
    first, last = (day - timedelta(day.weekday()) for day in (days[0], days[-1]))
    weeks = [day for day in stored if first <= day < last + timedelta(7)]
    visitors = (
        f"(SELECT day, key FROM {reader.scope(stored).stored(VISITOR_DAYS)} WHERE NOT is_address)"
    )
    if selection.filters:
        views = reader.scope(weeks, selection.filters).rows(PAGE_VIEWS, using=["visitor_key"])
        passing = f"(SELECT day, visitor_key AS key FROM {views})"
    else:
        passing = visitors
    sql = step(
        "cohorts", visitor_days=visitors, passing=passing, first=literal(first), last=literal(last)
    )
    return reader.fetch(sql).cast(schema).sort("cohort", "weeks_later")


def visits(reader: Reader, selection: Selection, count: int) -> pl.DataFrame:
    """The latest sessions. Their keys are text, since JavaScript would round such numbers."""
    sessions = selection.sessions(reader).rows(SESSIONS, using=[*VISIT, "session_key"])
    rows = reader.fetch(
        f"SELECT CAST(session_key AS string) AS session_key, {', '.join(VISIT)} FROM {sessions} "
        f"ORDER BY start DESC, 1 LIMIT {count}"
    )
    return rows.sort("start", "session_key", descending=[True, False])


def visit_steps(reader: Reader, selection: Selection, session_key: int) -> pl.DataFrame:
    """One session's page views and goals, in order. It began on one of the selection's days."""
    scope = selection.sessions(reader)
    whole = reader.scope(shifted(scope.days, 0, 1))
    rows = reader.fetch(
        step(
            "visit",
            views=whole.rows(PAGE_VIEWS, using=["session_key time position page seconds_to_next"]),
            goal_hits=f"({stored_goal_hits(scope)})",
            session_key=f"{session_key}L",
        )
    )
    return rows.sort("time", "position", "goal", nulls_last=True)
