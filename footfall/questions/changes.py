"""What changed: the few rows that account for most of a rise or a fall."""

from dataclasses import replace
from typing import Any, TypedDict

import polars as pl

from etl.errors import UsageError
from footfall.questions.question import Question
from footfall.questions.reader import Reader

MOST_MOVERS = 3
SMALLEST_SHARE = 0.05
"""A row that accounts for less of the whole change is not named."""


class Changes(TypedDict):
    now: int
    before: int
    movers: list[dict[str, Any]]
    """Each has its keys, `now` and `before`. They moved the way that the total did."""


def changes(reader: Reader, question: Question, days_earlier: int) -> Changes:
    measure, *others = question.queries[0].measures
    if others or not measure.adds_up or not question.keys:
        raise UsageError(
            "Changes are of one measure that adds up, by a dimension: pv by page, say."
        )
    earlier = replace(question, selection=question.selection.earlier(days_earlier))
    # A panel is probably counting the later rows meanwhile, so they come second.
    before, now = (
        each.answer(reader).rename({measure.column.name: name})
        for each, name in ((earlier, "before"), (question, "now"))
    )
    totals = int(now["now"].sum()), int(before["before"].sum())
    change = totals[0] - totals[1]
    if not change:
        return Changes(now=totals[0], before=totals[1], movers=[])
    share = (pl.col("now") - pl.col("before")) / change
    movers = (
        now.join(before, on=question.keys, how="full", coalesce=True, nulls_equal=True)
        .with_columns(pl.col("now", "before").fill_null(0))
        .filter(share >= SMALLEST_SHARE)
        .sort(-share, *question.keys, nulls_last=True)
    )
    return Changes(now=totals[0], before=totals[1], movers=movers.head(MOST_MOVERS).to_dicts())
