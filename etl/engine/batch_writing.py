"""Writes a query's stream of Arrow batches as Parquet files, on several threads."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice
from threading import Lock
from typing import Any

import pyarrow.compute as pc
import pyarrow.parquet as pq

BATCHES_FOR_ONE_FILE = 3


def write_batches(reader: Any, folder: str, by_day: bool, threads: int) -> int:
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
                for place, part in _by_day(batch, folder) if by_day else [(folder, batch)]:
                    if place not in writers:
                        writers[place] = files.enter_context(_open(place, number, part.schema))
                    writers[place].write_batch(part)
        return rows

    count = threads if len(first) == BATCHES_FOR_ONE_FILE else 1
    with ThreadPoolExecutor(count) as pool:
        return sum(pool.map(write, range(count)))


def _by_day(batch: Any, folder: str) -> Iterator[tuple[str, Any]]:
    days, rest = pc.unique(batch["day"]), batch.drop_columns("day")
    for day in days:
        part = rest if len(days) == 1 else rest.filter(pc.equal(batch["day"], day))
        yield f"{folder}/day={day.as_py()}", part


def _open(folder: str, number: int, schema: Any) -> Any:
    os.makedirs(folder, exist_ok=True)
    path = f"{folder}/part-{number}.parquet"
    return pq.ParquetWriter(path, schema, write_statistics=False, store_schema=False)
