"""Doing work once per distinct value. Logs repeat their addresses, agents and URLs endlessly."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import polars as pl

from etl.engine import machine

Work = Callable[[pl.Series], pl.DataFrame]
"""Gives one row of answers for each value."""


def per_distinct(values: pl.Series, work: Work) -> pl.DataFrame:
    """`work(values)`, done on the distinct values only. NULL gives a row of NULLs."""
    if values.null_count() == len(values):
        return work(values.clear()).clear(len(values))
    numbering = pl.Categorical(pl.Categories.random())
    numbered = values.cast(numbering)
    numbers = numbered.to_physical()
    return work(_numbered(numbering, 0, numbers))[numbers]


def _numbered(numbering: pl.DataType, first: int, numbers: pl.Series) -> pl.Series:
    """The values from number `first` on. As slices of a batch's text they would keep it alive."""
    in_order = pl.int_range(first, cast(int, numbers.max()) + 1, dtype=pl.UInt32, eager=True)
    return in_order.cat.to(numbering).cast(pl.String)


def only_where(condition: pl.Series, values: pl.Series, work: Work) -> pl.DataFrame:
    """`work` on the values that need it. The others get a row of NULLs."""
    places = pl.select(pl.when(condition).then(condition.cum_sum().cast(pl.Int64) - 1)).to_series()
    answers = work(values.filter(condition))
    return answers[places] if answers.height else answers.clear(len(values))


def rewrite(values: pl.Series, where: pl.Series, function: Callable[[str], str]) -> pl.Series:
    """Apply a Python function to the few values that need it."""
    distinct = values.filter(where).unique()
    if distinct.is_empty():
        return values
    return values.replace(distinct, pl.Series([function(value) for value in distinct]))


def in_python(function: Callable[[str], Sequence[Any]], schema: Mapping[str, Any]) -> Work:
    def work(values: pl.Series) -> pl.DataFrame:
        columns = list(zip(*map(function, values.to_list()), strict=True))
        return pl.DataFrame(columns or None, schema, orient="col")

    return work


class Memo:
    """`per_distinct` that remembers its answers from batch to batch, in bounded memory."""

    MAX_BYTES = min(96 << 20, machine.memory() // 128)
    # Polars' estimate leaves out each string's header, and the table that numbers the values.
    BYTES_A_CELL, BYTES_A_VALUE = 16, 48

    def __init__(self, work: Work) -> None:
        self._work = work
        self._forget()

    def _forget(self) -> None:
        # Categories number each value once and for all, and the number is the row of its answers.
        # They last as long as a series of their type does.
        self._numbering = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        self._known = self._work(pl.Series(dtype=pl.String))
        self._size = 0

    def __call__(self, values: pl.Series) -> pl.DataFrame:
        if values.null_count() == len(values):
            return self._known.clear(len(values))
        if self._size > self.MAX_BYTES:
            self._forget()
        numbers = values.cast(self._numbering.dtype).to_physical()
        if (numbers >= self._known.height).any():
            new = _numbered(self._numbering.dtype, self._known.height, numbers)
            learned = self._work(new)
            self._size += int(learned.estimated_size() + new.estimated_size())
            self._size += len(new) * (self.BYTES_A_VALUE + learned.width * self.BYTES_A_CELL)
            self._known = pl.concat([self._known, learned], rechunk=True)
        return self._known[numbers]
