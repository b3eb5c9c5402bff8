"""The engine for one machine: tasks run in a process pool, and Spark SQL runs in DuckDB."""

import glob
import os
import re
import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import duckdb
import polars as pl

from etl.engine import machine, pool
from etl.engine.base import Advance, Engine, Result, Task, unique_names
from etl.engine.translation import translate
from etl.errors import Failure, UsageError
from etl.tables import DataFile, Table

SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": False,
    "enable_external_file_cache": False,
    "async_threads": 0,
    # The definitions put the side to hash on the right of each join. DuckDB's guess would often
    # be the wide side, as it cannot tell how many events are page views.
    "disabled_optimizers": "join_order,build_side_probe_side",
}
ROWS_A_BATCH = 100_000
SPILL = "spill-"


class EmbeddedEngine(Engine):
    name = "embedded"

    def __init__(self, spill_in: str, asks_again: bool = False) -> None:
        """What DuckDB spills holds addresses, so it goes into the warehouse.

        `asks_again` keeps the files' footers in memory, for many queries of the same ones.
        """
        super().__init__()
        self._spill_in, self._asks_again = spill_in, asks_again
        self._cores, self._memory = machine.embedded_capacity()
        # One is then translated or encoded while the other is computed.
        self.statements_at_once = 2 if self._memory >= 2 * machine.GIB else 1
        self._kept: list[str] = []
        self._running: dict[int, duckdb.DuckDBPyConnection] = {}
        """Each thread's latest connection."""

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        _remove_dead_spills(self._spill_in)
        spill = f"{self._spill_in}/{SPILL}{os.getpid()}-{uuid.uuid4().hex[:8]}"
        with suppress(OSError):  # A reader may have no right to write, and no need to.
            os.mkdir(spill, 0o700)
        self._spill = spill
        sizes = {
            "threads": self._cores,
            "memory_limit": f"{self._memory >> 20}MiB",
            "temp_directory": spill,
        }
        database = duckdb.connect(config={**SETTINGS, **sizes})  # type: ignore[dict-item]
        database.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'")
        database.execute(f"SET GLOBAL parquet_metadata_cache = {self._asks_again}")
        return database

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection of its own, so that several threads can run statements."""
        try:
            with self._database.cursor() as cursor:
                cursor.execute("SET enable_progress_bar = false")
                self._running[threading.get_ident()] = cursor
                yield cursor
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise Failure(f"{_first_line(error)}. Nothing stored was harmed.") from error

    @contextmanager
    def stoppable(self) -> Iterator[Callable[[], None]]:
        thread = threading.get_ident()

        def stop() -> None:
            with suppress(KeyError, duckdb.ConnectionException):  # It is between two statements.
                self._running[thread].interrupt()

        yield stop

    def _execute(self, statement: str) -> int:
        with self._cursor() as cursor:
            counted = cursor.execute(statement).fetchone()
        return int(counted[0]) if counted else 0

    @property
    def cores(self) -> int:
        return self._cores

    @property
    def events_a_batch(self) -> int:
        return self._memory // 500

    def run_tasks(
        self,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        paths: Sequence[str],
        advance: Advance | None = None,
    ) -> list[Result]:
        return pool.run_tasks(work, tasks, self._cores, advance or (lambda _: None))

    def read(self, table: Table, files: Sequence[DataFile]) -> str:
        name = self._new_name(table.name)
        if not files:
            self.define(name, f"SELECT {table.nulls}, 0L AS row_id WHERE false")
            return name
        columns = {column: f'"{column}"' for column in table.names}
        if table.daily:
            # DuckDB's own partitioning would also take columns from the folders above the table.
            columns["day"] = "regexp_extract(filename, 'day=([0-9-]+)/[^/]*$', 1)::DATE AS day"
            if len({file.partition for file in files}) == 1:
                columns["day"] = f"DATE '{files[0].partition}' AS day"
        paths = ", ".join(_literal(glob.escape(file.path)) for file in files)
        self._execute(
            f"CREATE VIEW {name} AS SELECT {', '.join(columns.values())}, "
            # DuckDB's own `hash` gives some paths that differ in two digits the same value.
            "xor((md5_number(filename) >> 65)::BIGINT, file_row_number) AS row_id "
            f"FROM read_parquet([{paths}], hive_partitioning = false)"
        )
        return name

    def define(self, name: str, sql: str) -> None:
        self._execute(f'CREATE OR REPLACE VIEW "{name}" AS {translate(sql)}')

    def keep(self, sql: str) -> str:
        name = self._new_name("kept")
        self._execute(f"CREATE TABLE {name} AS {translate(sql)}")
        self._kept.append(name)
        return name

    def release(self) -> None:
        while self._kept:
            self._execute(f"DROP TABLE {self._kept.pop()}")

    def write(self, sql: str, folder: str, partition_by: Sequence[str] = ()) -> int:
        # Arrow writes Parquet in half the time that DuckDB takes.
        from etl.engine.batch_writing import write_batches

        with self._cursor() as cursor:
            batches = cursor.sql(translate(sql)).to_arrow_reader(ROWS_A_BATCH)
            return write_batches(batches, folder, partition_by, self._cores)

    def fetch(self, sql: str) -> Iterator[pl.DataFrame]:
        with self._cursor() as cursor:
            rows = cursor.sql(translate(sql))
            # A cast in SQL would have the query planned again, which takes longer than a small one.
            wide = [name for name, kind, *_ in rows.description if str(kind) == "HUGEINT"]
            yield pl.DataFrame(rows).cast(dict.fromkeys(wide, pl.Int64))

    def fetch_checked(self, sql: str, tables: Sequence[Table]) -> Iterator[pl.DataFrame]:
        from etl.engine.fidelity import ON_SPARK, translate_faithfully

        query = translate_faithfully(sql, tables)
        self._execute("SET GLOBAL disabled_optimizers = ''")
        try:
            with self._relation(query) as rows:
                # The answer may be all of `events`, so it comes a batch at a time.
                batches = map(pl.DataFrame, rows.to_arrow_reader(ROWS_A_BATCH))
                first = next(batches, None)
                yield pl.DataFrame(rows.limit(0)) if first is None else first
                yield from batches
        except (duckdb.Error, OSError) as error:
            raise UsageError(f"The query is not valid: {_first_line(error)}. {ON_SPARK}") from error

    @contextmanager
    def _relation(self, query: str) -> Iterator[Any]:
        with self._cursor() as cursor:
            rows = cursor.sql(query)
            # DuckDB widens sums of integers to 128 bits. Spark does not.
            casts = ["::BIGINT" * (str(kind) == "HUGEINT") for kind in rows.types]
            names = [name.replace('"', '""') for name in unique_names(rows.columns)]
            cells = (f'#{n + 1}{casts[n]} AS "{name}"' for n, name in enumerate(names))
            yield rows.project(", ".join(cells))

    def close(self) -> None:
        self._kept.clear()
        if database := self.__dict__.pop("_database", None):
            database.close()
            shutil.rmtree(self._spill, ignore_errors=True)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _first_line(error: Exception) -> str:
    return re.sub(r"^[\w ]+ Error: ", "", str(error)).splitlines()[0].rstrip(".!")


def _remove_dead_spills(folder: str) -> None:
    """Those of processes that were killed."""
    for spill in glob.glob(f"{glob.escape(folder)}/{SPILL}[0-9]*-*"):
        if not machine.is_running(int(spill.split("-")[-2])):
            shutil.rmtree(spill, ignore_errors=True)
