"""Searches and sorts the whole of an answer, for a page that shows part of it."""

from collections.abc import Sequence

import polars as pl

from aggregates.model.measures import MEASURES
from etl.errors import UsageError

FEWEST_FOR_A_RATE = 5
"""A ratio or a percentile of fewer rows is noise, and is sorted after the others."""


def base_of(name: str) -> str | None:
    """The measure that counts the rows behind a ratio or a percentile."""
    measure = MEASURES.get(name)
    if not measure or measure.column.type != "double":
        return None
    return measure.parts[1].column.name if measure.parts else "requests"


def searched(rows: pl.DataFrame, keys: Sequence[str], searches: Sequence[str]) -> pl.DataFrame:
    """The rows whose keys hold every word of one of the searches, in any letter case."""
    if not keys or not (wanted := [words for each in searches if (words := each.lower().split())]):
        return rows
    cells = [pl.col(key).cast(pl.String) for key in keys]
    text = pl.concat_str(cells, separator=" ", ignore_nulls=True).str.to_lowercase()
    return rows.filter(
        pl.any_horizontal(
            pl.all_horizontal(text.str.contains(word, literal=True) for word in words)
            for words in wanted
        )
    )


def sorted_by(
    rows: pl.DataFrame, keys: Sequence[str], sort: str, count: int | None
) -> pl.DataFrame:
    """The first `count` rows by a column, descending if a minus comes before its name.

    Rows whose keys are all unknown come last, and the keys settle ties.
    """
    name = sort.removeprefix("-")
    if name not in rows.columns:
        raise UsageError(f"Cannot sort by '{name}'. The columns are {', '.join(rows.columns)}.")
    last = [pl.all_horizontal(pl.col(key).is_null() for key in keys)] if keys else []
    if (base := base_of(name)) in rows.columns:
        last.append(pl.col(str(base)) < FEWEST_FOR_A_RATE)
    order = [*last, pl.col(name), *map(pl.col, keys)]
    descending = [False] * len(last) + [sort.startswith("-")] + [False] * len(keys)
    ordered = rows.lazy().sort(order, descending=descending, nulls_last=True)
    return (ordered if count is None else ordered.head(count)).collect()
