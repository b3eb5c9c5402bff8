"""Answers questions from a warehouse: stored reports, exact totals, and SQL."""

import re
from collections.abc import Iterator
from datetime import date

import polars as pl
from pyspark.sql import DataFrame

from aggregates.core.catalog import EVERYTHING, REPORTS, SESSIONS
from aggregates.core.report import Report
from aggregates.core.staleness import stale_days
from etl.errors import UsageError
from etl.events import EVENTS, REJECTS
from etl.progress import console
from etl.rules import suggest
from etl.storage.warehouse import Warehouse
from etl.tables import WHOLE

TABLES = [EVENTS, REJECTS, SESSIONS.table, *(each.table for each in REPORTS.values())]
IN_ORDER_OF = ("day", "period", "start", "hour_start", "hour", "goal", "dimension")
PERIOD_LENGTHS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}


def find_report(name: str) -> Report:
    if each := EVERYTHING.get(name.lower().replace("-", "_")):
        return each
    hint = suggest(name, list(EVERYTHING)) or "."
    raise UsageError(f"There is no report '{name}'{hint} The reports are {', '.join(EVERYTHING)}.")


def read_day(text: str | None, option: str, default: date) -> date:
    if text is None:
        return default
    parts = re.fullmatch(r"([0-9]{4})[-/.]?([0-9]{1,2})[-/.]?([0-9]{1,2})", text.strip())
    try:
        if parts and len(text.strip()) >= 8:
            return date(*map(int, parts.groups()))
    except ValueError:
        pass
    raise UsageError(f"{option} takes a date such as 2026-03-10, and '{text}' is not one.")


def _in_order(rows: pl.DataFrame, each: Report) -> pl.DataFrame:
    """By time, then largest first."""
    first = [name for name in IN_ORDER_OF if name in rows.columns]
    rest = [
        column.name
        for column in each.by
        if column.name in rows.columns and column.name not in first
    ]
    keys = [
        pl.col(n).cast(pl.Enum(list(PERIOD_LENGTHS))) if n == "period" else pl.col(n) for n in first
    ]
    descending = [False] * len(first) + [True] + [False] * len(rest)
    return rows.sort(*keys, each.measures[0].name, *rest, descending=descending, nulls_last=True)


def stored(warehouse: Warehouse, each: Report, first: date, last: date) -> Iterator[pl.DataFrame]:
    """The stored rows for a range of days. A period is in it if any of its days is."""
    if each.name not in warehouse.manifest.tables:
        raise UsageError(f"{each.name} has not been aggregated yet. `footfall run` does that.")
    if stale_days(each, warehouse.manifest):
        console.print(f"{each.name} is behind the events. `footfall run` brings it up to date.")
    if not each.table.daily:
        length = pl.col("period").replace_strict(PERIOD_LENGTHS, return_dtype=pl.String)
        overlaps = (pl.col("start") <= last) & (pl.col("start").dt.offset_by(length) > first)
        yield _in_order(warehouse.scan(each.table).filter(overlaps).collect(), each)
        return
    days, size = [], 0
    for day in warehouse.versions(each.table):
        if first <= date.fromisoformat(day) <= last:
            days.append(day)
            size += sum(file.size for file in warehouse.data_files(each.table, day))
            if size > 8 << 20:
                yield _in_order(warehouse.scan(each.table, days).collect(), each)
                days, size = [], 0
    yield _in_order(warehouse.scan(each.table, days).collect(), each)


def totals(warehouse: Warehouse, each: Report, first: date, last: date) -> Iterator[pl.DataFrame]:
    from aggregates.core.refresh import total

    if each is SESSIONS:
        raise UsageError("Sessions are single rows. `footfall show pv --total` adds them up.")
    days = [day for day in warehouse.manifest.days if first <= day <= last]
    if days:
        yield _in_order(pl.concat(_batches(total(warehouse, each, days))), each)
    else:
        yield each.table.polars_schema.to_frame().drop(
            "day", "period", "start", "hour_start", strict=False
        )


def sql(warehouse: Warehouse, query: str) -> Iterator[pl.DataFrame]:
    from pyspark.errors import AnalysisException

    from etl import spark
    from etl.storage.frames import read_table

    manifest = warehouse.manifest
    words = set(re.findall(r"\w+", query.lower()))
    if not re.match(
        r"(?is)(\s|--[^\n]*|/\*.*?\*/|\()*(select|with|from|values|table|show|desc|explain)", query
    ):
        raise UsageError("`footfall sql` takes a query, such as SELECT, and changes nothing.")
    spark.expect(events=manifest.events)
    spark.tune(manifest.events)
    for table in TABLES:
        # Listing a table's files takes time, so only those that the query names are opened.
        if table.name in words or "tables" in words:
            partitions = {
                EVENTS: [str(day) for day, state in manifest.days.items() if state.events],
                REJECTS: [WHOLE] * bool(manifest.rejects),
            }.get(table, warehouse.versions(table))
            read_table(warehouse, table, partitions).createOrReplaceTempView(table.name)
    try:
        rows = spark.session().sql(query)
    except AnalysisException as error:
        cause = re.split(r";\n|\n\nJVM|\n== SQL", str(error).strip())[0]
        tables = f"\nThe tables are {', '.join(t.name for t in TABLES)}." * ("TABLE_OR" in cause)
        raise UsageError(f"The query is not valid: {cause}{tables}") from error
    yield from _batches(rows)


def _batches(rows: DataFrame) -> Iterator[pl.DataFrame]:
    """Spark's result, a partition at a time, as Arrow so that no value passes through Python."""
    import pyarrow as pa
    from pyspark.sql.pandas.types import to_arrow_schema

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
