"""Everything that can be counted, each defined once."""

from typing import NamedTuple

from aggregates.model.steps import literal
from aggregates.model.tables import PAGE_VIEWS, SESSIONS
from etl.events import EVENTS
from etl.tables import Column, Table, Type


def divided(part: str, whole: str) -> str:
    return f"{part} / nullif({whole}, 0)"


class Measure(NamedTuple):
    column: Column
    table: Table
    sql: str
    is_count: bool
    """It is 0, and not NULL, where there is nothing to count."""
    parts: tuple["Measure", ...] = ()
    """What a ratio divides, and by what."""

    @property
    def adds_up(self) -> bool:
        """Whether its figure for several rows is the sum of theirs."""
        return self.column.type == "bigint" and "DISTINCT" not in self.sql

    @property
    def of_sums(self) -> str:
        """Its SQL over rows that have it, or its parts, in columns of those names."""
        sums = [f"sum({each.column.name})" for each in self.parts or [self]]
        return divided(*sums) if self.parts else sums[0]


def _counts(table: Table, **declared: tuple[str, str]) -> list[Measure]:
    return [Measure(Column(n, "bigint", d), table, sql, True) for n, (sql, d) in declared.items()]


def _others(table: Table, type: Type, **declared: tuple[str, str]) -> list[Measure]:
    return [Measure(Column(n, type, d), table, sql, False) for n, (sql, d) in declared.items()]


def _ratio(name: str, part: Measure, whole: Measure) -> Measure:
    column = Column(name, "double", f"`{part.column.name}` / `{whole.column.name}`.")
    return Measure(column, part.table, divided(part.sql, whole.sql), False, (part, whole))


def _percentile(share: float) -> str:
    # Durations have six decimals. Past the eighth, the engines' interpolations differ.
    return f"round(percentile(duration_ms, {share}D), 8)"


# fmt: off
_ALL = [
    *_counts(
        PAGE_VIEWS,
        pv=("sum(pv)", "Page views."),
        uv=("count(DISTINCT visitor_key)", "Distinct visitors among the page views."),
        ips=("count(DISTINCT ip_key)", "Distinct client addresses among the page views."),
        entries=("count_if(position = 1)", "Page views that began a session."),
        exits=("count_if(seconds_to_next IS NULL)", "Page views that ended a session."),
        timed_views=("count(seconds_to_next)",
                     "Page views that another followed, so their length is known."),
    ),
    *_others(PAGE_VIEWS, "bigint", total_time_s=(
        "sum(seconds_to_next)", "Seconds from those views to the next. NULL if there are none.")),
    *_counts(
        SESSIONS,
        sessions=("count(*)", "Sessions that started."),
        bounces=("count_if(views = 1)", "Of those sessions, the ones with a single page view."),
        conversions=("count_if(size(goals) > 0)",
                     "Of those sessions, the ones that reached a goal."),
        session_views=("sum(views)", "Page views in those sessions."),
        duration_s=("sum(duration_s)", "Their total seconds from first to last page view."),
    ),
    *_counts(
        EVENTS,
        requests=("count(*)", "Lines of every kind."),
        visitors=("count(DISTINCT visitor_key)", "Distinct visitors among those lines."),
        downloads=("count(DISTINCT if(resource = 'download', "
                   "concat(CAST(own_day AS string), CAST(visitor_key AS string), path), NULL))",
                   "Once for each visitor, file and day, however many requests it took."),
    ),
    *_others(EVENTS, "bigint", bytes=("sum(bytes)", "Bytes sent. NULL if they are not logged.")),
    *_others(
        EVENTS, "double",
        p50_ms=(_percentile(0.5), "The median duration, in milliseconds."),
        p95_ms=(_percentile(0.95), "The 95th percentile."),
        p99_ms=(_percentile(0.99), "The 99th percentile."),
    ),
]
# fmt: on

MEASURES = {measure.column.name: measure for measure in _ALL}
MEASURES |= {
    name: _ratio(name, MEASURES[part], MEASURES[whole])
    for name, part, whole in [
        ("time_on_page_s", "total_time_s", "timed_views"),
        ("bounce_rate", "bounces", "sessions"),
        ("conversion_rate", "conversions", "sessions"),
        ("depth", "session_views", "sessions"),
        ("avg_duration_s", "duration_s", "sessions"),
    ]
}
NEW_VISITORS = Measure(
    Column("new_visitors", "bigint", "Visitors whose first stored page view is in the period."),
    PAGE_VIEWS,
    "count(*)",
    True,
)
"""It is counted on each visitor's first view, so it is not one that a `Query` can count."""
TRAFFIC = ("pv", "uv", "ips")
OUTCOMES = ("sessions", "bounces", "conversions")


def for_goal(measure: Measure, goal: str) -> Measure:
    """The same measure, but a session converts only by reaching this goal."""
    if measure.parts:
        return _ratio(measure.column.name, *(for_goal(part, goal) for part in measure.parts))
    if measure is MEASURES["conversions"]:
        return measure._replace(sql=f"count_if(array_contains(goals, {literal(goal)}))")
    return measure
