"""Cuts each day of a list down to its top rows, and keeps count of what that leaves out."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

from footfall.dashboard.breakdowns import Breakdown

SECOND_RANKING_SHARE = 4
"""The second ranking gets one row for this many of the first."""


class Ranked(NamedTuple):
    """One day's top rows."""

    breakdown: Breakdown
    places: list[int]
    """A row is kept by every limit above its place."""
    columns: dict[str, list[Any]]
    totals: dict[str, int]
    """Of all the day's rows."""

    def first(self, limit: int) -> dict[str, Any]:
        """The kept rows. If others are cut: their sums, and the most that one of them can have."""
        sums, most = self.breakdown.sums, limit * self.breakdown.share
        count = bisect_left(self.places, most)
        kept = {name: cells[:count] for name, cells in self.columns.items()}
        rest = {name: self.totals[name] - sum(filter(None, kept[name])) for name in sums}
        if not any(rest.values()):
            return {"columns": kept}
        ranked = sorted(kept[sums[0]], reverse=True)[:most]
        return {"columns": kept, "rest": rest, "ceiling": ranked[-1]}


class TopRows:
    """Gathered a batch at a time."""

    def __init__(self, breakdown: Breakdown, most: int) -> None:
        self._breakdown, self._most = breakdown, most * breakdown.share
        self._rows = pl.DataFrame()
        self._totals: list[pl.DataFrame] = []

    def add(self, batch: pl.DataFrame) -> None:
        each = self._breakdown
        listed = batch.lazy() if each.where is None else batch.lazy().filter(each.where)
        listed = listed.with_columns(**each.columns).select("day", *each.keys, *each.measures)
        # A source can have page views and no session, when its session began the day before.
        batch = listed.filter(pl.any_horizontal(pl.col(*each.sums) > 0)).collect(engine="in-memory")
        self._totals.append(batch.group_by("day").agg(pl.sum(*each.sums)))
        rows = pl.concat([self._rows, batch]) if self._rows.width else batch
        if each.merges:
            rows = self._merged(rows)
        elif rows.height > self._most * rows["day"].n_unique():
            rows = self._top(rows).drop("place")
        self._rows = rows

    def _merged(self, rows: pl.DataFrame) -> pl.DataFrame:
        each = self._breakdown
        # Two rows may share visitors, so their uniques cannot be added.
        alone = [pl.when(pl.len() == 1).then(pl.first(name)) for name in each.others]
        return rows.group_by("day", *each.keys).agg(pl.sum(*each.sums), *alone)

    def _top(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In order of `place`."""
        each = self._breakdown
        rankings = {1: pl.col(each.sums[0])}
        if each.also_by is not None:
            rankings[SECOND_RANKING_SHARE] = each.also_by
        tops = []
        for spacing, ranking in rankings.items():
            count = math.ceil(self._most / spacing)
            # Sorting by keys is slow, so only the rows that may be kept get that far.
            ranked = rows.lazy().filter(
                ranking >= ranking.drop_nulls().top_k(count).min().over("day")
            )
            # Ties go by key, so that the page does not depend on the order of the files.
            ranked = ranked.sort(
                ranking, *each.keys, descending=[True] + [False] * len(each.keys), nulls_last=True
            )
            placed = ranked.with_columns(place=pl.int_range(pl.len()).over("day") * spacing)
            tops.append(placed.filter(pl.col("place") < self._most))
        placed = pl.concat(tops).sort("place", maintain_order=True)
        kept = placed.unique(["day", *each.keys], keep="first", maintain_order=True)
        # Most lists are short, and the streaming engine takes longer to start than this to finish.
        return kept.collect(engine="in-memory")

    def by_day(self, label: Callable[[str], str]) -> dict[str, Ranked]:
        """The days that have any rows."""
        if not self._rows.height:
            return {}
        each = self._breakdown
        summed = pl.concat(self._totals).group_by("day").agg(pl.sum(*each.sums))
        totals = summed.rows_by_key("day", named=True, unique=True)
        days = self._top(self._rows).partition_by("day", as_dict=True, include_key=False)
        return {
            str(day): Ranked(
                each,
                rows["place"].to_list(),
                {name: _shown(rows[name], label) for name in (*each.keys, *each.measures)},
                totals[day],
            )
            for (day,), rows in days.items()
        }


def _shown(column: pl.Series, label: Callable[[str], str]) -> list[Any]:
    if column.dtype == pl.String and column.name != "goal":
        return [text and label(text) for text in column.to_list()]
    if column.dtype.is_float():
        return [_milliseconds(number) for number in column.to_list()]
    return column.to_list()


def _milliseconds(number: float | None) -> float | None:
    """As many digits as the page shows."""
    if number is None or not math.isfinite(number):
        return None
    return round(number, 1) if number < 10 else round(number)
