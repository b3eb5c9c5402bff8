"""How a stored table is declared. Storage, `show`, exports, DDL and the docs follow from this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

WHOLE = "all"
"""The only partition of a table that is not stored by day. The others are named by ISO date."""

# Spelled as Spark SQL and Hive spell them.
Type = Literal["string", "int", "bigint", "double", "boolean", "date", "timestamp", "array<string>"]

POLARS_TYPES: dict[Type, pl.DataType] = {
    "string": pl.String(),
    "int": pl.Int32(),
    "bigint": pl.Int64(),
    "double": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us", "UTC"),
    "array<string>": pl.List(pl.String()),
}


def place(folder: str, partition: str) -> str:
    return folder if partition == WHOLE else f"{folder}/day={partition}"


class DataFile(NamedTuple):
    """One of a table's Parquet files, stored or staged."""

    path: str
    partition: str
    size: int


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    description: str


@dataclass(frozen=True)
class Table:
    """A folder of Parquet files. A daily table has one `day=YYYY-MM-DD` folder a day."""

    name: str
    folder: str
    description: str
    columns: tuple[Column, ...]
    daily: bool = True

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    def place(self, partition: str) -> str:
        """A partition's folder, from the warehouse's root."""
        return place(self.folder, partition)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def spark_schema(self) -> str:
        return ", ".join(f"`{column.name}` {column.type}" for column in self.columns)

    @property
    def nulls(self) -> str:
        """A select list of NULLs that have the columns' names and types."""
        return ", ".join(f"CAST(NULL AS {c.type}) AS `{c.name}`" for c in self.columns)

    def conform(self, sql: str, names: Sequence[str] = ()) -> str:
        """A query for this table's columns, or for `names`, from a query that has them."""
        casts = {c.name: f"CAST(`{c.name}` AS {c.type}) AS `{c.name}`" for c in self.columns}
        cells = [casts.get(name, name) for name in names or casts]
        return f"SELECT {', '.join(cells)} FROM ({sql}\n) AS result"

    @property
    def polars_schema(self) -> pl.Schema:
        return pl.Schema({column.name: POLARS_TYPES[column.type] for column in self.columns})
