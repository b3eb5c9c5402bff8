"""How tasks read and write a table's files, on any file system."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from etl.files import is_local
from etl.storage.locations import filesystem, read_bytes
from etl.tables import DataFile, place

MOST_HELD_BYTES = 32 << 20
"""A file is encoded in memory and then stored whole, so this also bounds a file's size."""
# They seldom repeat, or in runs that compress as well without a dictionary.
PLAIN = ("bytes", "content_key", "time", "hour", "hour_start", "utc_offset", "source")


def read_batches(
    file: DataFile, columns: Sequence[str] | None = None, rows: int = 60_000
) -> Iterator[pl.DataFrame]:
    """A daily table's files do not hold `day`."""
    with filesystem(file.path).open(file.path) as stream:
        for batch in pq.ParquetFile(stream).iter_batches(rows, columns=columns, use_threads=False):
            yield pl.DataFrame(batch)


def scan_file(file: DataFile) -> pl.LazyFrame:
    """For a few columns or a few rows of it."""
    source = file.path if is_local(file.path) else read_bytes(file.path)
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


def row_count(path: str) -> int:
    with filesystem(path).open(path) as stream:
        return int(pq.read_metadata(stream).num_rows)


class _File:
    def __init__(self, schema: Any) -> None:
        self.sink = pa.BufferOutputStream()
        self.writer = pq.ParquetWriter(
            self.sink,
            schema,
            compression="zstd",
            use_dictionary=[name for name in schema.names if name not in PLAIN],
            write_statistics=["time", "kind", "bot"],
            write_batch_size=65_536,
            store_schema=False,
        )

    def store(self, folder: str, partition: str) -> DataFile:
        self.writer.close()
        content = self.sink.getvalue().to_pybytes()
        path = f"{place(folder, partition)}/part-{uuid.uuid4().hex}.parquet"
        filesystem(path).write(path, content)
        return DataFile(path, partition, len(content))


def write_files(folder: str, frames: Iterable[tuple[str, pl.DataFrame]]) -> list[DataFile]:
    """Store each frame in its partition. Names are new, so a second attempt overwrites nothing."""
    written = []
    files: dict[str, _File] = {}
    for partition, frame in frames:
        if frame.is_empty():
            continue
        rows = frame.to_arrow(compat_level=pl.CompatLevel.newest())
        if partition not in files:
            files[partition] = _File(rows.schema)
        files[partition].writer.write_table(rows)
        if sum(file.sink.tell() for file in files.values()) > MOST_HELD_BYTES:
            largest = max(files, key=lambda name: files[name].sink.tell())
            written.append(files.pop(largest).store(folder, largest))
    return written + [file.store(folder, partition) for partition, file in files.items()]
