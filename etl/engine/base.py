"""All that the pipeline asks of an engine: run these tasks, and run this Spark SQL."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import ClassVar, TypeVar

import polars as pl

from etl.errors import UsageError
from etl.tables import DataFile, Table

Task = TypeVar("Task")
Result = TypeVar("Result")

Advance = Callable[[int], None]
"""Called with the bytes that have been worked through since the last call."""


class Engine(ABC):
    name: ClassVar[str]
    statements_at_once: int

    def __init__(self) -> None:
        self._numbers = count()

    def _new_name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    @property
    @abstractmethod
    def cores(self) -> int:
        """How many tasks run at once."""

    @property
    @abstractmethod
    def events_a_batch(self) -> int:
        """How many events are best aggregated together. A larger day is still one batch."""

    @abstractmethod
    def run_tasks(
        self,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        paths: Sequence[str],
        advance: Advance | None = None,
    ) -> list[Result]:
        """`work` on each task, in order. It may be tried twice. `paths` are where it will look."""

    def ship(self, path: str) -> None:  # noqa: B027
        """Let tasks on other machines open a local file, through `worker.shipped`."""

    def expect(self, rows: int) -> None:  # noqa: B027
        """Say how many rows the next statements will read."""

    def scan_hint(self, rows: int, statements: int) -> str:
        """Advice for the planner, for each scan of statements that are about to run together."""
        return ""

    @abstractmethod
    def read(self, table: Table, files: Sequence[DataFile]) -> str:
        """The name of a view of the files. It also has `row_id`, which no two rows share."""

    @abstractmethod
    def define(self, name: str, sql: str) -> None:
        """Give a query a name."""

    def view(self, sql: str) -> str:
        """A new name for a query."""
        self.define(name := self._new_name("step"), sql)
        return name

    @abstractmethod
    def keep(self, sql: str) -> str:
        """The name of a query's result, which is worked out once and kept until `release`."""

    @abstractmethod
    def release(self) -> None:
        """Free what was kept."""

    @abstractmethod
    def write(self, sql: str, folder: str, partition_by: Sequence[str] = ()) -> int:
        """Write Parquet files into a new folder, and return how many rows they should hold.

        The columns in `partition_by` are not in the files, but name folders: `day=2026-03-10`.
        """

    @abstractmethod
    def fetch(self, sql: str) -> Iterator[pl.DataFrame]:
        """The rows, in at least one batch."""

    @abstractmethod
    def fetch_checked(self, sql: str, tables: Sequence[Table]) -> Iterator[pl.DataFrame]:
        """`fetch` for a user's query. Raises UsageError if it is wrong, or is not just a query."""

    @contextmanager
    def stoppable(self) -> Iterator[Callable[[], None]]:
        """Yields a function with which another thread stops the statement that this one is in."""
        yield lambda: None

    def close(self) -> None:
        self.release()


class NoSuchTable(UsageError):
    """A user's query names a table that it was not given."""


NOT_A_QUERY = "`footfall sql` takes one query, such as SELECT, and changes nothing."


def unique_names(names: Sequence[str]) -> list[str]:
    """A query may give two columns one name, and a frame may not."""
    return [f"{name}_{n}" if name in names[:n] else name for n, name in enumerate(names)]
