"""Each goal's conversions by where sessions came from, for the offline dashboard."""

from aggregates.core.report import Report
from aggregates.core.state import state_table
from aggregates.model.scope import Scope
from aggregates.model.steps import step
from aggregates.model.tables import SESSIONS

SOURCE_GOALS = state_table(
    "source_goals",
    """goal string, channel string, source string, referrer_host string, utm_source string,
    utm_medium string, utm_campaign string, sessions bigint""",
    daily=True,
)


def _source_goals(scope: Scope) -> str:
    has_goals = bool(scope.snapshot.manifest.rules.goals)
    return step("source_goals", sessions=(scope if has_goals else scope.over(())).rows(SESSIONS))


source_goals = Report(SOURCE_GOALS, (), step=_source_goals)
