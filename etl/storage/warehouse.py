"""A warehouse folder: its layout, its format version, and reading its tables with no JVM."""

import errno
import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import polars as pl

from etl.errors import Failure, UsageError
from etl.files import is_local
from etl.storage import journal
from etl.storage.locations import filesystem, locate, read_bytes, replace_file
from etl.storage.lock import Busy, exclusive
from etl.storage.manifest import Manifest
from etl.tables import WHOLE, DataFile, Table

FORMAT_VERSION = 2
BATCH_ROWS = 50_000
OUR_DATA_FILE = re.compile(r"part-([0-9]{8}T[0-9]{6}-[0-9a-f]{8})-[0-9]+(?:-open)?\.parquet")
OPEN_ENDING = "-open.parquet"
"""Marks a file of the few rows that the next day's events can still change."""
SPARE = "spare"
"""The folder in `_state` that has a second copy of the manifest and of the ledger."""
STRAYS = "_state/strays"
PRIVATE = (
    "events",
    "rejects",
    "page_views",
    "sessions",
    "bot_visitors",
    "_state/visitor_days",
    "_state/last_seen",
    "_state/secrets",
    STRAYS,
)
"""The folders that hold addresses, visitor ids or keys made from them."""
START_AGAIN = "Restore the whole warehouse from a backup, or load the logs into a new one."
FORMAT_FILE = "_state/format.json"
FORMAT_MARKER = json.dumps({"format_version": FORMAT_VERSION}).encode()
# What a folder may hold and still be empty to its owner, or to a first run that was killed.
AS_GOOD_AS_EMPTY = {"lost+found", ".DS_Store", ".gitkeep", ".keep", "_state"}
FIRST_STATE_FILES = {"lock", "locks", ".format.json.partial"}


class Snapshot(ABC):
    """The tables as one manifest lists them: those stored, or those that a commit will leave."""

    manifest: Manifest

    @abstractmethod
    def _path(self, table: Table, partition: str, name: str) -> str: ...

    def data_files(
        self, table: Table, partitions: Iterable[str] | None = None, only_open: bool = False
    ) -> list[DataFile]:
        """The files of some partitions, or of all."""
        listed = self.manifest.files.get(table.folder, {})
        return [
            DataFile(self._path(table, partition, name), partition, size)
            for partition in sorted(listed if partitions is None else partitions)
            for name, size in listed.get(partition, {}).items()
            if name.endswith(OPEN_ENDING) or not only_open
        ]


