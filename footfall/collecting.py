"""Brings a Spark result to the driver, a partition at a time."""

from collections.abc import Iterator

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema


def collect(rows: DataFrame) -> Iterator[pl.DataFrame]:
    """At least one batch. They travel as Arrow, so that no value passes through Python."""

    def serialise(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            content = pl.DataFrame(batch).write_ipc_stream(None).getvalue()
            yield pa.record_batch({"batch": pa.array([content], pa.binary())})

    names = [
        name if name not in rows.columns[:n] else f"{name}_{n}"
        for n, name in enumerate(rows.columns)
    ]
    rows = rows.toDF(*(f"c{n}" for n in range(len(names))))
    is_empty = True
    for row in rows.mapInArrow(serialise, "batch binary").toLocalIterator():
        is_empty = False
        yield pl.read_ipc_stream(bytes(row.batch)).rename(
            dict(zip(rows.columns, names, strict=True))
        )
    if is_empty:
        yield pl.DataFrame(to_arrow_schema(rows.schema).empty_table().rename_columns(names))
