"""Writes a query's stream of Arrow batches as Parquet files, on several threads."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice, pairwise
from threading import Lock
from typing import Any

import pyarrow.compute as pc
import pyarrow.parquet as pq

BATCHES_FOR_ONE_FILE = 3


def write_batches(reader: Any, folder: str, by: Sequence[str], threads: int) -> int:
    """Returns how many rows there were. Each thread has its own file in each partition."""
    first = list(islice(reader, BATCHES_FOR_ONE_FILE))
    batches, lock = chain(first, reader), Lock()

    def take() -> Any:
        with lock:
            return next(batches, None)

    def write(number: int) -> int:
        rows, writers = 0, {}
        with ExitStack() as files:
            for batch in iter(take, None):
                rows += batch.num_rows
                for place, part in _partitions(batch, folder, by):
                    if place not in writers:
                        writers[place] = files.enter_context(_open(place, number, part.schema))
                    writers[place].write_batch(part)
        return rows

    count = threads if len(first) == BATCHES_FOR_ONE_FILE else 1
    with ThreadPoolExecutor(count) as pool:
        return sum(pool.map(write, range(count)))


def _partitions(batch: Any, folder: str, by: Sequence[str]) -> Iterator[tuple[str, Any]]:
    if not by:
        yield folder, batch
        return
    if len(pc.unique(batch[by[0]])) > 1:
        batch = batch.sort_by(by[0])
    runs, rest = pc.run_end_encode(batch[by[0]]), batch.drop_columns(by[0])
    bounds = pairwise([0, *runs.run_ends.to_pylist()])
    for value, (start, end) in zip(runs.values.to_pylist(), bounds, strict=True):
        yield from _partitions(rest[start:end], f"{folder}/{by[0]}={str(value).lower()}", by[1:])


def _open(folder: str, number: int, schema: Any) -> Any:
    os.makedirs(folder, exist_ok=True)
    path = f"{folder}/part-{number}.parquet"
    return pq.ParquetWriter(path, schema, write_statistics=False, store_schema=False)
