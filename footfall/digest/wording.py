"""Puts a digest into words, in one of the dashboard's languages."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from etl.derive.places import DIVISIONS
from etl.progress import harmless
from etl.storage.manifest import Manifest
from footfall.dashboard import page
from footfall.dashboard.facts import site_name
from footfall.dashboard.labels import label
from footfall.digest.content import FIGURES, WEEK, WHOLE_DAY, Digest
from footfall.questions.changes import Changes
from footfall.status import Problem

NONE = "–"


class Wording:
    def __init__(self, language: str) -> None:
        self._language, self._words = language, page.words(language)
        self._own = self._words["digest"]

    def of(self, digest: Digest, problems: Sequence[Problem], manifest: Manifest) -> dict[str, Any]:
        """All that the templates show."""
        own, day = self._own, digest.day or digest.asked
        notes = []
        if digest.day != digest.asked:
            notes.append(own["noLog"].format(day=self._date(digest.asked)))
        if digest.before:
            notes.append(own["against"].format(day=self._date(day - timedelta(WEEK))))
        elif digest.day:
            notes.append(own["nothingBefore"])
        if digest.hours != WHOLE_DAY:
            notes.append(own["hours"].format(start=digest.hours[0], end=digest.hours[1]))
        return {
            "language": self._language,
            "title": f"{site_name(manifest) or 'Footfall'} · {self._date(day)}",
            "note": ("" if self._language == "zh" else " ").join(notes),
            "words": own | {"changes": self._words["changes"]},
            "problems": [_one_line(self._problem(each)) for each in problems],
            "is_compared": bool(digest.before),
            "figures": self._figures(digest) if digest.day else [],
            "changes": [
                self._changes(name, found)
                for name, found in digest.changes.items()
                if found["movers"]
            ],
        }

    def _problem(self, problem: Problem) -> str:
        phrase = self._own["problems"].get(problem.kind)
        return phrase.format(**problem.blanks) if phrase else problem.text

    def _date(self, day: date) -> str:
        weekday, month = self._own["weekdays"][day.weekday()], self._own["months"][day.month - 1]
        return str(
            self._own["date"].format(weekday=weekday, day=day.day, month=month, year=day.year)
        )

    def _figures(self, digest: Digest) -> list[dict[str, str]]:
        now, before = digest.now, digest.before
        rows = [
            (self._words["measures"][name], name, now[name], before.get(name)) for name in FIGURES
        ]
        rows += [
            (
                self._own["goal"].format(goal=goal),
                "conversions",
                count,
                before.get("goals", {}).get(goal),
            )
            for goal, count in now.get("goals", {}).items()
        ]
        return [
            {
                "name": _one_line(title),
                "now": self._figure(measure, value),
                "before": self._figure(measure, was),
                **self._change(measure, value, was),
            }
            for title, measure, value, was in rows
        ]

    def _figure(self, measure: str, value: float | None) -> str:
        if value is None:
            return NONE
        if measure == "avg_duration_s":
            minutes, seconds = divmod(round(value), 60)
            return str(
                self._words["minutesSeconds" if minutes else "seconds"].format(m=minutes, s=seconds)
            )
        return format(value, {"bounce_rate": ".1%", "depth": ".2f"}.get(measure, ","))

    def _change(self, measure: str, now: float | None, before: float | None) -> dict[str, str]:
        """A rate moves by points, and anything else by a share of what it was."""
        is_rate = measure == "bounce_rate"
        if now is None or before is None or not (before or is_rate):
            return {"change": NONE, "verdict": ""}
        moved = round(100 * (now - before if is_rate else now / before - 1), 1)
        size = f"{moved:+,.1f}" if moved else "0.0"
        text = self._words["points"].format(size=size) if is_rate else f"{size}%"
        verdict = "better" if (moved > 0) != is_rate else "worse"
        return {"change": text, "verdict": verdict if moved else ""}

    def _changes(self, name: str, found: Changes) -> dict[str, Any]:
        change = found["now"] - found["before"]
        measure = self._words["measures"]["requests" if name == "bots" else "pv"]
        return {
            "name": self._words["causes"][name],
            "total": f"{measure} {change:+,}",
            "movers": [
                {
                    "name": _one_line(label(self._mover(row))),
                    "change": f"{row['now'] - row['before']:+,}",
                    "detail": f"{row['before']:,} → {row['now']:,}",
                }
                for row in found["movers"]
            ],
        }

    def _mover(self, row: dict[str, Any]) -> str:
        chinese = {each.name: each.chinese for each in DIVISIONS if self._language == "zh"}
        country = self._words["mainland"] if row.get("country") == "CN" else row.get("country")
        bot = row.get("bot")
        names = (
            row.get("page") or self._words["botAliases"].get(bot, bot) or row.get("source"),
            self._words["channelNames"].get(row.get("channel")),
            chinese.get(row.get("province", "")) or row.get("province") or country,
        )
        return " · ".join(filter(None, names)) or self._words["unknown"]


def _one_line(text: str) -> str:
    """Text from a log cannot begin a line of its own in a mail."""
    return harmless(" ".join(text.split()))
