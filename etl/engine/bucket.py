"""The embedded engine for a warehouse in a bucket. DuckDB works on local copies of its files."""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock

from etl.engine.embedded import EmbeddedEngine
from etl.storage.locations import filesystem
from etl.tables import DataFile, Table, place

TRANSFERS_AT_ONCE = 8


class BucketEngine(EmbeddedEngine):
    def __init__(self) -> None:
        """The copies share DuckDB's spill folder, which is private and goes with the engine."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "footfall")
        cache.mkdir(0o700, parents=True, exist_ok=True)
        super().__init__(str(cache))
        self._copies: dict[DataFile, DataFile] = {}
        self._fetching = Lock()

    def _new_folder(self) -> str:
        assert self._database  # Opening it makes the spill folder.
        return f"{self._spill}/{self._new_name('files')}"

    def read(self, table: Table, files: Sequence[DataFile]) -> str:
        """A stored file never changes, so it is fetched once."""
        with self._fetching, ThreadPoolExecutor(TRANSFERS_AT_ONCE) as threads:
            wanted = {file: self._new_folder() for file in files if file not in self._copies}
            self._copies |= zip(wanted, threads.map(_fetch, wanted, wanted.values()), strict=True)
        return super().read(table, [self._copies[file] for file in files])

    def write(self, sql: str, folder: str, partition_by: Sequence[str] = ()) -> int:
        local = Path(self._new_folder())
        rows = super().write(sql, str(local), partition_by)
        for file in local.rglob("*.parquet"):
            filesystem(folder).write(f"{folder}/{file.relative_to(local)}", file.read_bytes())
        shutil.rmtree(local, ignore_errors=True)
        return rows

    def close(self) -> None:
        self._copies.clear()
        super().close()


def _fetch(file: DataFile, folder: str) -> DataFile:
    copy = Path(place(folder, file.partition), "part.parquet")
    copy.parent.mkdir(parents=True)
    with filesystem(file.path).open(file.path) as stored, copy.open("wb") as local:
        shutil.copyfileobj(stored, local)
    return file._replace(path=str(copy))
