"""One all-or-nothing change to a warehouse: files are staged, and a journal swaps them in."""

import io
import uuid
import zlib
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from itertools import count

import polars as pl

from etl.engine.base import Engine
from etl.errors import Failure
from etl.storage import journal
from etl.storage.access import restrict
from etl.storage.manifest import Manifest
from etl.storage.parquet import row_count
from etl.storage.warehouse import OPEN_ENDING, PRIVATE, SPARE, Snapshot, Warehouse
from etl.tables import WHOLE, DataFile, Table, place

EMPTY_FILE = "empty.parquet"


def unique_name() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"


class Commit(Snapshot):
    """Changes a copy of the manifest, and nothing that readers see until `apply`."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.name = unique_name()
        self.manifest = Manifest.model_validate(warehouse.manifest.model_dump())
        self.manifest.revision += 1
        self._numbers = count()
        self._staged: dict[str, str] = {}
        """Where each new file is now, by its name."""
        self._state_files: dict[str, bytes] = {}
        self._set_aside: list[tuple[str, str]] = []
        self._tables: set[Table] = set()
        self._witness: str | None = None

    def new_folder(self) -> str:
        """A place to write that readers do not look at."""
        folder = self.warehouse.path(f"{journal.STAGING}/{self.name}")
        if not self._witness:
            self._witness = f"{folder}/witness"
            self.warehouse.files.write(self._witness, b"")
            restrict(self.warehouse.path(journal.STAGING), self.manifest.readers)
        return f"{folder}/{next(self._numbers)}"

    def _path(self, table: Table, partition: str, name: str) -> str:
        """A new file can be read where it is staged."""
        return self._staged.get(name) or self.warehouse._path(table, partition, name)

    def stage_all(
        self, engine: Engine, writes: Sequence[tuple[Table, str, Collection[date]]]
    ) -> list[list[DataFile]]:
        with ThreadPoolExecutor(engine.statements_at_once) as threads:
            return list(threads.map(lambda write: self.stage(engine, *write), writes))

    def stage(
        self, engine: Engine, table: Table, sql: str, days: Collection[date] = ()
    ) -> list[DataFile]:
        """Have the engine write a query's rows, and check that all of them arrived."""
        folder = self.new_folder()
        partitions = sorted(map(str, days)) if table.daily else [WHOLE]
        if table.daily and len(partitions) == 1:  # The rows then need no sorting out.
            names = [name for name in table.names if name != "day"]
            rows = engine.write(table.conform(sql, names), place(folder, *partitions))
        else:
            rows = engine.write(table.conform(sql), folder, ["day"] * table.daily)
        return self._written([folder], partitions, rows)[0]

    def stage_by_openness(
        self, engine: Engine, table: Table, sql: str, days: Collection[date]
    ) -> list[list[DataFile]]:
        """For a query that also has `is_open`: the files of the closed rows, and of the open."""
        folder, names = self.new_folder(), [*table.names, "is_open"]
        rows = engine.write(table.conform(sql, names), folder, ["is_open", "day"])
        folders = [f"{folder}/is_open={value}" for value in ("false", "true")]
        return self._written(folders, sorted(map(str, days)), rows)

    def _written(
        self, folders: Sequence[str], partitions: Sequence[str], rows: int
    ) -> list[list[DataFile]]:
        counted = [
            {
                DataFile(file.path, partition, file.size): row_count(file.path)
                for partition in partitions
                for file in self.warehouse.files.children(place(folder, partition))
                if file.name.startswith("part-")
            }
            for folder in folders
        ]
        if sum(sum(sizes.values()) for sizes in counted) != rows:
            raise self._not_shared()
        return [[file for file, size in sizes.items() if size] for sizes in counted]

    def check_staged(self, written: Iterable[DataFile]) -> None:
        """Tasks say what they wrote. The driver must see the same."""
        for file in written:
            found = self.warehouse.files.stat(file.path)
            if not found or found.size != file.size:
                raise self._not_shared()

    def _not_shared(self) -> Failure:
        return Failure(
            f"Some files that tasks wrote to {self.warehouse.root} cannot be found there, so "
            "nothing was stored. On a cluster, the warehouse must be on a file system that all "
            "machines share."
        )

    def add(self, table: Table, staged: Iterable[DataFile], is_open: bool = False) -> None:
        self._tables.add(table)
        partitions = self.manifest.files.setdefault(table.folder, {})
        for file in staged:
            name = f"part-{self.name}-{next(self._numbers)}{OPEN_ENDING if is_open else '.parquet'}"
            partitions.setdefault(file.partition, {})[name] = file.size
            self._staged[name] = file.path

    def remove(self, table: Table, files: Iterable[DataFile]) -> None:
        self._tables.add(table)
        for file in files:
            names = self.manifest.files[table.folder][file.partition]
            name = next(n for n in names if self._path(table, file.partition, n) == file.path)
            self.unlist(table.folder, file.partition, name)

    def replace(self, table: Table, partitions: Iterable[str], staged: Iterable[DataFile]) -> None:
        """A partition that has no staged rows ends up empty."""
        self.remove(table, self.data_files(table, partitions))
        self.add(table, staged)

    def unlist(self, folder: str, partition: str, name: str) -> None:
        partitions = self.manifest.files[folder]
        del partitions[partition][name]
        if not partitions[partition]:
            del partitions[partition]

    def set_aside(self, path: str, target: str) -> None:
        """Both are relative to the warehouse."""
        self._set_aside.append((self.warehouse.path(path), target))

    def _keep_private(self, moves: Sequence[tuple[str, str]]) -> None:
        readers, folders = self.manifest.readers, set()
        for source, target in moves:
            if target.startswith("_state/secrets/"):
                restrict(source, "group")
            if folder := next((f for f in PRIVATE if target.startswith(f"{f}/")), None):
                folders.add(self.warehouse.path(folder))
                restrict(source, readers if self.warehouse.is_local else "everyone")
        for folder in folders if readers != "everyone" else ():
            self.warehouse.files.make_folder(folder)
            restrict(folder, readers)

    def drop(self, folder: str) -> None:
        """Remove a table altogether."""
        self.manifest.files.pop(folder, None)

    def put(self, path: str, content: bytes) -> None:
        self._state_files[path] = content

    def apply(self) -> None:
        stored, files = self.warehouse.manifest, self.manifest.files
        before, after = _places(stored), _places(self.manifest)
        moves = [(self._staged[name], after[name]) for name in after if name in self._staged]
        moves += self._set_aside
        deletes = [before[name] for name in before if name not in after]
        deletes += [f"{folder}/{EMPTY_FILE}" for folder in stored.files if folder not in files]
        for table in self._tables:
            # Parquet readers fail on a folder with no files, so an empty table holds an empty one.
            if files.setdefault(table.folder, {}):
                deletes.append(f"{table.folder}/{EMPTY_FILE}")
            else:
                content = io.BytesIO()
                pl.DataFrame(schema=table.polars_schema).write_parquet(content)
                self.put(f"{table.folder}/{EMPTY_FILE}", content.getvalue())
        manifest = self.manifest.model_dump_json().encode()
        for name in (f"{SPARE}/manifest.json", "manifest.json"):
            self.put(f"_state/{name}", manifest)
        for target, text in self._state_files.items():
            moves.append((staged := self.new_folder(), target))
            self.warehouse.files.write(staged, text)

        self._keep_private(moves)
        root = self.warehouse.root
        assert self._witness
        journal.commit(
            root,
            [(source.removeprefix(f"{root}/"), target) for source, target in moves],
            deletes,
            self._witness.removeprefix(f"{root}/"),
            self.warehouse.confirm_lock,
            {
                target: zlib.crc32(text)
                for target, text in self._state_files.items()
                if target.endswith(("/ledger.json", "/manifest.json"))
            },
        )
        self.warehouse.manifest = self.manifest


def _places(manifest: Manifest) -> dict[str, str]:
    """Each file's path in the warehouse, by its name. No two files share one."""
    return {
        name: f"{place(folder, partition)}/{name}"
        for folder, partitions in manifest.files.items()
        for partition, sizes in partitions.items()
        for name in sizes
    }
