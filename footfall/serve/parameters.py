"""Reads a request's parameters. A misspelt one is refused, as the answer would look right."""

from collections.abc import Collection
from datetime import date

from starlette.datastructures import QueryParams

from aggregates.model.dimensions import PERSONAL
from aggregates.model.measures import TRAFFIC
from etl.errors import UsageError
from etl.storage.manifest import Manifest
from etl.values import suggest
from footfall.questions.question import Question, names
from footfall.questions.selection import Selection, read_range

SELECTION = ("from", "to", "where")
QUESTION = (*SELECTION, "measures", "by", "goal", "report")
REPEATABLE = ("where", "measures", "by", "search", "step")
MOST_REPEATS = 1000


class Parameters:
    def __init__(self, given: QueryParams, accepted: Collection[str], shows_people: bool) -> None:
        for name in given:
            if name not in accepted:
                hint = suggest(name, list(accepted)) or "."
                listed = ", ".join(accepted) or "none"
                raise UsageError(
                    f"There is no parameter '{name}'{hint} The parameters are {listed}."
                )
            if len(given.getlist(name)) > (MOST_REPEATS if name in REPEATABLE else 1):
                raise UsageError(f"{name} is given too often.")
        self._given, self._shows_people = given, shows_people

    def all(self, name: str) -> list[str]:
        return self._given.getlist(name)

    def text(self, name: str) -> str | None:
        return self._given.get(name) or None

    def require(self, *names: str) -> None:
        if missing := [name for name in names if self.text(name) is None]:
            raise UsageError(f"Give the parameter {missing[0]}.")

    def number(self, name: str, least: int = 0, most: int = 2**31 - 1) -> int | None:
        if (text := self.text(name)) is None:
            return None
        digits = text.removeprefix("-")
        if not (digits.isdecimal() and len(digits) < 20 and least <= int(text) <= most):
            raise UsageError(f"{name} is a whole number from {least} to {most}, and not '{text}'.")
        return int(text)

    def _days(self, manifest: Manifest) -> tuple[date, date]:
        return read_range(self.text("from"), self.text("to"), manifest.today(), ("from", "to"))

    def selection(self, manifest: Manifest) -> Selection:
        selection = Selection.of(self._days(manifest), self.all("where"))
        self._check_private([each.dimension.column.name for each in selection.filters])
        return selection

    def question(self, manifest: Manifest) -> Question:
        measures, by = (names(",".join(self.all(name))) for name in ("measures", "by"))
        question = Question.of(
            manifest,
            measures or TRAFFIC,
            by,
            self.all("where"),
            self._days(manifest),
            self.text("goal"),
            self.text("report"),
        )
        filters = question.selection.filters
        self._check_private([*question.keys, *(each.dimension.column.name for each in filters)])
        return question

    def _check_private(self, dimensions: list[str]) -> None:
        private = [name for name in dimensions if name in PERSONAL and name != "session_key"]
        if private and not self._shows_people:
            raise UsageError(
                f"Not everyone on this machine may read the logs, so {private[0]} is served only "
                "with a token."
            )
