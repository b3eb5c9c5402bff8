"""Table definitions for a warehouse, for the SQL engines that use a Hive metastore."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from aggregates.core.catalog import tables_with
from etl.errors import UsageError
from etl.files import as_url
from etl.rules import OwnReport
from etl.tables import Column, Table

# A table with no rows holds one empty file in place of days, at which MSCK would stop.
ALLOW_EMPTY_TABLES = "SET hive.msck.path.validation=skip;"
TRINO_TYPES = {"string": "varchar", "array<string>": "array(varchar)"}


def definitions(
    root: str, database: str | None, own: Mapping[str, OwnReport], dialect: str = "spark"
) -> str:
    if database and not re.fullmatch(r"\w+", database, re.ASCII):
        raise UsageError("A Hive database's name has only letters, digits and underscores.")
    tables = [
        "\n".join(DIALECTS[dialect](table, f"{as_url(root)}/{table.folder}", database))
        for table in tables_with(own)
    ]
    return "\n\n".join([ALLOW_EMPTY_TABLES] * (dialect == "hive3") + tables)


def _in_files(table: Table) -> list[Column]:
    return [column for column in table.columns if not (table.daily and column.name == "day")]


def _listed(items: Iterable[str]) -> str:
    return ",\n".join(f"  {item}" for item in items)


def _hive_text(text: str) -> str:
    # Hive's command line ends a statement at a semicolon, even one inside a string.
    return "'" + re.sub(r"(['\\])", r"\\\1", text).replace(";", "\\073") + "'"


def _hive_name(database: str | None, name: str) -> str:
    return f"`{database}`.`{name}`" if database else f"`{name}`"


def _hive_column(column: Column) -> str:
    return f"`{column.name}` {column.type.upper()} COMMENT {_hive_text(column.description)}"


def _for_spark(table: Table, location: str, database: str | None) -> Iterator[str]:
    name = _hive_name(database, table.name)
    yield f"CREATE EXTERNAL TABLE IF NOT EXISTS {name} ("
    yield _listed(map(_hive_column, _in_files(table)))
    yield f")\nCOMMENT {_hive_text(table.description)}"
    if table.daily:
        yield f"PARTITIONED BY ({_hive_column(table['day'])})"
    yield f"STORED AS PARQUET\nLOCATION {_hive_text(location)};"
    if table.daily:
        yield f"MSCK REPAIR TABLE {name};"


def _for_hive3(table: Table, location: str, database: str | None) -> Iterator[str]:
    """Before 4.0, Hive takes Parquet's 64-bit timestamps for numbers. A view converts them."""
    instants = [column for column in table.columns if column.type == "timestamp"]
    if not instants:
        yield from _for_spark(table, location, database)
        return
    columns = [
        Column(each.name, "bigint", "Microseconds since 1970, UTC.") if each in instants else each
        for each in table.columns
    ]
    stored = replace(table, name=f"{table.name}__stored", columns=tuple(columns))
    yield from _for_spark(stored, location, database)

    def value(column: Column) -> str:
        seconds = f"CAST(`{column.name}` AS DECIMAL(19, 0)) * 0.000001BD"
        return f"CAST({seconds} AS TIMESTAMP)" if column in instants else f"`{column.name}`"

    yield f"CREATE VIEW IF NOT EXISTS {_hive_name(database, table.name)} ("
    yield _listed(f"`{each.name}` COMMENT {_hive_text(each.description)}" for each in table.columns)
    yield f")\nCOMMENT {_hive_text(table.description)}\nAS SELECT"
    yield _listed(map(value, table.columns))
    yield f"FROM {_hive_name(database, stored.name)};"


def _trino_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _for_trino(table: Table, location: str, database: str | None) -> Iterator[str]:
    """For a catalog of the Hive connector, which wants the partition's column last."""
    schema, partitioned_by = database or "default", ["day"] * table.daily
    yield f'CREATE TABLE IF NOT EXISTS "{schema}"."{table.name}" ('
    yield _listed(
        f'"{each.name}" {TRINO_TYPES.get(each.type, each.type)} '
        f"COMMENT {_trino_text(each.description)}"
        for each in [*_in_files(table), *(table[name] for name in partitioned_by)]
    )
    yield f")\nCOMMENT {_trino_text(table.description)}\nWITH ("
    properties = ["format = 'PARQUET'", f"external_location = {_trino_text(location)}"]
    yield _listed(properties + [f"partitioned_by = ARRAY['{name}']" for name in partitioned_by])
    yield ");"
    if table.daily:
        yield f"CALL system.sync_partition_metadata('{schema}', '{table.name}', 'FULL');"


DIALECTS: dict[str, Callable[[Table, str, str | None], Iterator[str]]] = {
    "spark": _for_spark,
    "hive3": _for_hive3,
    "trino": _for_trino,
}
