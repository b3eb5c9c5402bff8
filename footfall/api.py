"""Footfall from Python. The command line asks its questions through this too."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from aggregates.core.catalog import tables_with
from aggregates.model.filters import Where
from etl.engine.base import Engine
from etl.engine.choice import choose_engine
from etl.errors import UsageError
from etl.settings import load_settings
from etl.storage.warehouse import Warehouse
from etl.tables import Table
from etl.values import known
from footfall.catching_up import catch_up, is_outdated
from footfall.ordering import in_order
from footfall.questions.question import Question, names
from footfall.questions.reader import Reader
from footfall.questions.selection import read_range
from footfall.show import find_report, show
from footfall.sql import sql

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Location = str | os.PathLike[str]
Day = date | str | None
Names = str | Iterable[str]


def run(
    inputs: Location | Iterable[Location] = (),
    warehouse: Location | None = None,
    *,
    config: Location | None = None,
    engine: str | None = None,
    spark: SparkSession | None = None,
    format: str | None = None,
    log_format: str | None = None,
    timezone: str | None = None,
    accept_damaged: bool = False,
    reload: bool = False,
    overlap: str | None = None,
) -> dict[str, Any]:
    """Do what `footfall run` does, and return the run's record. With `spark`, run on that session.

    Raises Failure where the command would exit with 1, and UsageError where with 2.
    """
    from etl.load.plan import Wishes
    from etl.run import Run
    from footfall.nightly import run_all

    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    locations = [os.fspath(path) for path in paths]
    reading = {"format": format, "log_format": log_format, "timezone": timezone, "overlap": overlap}
    this = Run.of(
        _path(config), locations, spark, warehouse=_text(warehouse), engine=engine, **reading
    )
    run_all(this, Wishes(locations, accept_damaged, reload))
    return this.record


def open(
    warehouse: Location | None = None,
    *,
    config: Location | None = None,
    engine: str | None = None,
    spark: SparkSession | None = None,
) -> Site:
    """Open a warehouse to ask it questions. With `spark`, they are answered on that session."""
    settings = load_settings(_path(config), warehouse=_text(warehouse), engine=engine)
    stored = Warehouse(settings.warehouse)
    stored.require()
    return Site(stored.root, settings.engine, spark)


class Site:
    """One warehouse's answers. Each reads the warehouse as it is then, and holds nothing after."""

    def __init__(self, root: str, engine: str | None, spark: SparkSession | None) -> None:
        self._root, self._engine, self._spark = root, engine, spark

    def __repr__(self) -> str:
        return f"footfall.open({self._root!r})"

    @contextmanager
    def _opened(self) -> Iterator[tuple[Warehouse, Callable[[], Engine]]]:
        with ExitStack() as stack:

            @cache
            def engine() -> Engine:
                chosen = choose_engine(self._engine, self._root, session=self._spark)
                return stack.enter_context(closing(chosen))

            yield Warehouse.open(self._root), engine

    def query(
        self,
        measures: Names = ("pv", "uv", "ips"),
        by: Names | None = None,
        where: Where | None = None,
        start: Day = None,
        end: Day = None,
        limit: int | None = None,
        goal: str | None = None,
    ) -> pl.DataFrame:
        """Exact figures from day `start` to day `end`, in order of time, then largest first."""
        with self._opened() as (warehouse, engine):
            days = read_range(start, end, warehouse.manifest.today())
            asked = Question.of(
                warehouse.manifest, names(measures), names(by or ()), where or (), days, goal
            )
            catch_up(warehouse, engine())
            rows = asked.answer(Reader(warehouse, engine()))
        return pl.concat(_limited([in_order(rows, asked.measures[0])], limit))

    def report(
        self,
        name: str,
        where: Where | None = None,
        start: Day = None,
        end: Day = None,
        total: bool = False,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """What `footfall show` prints."""
        return pl.concat(self.report_batches(name, where, start, end, total, limit))

    def report_batches(
        self,
        name: str,
        where: Where | None,
        start: Day,
        end: Day,
        total: bool,
        limit: int | None,
        called: tuple[str, str] = ("start", "end"),
    ) -> Iterator[pl.DataFrame]:
        """`called` is what a message calls `start` and `end`."""
        with self._opened() as (warehouse, engine):
            days = read_range(start, end, warehouse.manifest.today(), called)
            each = find_report(name, warehouse)
            yield from _limited(show(warehouse, engine, each, days, where or (), total), limit)

    def sql(self, query: str) -> pl.DataFrame:
        """What `footfall sql` prints."""
        return pl.concat(self.sql_batches(query))

    def sql_batches(self, query: str) -> Iterator[pl.DataFrame]:
        with self._opened() as (warehouse, engine):
            yield from sql(warehouse, engine(), query)

    def table(self, name: str) -> pl.LazyFrame:
        """A stored table, for Polars."""
        warehouse, table = self._find_table(name)
        return warehouse.scan(table)

    def dataframe(self, name: str, spark: SparkSession | None = None) -> DataFrame:
        """A stored table as a DataFrame of `spark`, or of the session that `open` was given."""
        from etl.engine.spark import read_files

        if not (session := spark or self._spark):
            raise UsageError("Give your SparkSession, as in footfall.open(path, spark=spark).")
        warehouse, table = self._find_table(name)
        return read_files(session, table, warehouse.data_files(table)).drop("row_id")

    def _find_table(self, name: str) -> tuple[Warehouse, Table]:
        with self._opened() as (warehouse, engine):
            tables = {table.name: table for table in tables_with(warehouse.manifest.reports)}
            table = known(name, tables, "table")
            if is_outdated(warehouse):
                catch_up(warehouse, engine())
        return warehouse, table


def _text(location: Location | None) -> str | None:
    return None if location is None else os.fspath(location)


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)


def _limited(batches: Iterable[pl.DataFrame], limit: int | None) -> Iterator[pl.DataFrame]:
    if limit is not None and limit < 0:
        raise UsageError(f"The limit is a number of rows, so it cannot be {limit}.")
    for batch in batches:
        yield batch if limit is None else batch.head(limit)
        if limit is not None and (limit := limit - batch.height) <= 0:
            return
