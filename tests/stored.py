"""Writes tables straight into a warehouse, for tests of what reads them."""

import json
import shutil
import uuid
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import polars as pl

from aggregates.core.catalog import tables_with
from aggregates.core.periods import RETURNS
from etl.storage.manifest import Built
from etl.storage.warehouse import FORMAT_VERSION, Warehouse
from etl.tables import WHOLE, Table

TABLES = {table.name: table for table in [*tables_with({}), RETURNS]}


def store(root: Path, tables: dict[str, list[dict] | pl.DataFrame]) -> Warehouse:
    """Make or update a warehouse. Rows replace the days that they fall on, and no others.

    Columns left out are NULL. A date may be given as ISO text.
    """
    warehouse = _opened(root)
    commit = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"
    numbers = count()
    for name, rows in tables.items():
        table = TABLES[name]
        warehouse.manifest.tables.setdefault(name, Built())
        listed = warehouse.manifest.files.setdefault(table.folder, {})
        for partition, frame in _partitions(table, rows).items():
            folder = root / table.place(partition)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            frame.write_parquet(file := folder / f"part-{commit}-{next(numbers)}.parquet")
            listed[partition] = {file.name: file.stat().st_size}
    return save(warehouse)


def remove(root: Path, name: str, partition: str) -> Warehouse:
    """Take a partition out, as a run does when a day has become empty."""
    warehouse = _opened(root)
    shutil.rmtree(root / TABLES[name].place(partition))
    del warehouse.manifest.files[TABLES[name].folder][partition]
    return save(warehouse)


def save(warehouse: Warehouse) -> Warehouse:
    """Store the manifest, which a test may have edited, and open the warehouse afresh."""
    warehouse.manifest.revision += 1
    Path(warehouse.path("_state/manifest.json")).write_text(warehouse.manifest.model_dump_json())
    return Warehouse.open(warehouse.root)


def _opened(root: Path) -> Warehouse:
    (root / "_state").mkdir(parents=True, exist_ok=True)
    (root / "_state/format.json").write_text(json.dumps({"format_version": FORMAT_VERSION}))
    return Warehouse.open(str(root))


def _partitions(table: Table, rows: list[dict] | pl.DataFrame) -> dict[str, pl.DataFrame]:
    given = pl.DataFrame(rows, infer_schema_length=None)
    if given.is_empty():
        return {}
    assert set(given.columns) <= set(table.names), set(given.columns) - set(table.names)
    frame = given.with_columns(
        *(pl.lit(None).alias(name) for name in table.names if name not in given.columns),
        *(
            pl.col(column.name).str.to_date()
            for column in table.columns
            if column.type == "date" and given.schema.get(column.name) == pl.String
        ),
    )
    frame = frame.select(table.names).cast(table.polars_schema)
    if not table.daily:
        return {WHOLE: frame}
    days = frame.partition_by("day", as_dict=True, include_key=False)
    return {day.isoformat(): part for (day,), part in days.items()}