class Warehouse(Snapshot):
    def __init__(self, location: str) -> None:
        self.root = locate(location)
        self.is_local = is_local(self.root)
        self.files = filesystem(self.root)
        self.manifest = Manifest()
        self.format_version = FORMAT_VERSION

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    @classmethod
    def open(cls, location: str) -> "Warehouse":
        """Open an existing warehouse for reading."""
        warehouse = cls(location)
        warehouse.require()
        if journal.is_pending(warehouse.root):
            # This finishes the commit that a dead run left half done. A live one finishes its own.
            with suppress(Busy), warehouse.reading():
                pass
        warehouse._load_manifest()
        return warehouse

    def require(self) -> None:
        if not self.exists():
            raise UsageError(
                f"There is no warehouse at {self.root}. `footfall run LOGS` makes one."
            )

    def exists(self) -> bool:
        """Whether a warehouse is here. Refuses a folder that holds anything else."""
        if marker := self.read_state("format.json"):
            version = self.format_version = json.loads(marker)["format_version"]
            if version > FORMAT_VERSION:
                raise UsageError(
                    f"The warehouse at {self.root} has format version {version}, and this Footfall "
                    f"reads up to version {FORMAT_VERSION}. Upgrade Footfall."
                )
            return True
        entry = self.files.stat(self.root)
        if entry and not entry.is_folder:
            raise UsageError(f"{self.root} is a file, so it cannot be the warehouse folder.")
        names = {child.name for child in self.files.children(self.root)}
        state = {child.name for child in self.files.children(self.path("_state"))}
        if names - AS_GOOD_AS_EMPTY or state - FIRST_STATE_FILES:
            raise UsageError(
                f"{self.root} is not empty and is not a Footfall warehouse. "
                "Give --warehouse a new or empty folder."
            )
        return False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock, having made the warehouse or repaired what a dead run left."""
        self.exists()
        with exclusive(self.root) as self.confirm_lock:
            if not self.exists():
                replace_file(self.path(FORMAT_FILE), FORMAT_MARKER)
            journal.recover(self.root)
            self.exists()  # The journal may have been a migration's.
            self._load_manifest()
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the lock, unless this user may only read. A run may then replace files meanwhile."""
        with ExitStack() as stack:
            try:
                stack.enter_context(self.writing())
            except OSError as error:
                if error.errno not in (errno.EACCES, errno.EROFS):
                    raise
            yield

    def read_state(self, name: str) -> bytes | None:
        path = self.path(f"_state/{name}")
        with suppress(FileNotFoundError):  # On Hadoop a file is gone for a moment when replaced.
            return read_bytes(path) if self.files.stat(path) else None
        return None

    def _load_manifest(self) -> None:
        for name in ("manifest.json", f"{SPARE}/manifest.json"):
            with suppress(ValueError):
                self.manifest = Manifest.model_validate_json(self.read_state(name) or b"")
                break
        else:
            has_rows = self.read_state("ledger.json") or self.files.children(self.path("events"))
            if has_rows and not journal.is_pending(self.root):
                place = self.path("_state/manifest.json")
                raise Failure(f"{place} is missing or damaged, and so is its spare. {START_AGAIN}")
            self.manifest = Manifest()
        if self.format_version == 1 and not self.manifest.files:
            self.manifest.files = self._list_files()

    def _list_files(self) -> dict[str, dict[str, dict[str, int]]]:
        """Format 1 kept no list. Its tables were whatever their folders held."""
        reports = [f"reports/{each.name}" for each in self.files.children(self.path("reports"))]
        listed: dict[str, dict[str, dict[str, int]]] = {}
        for table in ("events", "rejects", "sessions", "_state/key_sets", "_state/tally", *reports):
            entry = self.files.stat(self.path(table))
            children = self.files.children(entry.path) if entry and entry.is_folder else []
            partitions = {WHOLE: children} | {
                day.name.removeprefix("day="): self.files.children(day.path)
                for day in children
                if day.name.startswith("day=")
            }
            for partition, entries in partitions.items():
                if sizes := {e.name: e.size for e in entries if OUR_DATA_FILE.fullmatch(e.name)}:
                    listed.setdefault(table, {})[partition] = sizes
        return listed

    def versions(self, table: Table) -> dict[str, str]:
        """A token for each partition that has rows, which changes when they may have.

        A partition is an ISO date, or `WHOLE` for a table that is not stored by day.
        """
        partitions = sorted(self.manifest.files.get(table.folder, {}).items())
        # Names begin with the commit that wrote them, and a commit's name with its time.
        return {partition: OUR_DATA_FILE.sub(r"\1", max(names)) for partition, names in partitions}

    def folder(self, table: Table, partition: str) -> str:
        return self.path(table.place(partition))

    def _path(self, table: Table, partition: str, name: str) -> str:
        return f"{self.folder(table, partition)}/{name}"

    def batches(self, table: Table, partitions: Iterable[str]) -> Iterator[pl.DataFrame]:
        """The rows of some partitions, in order, a bounded number at a time.

        Small files travel together, as most reports have only a few rows a day.
        """
        held: list[tuple[str, pl.DataFrame]] = []
        rows = 0
        for file in self.data_files(table, partitions):
            for batch in _read(file):
                held.append((file.partition, batch))
                rows += batch.height
                if rows >= BATCH_ROWS:
                    yield _together(held, table)
                    held, rows = [], 0
        if rows:
            yield _together(held, table)

    def scan(self, table: Table, partitions: Iterable[str] | None = None) -> pl.LazyFrame:
        """The rows of some partitions, or of all."""
        files = [(file.partition, file.path) for file in self.data_files(table, partitions)]
        if not files:
            return pl.LazyFrame(schema=table.polars_schema)
        if not self.is_local:
            scans = (
                _conform(pl.scan_parquet(read_bytes(path)), table, _as_day(pl.lit(each)))
                for each, path in files
            )
            return pl.concat(scans)
        # Names begin with the time, and the latest file has every column that any has.
        paths = [path for _, path in files]
        schema = pl.scan_parquet(max(paths, key=os.path.basename), glob=False).collect_schema()
        rows = pl.scan_parquet(
            paths, glob=False, schema=schema, missing_columns="insert", include_file_paths="_file"
        )
        partition = pl.col("_file").str.extract(r"day=([0-9-]+)/[^/]*$")
        return _conform(rows, table, _as_day(partition))


def _read(file: DataFile) -> Iterator[pl.DataFrame]:
    # It takes a tenth of a second that `show` does not need.
    from etl.storage.parquet import read_batches

    folder = os.path.dirname(file.path)
    try:
        yield from read_batches(file, rows=BATCH_ROWS)
    except FileNotFoundError as error:
        raise Failure(
            f"The files of {folder} are missing. If a run has just replaced them, try again. "
            "Otherwise `footfall rebuild` makes them again."
        ) from error
    except (OSError, ValueError) as error:
        raise Failure(f"Cannot read {folder}: {error}") from error


def _together(held: list[tuple[str, pl.DataFrame]], table: Table) -> pl.DataFrame:
    partitions, batches = zip(*held, strict=True)
    heights = pl.Series([batch.height for batch in batches])
    day = _as_day(pl.lit(pl.Series(partitions))).repeat_by(heights).explode()
    rows = pl.concat(batches, how="diagonal_relaxed", rechunk=True)
    return _conform(rows.lazy(), table, day).collect(engine="in-memory")


def _as_day(partition: pl.Expr) -> pl.Expr:
    return partition.str.to_date("%Y-%m-%d")


def _conform(rows: pl.LazyFrame, table: Table, day: pl.Expr) -> pl.LazyFrame:
    if table.daily:
        rows = rows.with_columns(day=day)
    # A day that an older release counted lacks the columns that came since.
    lacking = set(table.names) - set(rows.collect_schema())
    return rows.with_columns(**dict.fromkeys(lacking)).select(table.names).cast(table.polars_schema)
