"""Funnels: how many sessions took some steps in order."""

from collections.abc import Sequence

from aggregates.core.sessionize import stored_goal_hits
from aggregates.model.dimensions import DIMENSIONS, Dimension
from aggregates.model.filters import Filter, read_filters
from aggregates.model.scope import shifted
from aggregates.model.steps import step
from aggregates.model.tables import PAGE_VIEWS, SESSIONS
from etl.errors import UsageError
from footfall.questions.reader import Reader
from footfall.questions.selection import Selection

MOST_STEPS = 10
GOAL = Dimension(DIMENSIONS["goal"].column, {})
"""Of one request, and so not a list."""
STEPS = {name: DIMENSIONS[name] for name in ("page", "path", "page_group")} | {"goal": GOAL}


def read_steps(texts: Sequence[str]) -> list[Filter]:
    """A step is written as a filter is: `page=/cart`, `page~/item/`, `goal=order`."""
    if not 1 <= len(texts) <= MOST_STEPS:
        raise UsageError(f"A funnel has 1 to {MOST_STEPS} steps, such as page=/cart or goal=order.")
    steps = [read_filters([text], STEPS)[0] for text in texts]
    goals = [each for each in steps if each.dimension is GOAL]
    if any(each.operator != "=" or goals.count(each) > 1 for each in goals):
        raise UsageError("A funnel names each of its goals once, as in goal=order.")
    return steps


def funnel(reader: Reader, selection: Selection, steps: Sequence[Filter]) -> list[int]:
    """All the sessions, and then those that took each step after all the earlier ones."""
    scope = selection.sessions(reader)
    whole = reader.scope(shifted(scope.days, 0, 1))  # A session can go on past midnight.
    sessions = scope.rows(SESSIONS, using=["session_key start"])
    tables = {"took_0": f"SELECT session_key, start AS time, 0L AS position FROM {sessions}"}
    if any(each.dimension is GOAL for each in steps):
        tables["goal_hits"] = stored_goal_hits(scope)
    for number, each in enumerate(steps, 1):
        if each.dimension is GOAL:
            source = "(SELECT *, CAST(NULL AS bigint) AS position FROM goal_hits)"
        else:
            source = whole.rows(
                PAGE_VIEWS, ["session_key time position", each.dimension.column.name]
            )
        tables[f"took_{number}"] = step(
            "funnel_step",
            requests=source,
            fits=each.sql(each.dimension.column.name),
            took_previous=f"took_{number - 1}",
        )
    counts = [
        f"SELECT {n} AS step, count(*) AS sessions FROM took_{n}" for n in range(len(steps) + 1)
    ]
    named = ", ".join(f"{name} AS ({sql})" for name, sql in tables.items())
    rows = reader.fetch(f"WITH {named} {' UNION ALL '.join(counts)}")
    return rows.sort("step")["sessions"].to_list()
