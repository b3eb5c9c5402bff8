"""Counts what a digest says."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from footfall.dashboard.facts import daily_views
from footfall.partial_days import partial_days
from footfall.questions.changes import Changes, changes
from footfall.questions.question import Question
from footfall.questions.reader import Reader

WEEK = 7
WHOLE_DAY = (0, 24)
FIGURES = ("pv", "uv", "ips", "new_visitors", "sessions", "bounce_rate", "avg_duration_s", "depth")
CHANGES = {
    "pages": ("pv", ["page"], None),
    "sources": ("pv", ["source", "channel"], None),
    "places": ("pv", ["province", "country"], None),
    "bots": ("requests", ["bot"], "bots"),
}
"""For each kind of cause: the measure, what it is counted by, and the report that has its rows."""

Figures = dict[str, Any]


@dataclass
class Digest:
    asked: date
    day: date | None = None
    """The day that it is about. If yesterday has no log, that is the latest day with one."""
    hours: tuple[int, int] = WHOLE_DAY
    """Those that are counted: all that the logs cover of both days."""
    now: Figures = field(default_factory=dict)
    before: Figures = field(default_factory=dict)
    """Empty if the logs do not cover the same weekday before."""
    changes: dict[str, Changes] = field(default_factory=dict)


def gather(reader: Reader, asked: date, or_latest: bool) -> Digest:
    logged = daily_views(reader.warehouse)
    earlier = [day for day in logged if day <= asked] if or_latest else logged.keys() & {asked}
    if (day := max(earlier, default=None)) is None:
        return Digest(asked)
    partial, before = partial_days(reader.warehouse), day - timedelta(WEEK)
    (start, end), (start_before, end_before) = (partial.get(d, WHOLE_DAY) for d in (day, before))
    shared = max(start, start_before), min(end, end_before)
    is_compared = before in logged and shared[0] < shared[1]
    hours = shared if is_compared else WHOLE_DAY
    where = [] if hours == WHOLE_DAY else [f"hour>={hours[0]}", f"hour<{hours[1]}"]

    def question(
        on: date, measures: Sequence[str], by: Sequence[str] = (), **more: Any
    ) -> Question:
        return Question.of(reader.manifest, measures, by, where, (on, on), **more)

    def figures(on: date) -> Figures:
        found = question(on, FIGURES).answer(reader).row(0, named=True)
        if reader.manifest.rules.goals:
            goals = dict(question(on, ["conversions"], ["goal"]).answer(reader).iter_rows())
            found["goals"] = goals
        return found

    digest = Digest(asked, day, hours, figures(day))
    if is_compared:
        digest.before = figures(before)
        digest.changes = {
            name: changes(reader, question(day, [measure], by, report=report), WEEK)
            for name, (measure, by, report) in CHANGES.items()
        }
    return digest
