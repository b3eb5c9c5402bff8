"""The traffic that a question is about: some days, and filters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from aggregates.model.dimensions import DIMENSIONS, Dimension
from aggregates.model.filters import Filter, Where, read_filters
from aggregates.model.measures import MEASURES
from aggregates.model.query import Query
from aggregates.model.scope import Scope
from etl.errors import UsageError
from etl.storage.manifest import Manifest
from etl.values import read_day
from footfall.coverage import countable_days
from footfall.questions.reader import Reader

DAY = DIMENSIONS["day"]


@dataclass(frozen=True)
class Selection:
    first: date = date.min
    last: date = date.max
    filters: Sequence[Filter] = ()
    skipped: frozenset[date] = frozenset()
    """Days between the first and the last that are left out."""

    @classmethod
    def of(
        cls, days: tuple[date, date], where: Where, dimensions: Mapping[str, Dimension] = DIMENSIONS
    ) -> "Selection":
        filters = read_filters(where, dimensions)
        skipping = [each for each in filters if each.dimension is DAY and each.operator == "!="]
        skipped = frozenset(
            day for each in skipping for day in each.values if isinstance(day, date)
        )
        return cls(*days, [each for each in filters if each not in skipping], skipped)

    def earlier(self, days: int) -> "Selection":
        try:
            first, last, *skipped = (
                day - timedelta(days) for day in (self.first, self.last, *self.skipped)
            )
        except OverflowError:
            raise UsageError(f"There are no dates {days:,} days before this range.") from None
        return replace(self, first=first, last=last, skipped=frozenset(skipped))

    def logged_days(self, manifest: Manifest) -> list[date]:
        return sorted(
            d for d in manifest.days.keys() - self.skipped if self.first <= d <= self.last
        )

    def countable_days(self, manifest: Manifest) -> list[date]:
        """Raises UsageError if the rows of one have expired."""
        return sorted(set(countable_days(manifest, self.first, self.last)) - self.skipped)

    def sessions(self, reader: Reader) -> Scope:
        """For questions about the sessions that began on these days and pass the filters."""
        Query([MEASURES["sessions"]], [], self.filters).checked()
        return reader.scope(self.countable_days(reader.manifest), self.filters)


def read_range(
    start: object, end: object, today: date, names: tuple[str, str] = ("start", "end")
) -> tuple[date, date]:
    first = date.min if start is None else read_day(start, names[0], today)
    last = date.max if end is None else read_day(end, names[1], today)
    if first > last:
        raise UsageError(f"The first day, {first}, is after the last, {last}.")
    return first, last
