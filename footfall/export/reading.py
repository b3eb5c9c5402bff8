"""Reads report rows in batches that are small enough to hold and large enough to send."""

from collections.abc import Iterable, Iterator

import polars as pl

from etl.errors import Failure
from etl.storage.warehouse import Warehouse
from etl.tables import Table

BATCH_ROWS = 50_000


def batches(
    warehouse: Warehouse, table: Table, partitions: Iterable[str]
) -> Iterator[pl.DataFrame]:
    """Small days travel together, as most reports have only a few rows a day."""
    held: list[pl.DataFrame] = []
    rows = 0
    for partition in partitions:
        for frame in _partition(warehouse, table, partition):
            held.append(frame)
            rows += frame.height
            if rows >= BATCH_ROWS:
                yield pl.concat(held, rechunk=True)
                held, rows = [], 0
    if rows:
        yield pl.concat(held, rechunk=True)


def _partition(warehouse: Warehouse, table: Table, partition: str) -> Iterator[pl.DataFrame]:
    folder = warehouse.folder(table, partition)
    try:
        yield from warehouse.batches(table, partition, BATCH_ROWS)
    except FileNotFoundError as error:
        raise Failure(
            f"The files of {folder} are missing. If a run has just replaced them, export again. "
            "Otherwise `footfall rebuild` makes them again."
        ) from error
    except (OSError, ValueError) as error:
        raise Failure(f"Cannot read {folder}: {error}") from error
