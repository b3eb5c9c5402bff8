"""Cuts one day of a list down to its top rows, and keeps count of what that leaves out."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from typing import Any

import polars as pl

from footfall.dashboard.breakdowns import Breakdown

SECOND_RANKING_SHARE = 4
"""The second ranking gets one row for this many of the first."""


class TopRows:
    """Gathered a batch at a time."""

    def __init__(self, breakdown: Breakdown, most: int, label: Callable[[str], str]) -> None:
        self._breakdown, self._most, self._label = breakdown, most * breakdown.share, label
        self._rows = pl.DataFrame()
        self._dropped = 0
        self._totals: Counter[str] = Counter()
        self._columns: dict[str, list[Any]] = {}

    def add(self, batch: pl.DataFrame) -> None:
        each = self._breakdown
        listed = batch.lazy() if each.where is None else batch.lazy().filter(each.where)
        listed = listed.with_columns(**each.columns).select(*each.keys, *each.measures)
        # A source can have page views and no session, when its session began the day before.
        batch = listed.filter(pl.any_horizontal(pl.col(*each.sums) > 0)).collect(engine="in-memory")
        self._totals.update({name: int(batch[name].sum()) for name in each.sums})
        rows = pl.concat([self._rows, batch]) if self._rows.width else batch
        if each.merges:
            rows = self._merged(rows)
        elif rows.height > self._most:
            rows = self._top(rows).drop("place")
        self._rows = rows

    def _merged(self, rows: pl.DataFrame) -> pl.DataFrame:
        each = self._breakdown
        # Two rows may share visitors, so their uniques cannot be added.
        alone = [pl.when(pl.len() == 1).then(pl.first(name)) for name in each.others]
        return rows.group_by(each.keys).agg(pl.sum(*each.sums), *alone)

    def _top(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In order of `place`: a row is kept by every limit above its place."""
        each = self._breakdown
        rankings = {1: pl.col(each.sums[0])}
        if each.also_by is not None:
            rankings[SECOND_RANKING_SHARE] = each.also_by
        tops = []
        for spacing, ranking in rankings.items():
            # Ties go by key, so that the page does not depend on the order of the files.
            ranked = rows.lazy().filter(ranking.is_not_null())
            ranked = ranked.sort(
                ranking, *each.keys, descending=[True] + [False] * len(each.keys), nulls_last=True
            )
            top = ranked.head(math.ceil(self._most / spacing))
            tops.append(top.with_columns(place=pl.int_range(pl.len()) * spacing))
        placed = pl.concat(tops).sort("place", maintain_order=True)
        # Most lists are short, and the streaming engine takes longer to start than this to finish.
        kept = placed.unique(each.keys, keep="first", maintain_order=True).collect(
            engine="in-memory"
        )
        self._dropped += rows.height - kept.height
        return kept

    def finish(self) -> bool:
        """Whether there are any rows."""
        if self._rows.height:
            self._columns = {column.name: self._shown(column) for column in self._top(self._rows)}
        return bool(self._columns)

    def _shown(self, column: pl.Series) -> list[Any]:
        if column.dtype == pl.String and column.name != "goal":
            return [text and self._label(text) for text in column.to_list()]
        if column.dtype.is_float():
            return [_milliseconds(number) for number in column.to_list()]
        return column.to_list()

    def first(self, limit: int) -> dict[str, Any]:
        """The kept rows. If others are cut: their sums, and the most that one of them can have."""
        sums, places = self._breakdown.sums, self._columns["place"]
        count = bisect_left(places, limit * self._breakdown.share)
        kept = {name: cells[:count] for name, cells in self._columns.items() if name != "place"}
        if count == len(places) and not self._dropped:
            return {"columns": kept}
        rest = {name: self._totals[name] - sum(filter(None, kept[name])) for name in sums}
        ranked = sorted(kept[sums[0]], reverse=True)[: limit * self._breakdown.share]
        return {"columns": kept, "rest": rest, "ceiling": ranked[-1]}


def _milliseconds(number: float | None) -> float | None:
    """As many digits as the page shows."""
    if number is None or not math.isfinite(number):
        return None
    return round(number, 1) if number < 10 else round(number)
