"""`footfall sql`: one Spark SQL query over the warehouse's tables."""

import re
from collections.abc import Iterator

import polars as pl
from pyspark.errors import AnalysisException

from aggregates.core.catalog import TABLES
from etl import spark
from etl.errors import UsageError
from etl.events import EVENTS, REJECTS
from etl.storage.frames import read_table
from etl.storage.warehouse import Warehouse
from etl.tables import WHOLE
from footfall.collecting import collect

QUERY = r"(?is)(\s|--[^\n]*|/\*.*?\*/|\()*(select|with|from|values|table|show|desc|explain)"


def sql(warehouse: Warehouse, query: str) -> Iterator[pl.DataFrame]:
    if not re.match(QUERY, query):
        raise UsageError("`footfall sql` takes a query, such as SELECT, and changes nothing.")
    manifest = warehouse.manifest
    words = set(re.findall(r"\w+", query.lower()))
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
    yield from collect(rows)
