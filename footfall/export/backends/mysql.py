"""MySQL and MariaDB, through PyMySQL."""

from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import DDLCompiler
from sqlalchemy.types import TypeEngine, UserDefinedType

from etl.tables import Type
from footfall.export.backends.base import LOCK_SECONDS, UTC_TEXT, Backend

# Far below `max_allowed_packet`, which leaves room for one more row with a very long path.
STATEMENT_BYTES = 500_000
INDEXED_CHARACTERS = 32
NEEDS_PRIMARY_KEY = """
    SHOW VARIABLES WHERE variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key')
"""


class MySQL(Backend):
    driver = "mysql+pymysql"
    extra = "mysql"
    contents = """
        SELECT table_name, '' FROM information_schema.tables WHERE table_schema = database()
        UNION ALL
        SELECT table_name, index_name FROM information_schema.statistics
        WHERE table_schema = database()
    """

    def connect_options(self, url: sa.URL) -> dict[str, Any]:
        options: dict[str, Any] = {
            "charset": "utf8mb4",
            # A lax server would cut values short, or fall back to tables with no transactions.
            "init_command": "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', "
            f"lock_wait_timeout = {LOCK_SECONDS}",
        }
        if url.password:  # PyMySQL would send it as Latin-1.
            options["password"] = url.password.encode()
        return super().connect_options(url) | options

    def column_type(self, kind: Type) -> TypeEngine[Any]:
        # TEXT ends at 64 KiB. This length makes the server choose MEDIUMTEXT.
        return sa.Text(2**21) if kind == "string" else super().column_type(kind)

    def create(self, connection: sa.Connection, table: sa.Table, index: str, on: list[str]) -> None:
        """DDL commits at once here, so the index has to be part of CREATE TABLE."""
        # The usual collations make one value of /A and /a, of "/a" and "/a ", and of all emoji.
        is_mariadb = getattr(connection.dialect, "is_mariadb", False)
        collation = "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"
        table.dialect_kwargs.update(
            mysql_engine="InnoDB", mysql_charset="utf8mb4", mysql_collate=collation
        )
        table.append_constraint(_Key(*on, name=index))
        if any(value == "ON" for _, value in connection.exec_driver_sql(NEEDS_PRIMARY_KEY)):
            table.append_column(sa.Column("footfall_row", _RowNumber()))
        table.create(connection)

    def lock(self, connection: sa.Connection) -> None:
        name = "concat('footfall_', crc32(database()))"
        if not connection.exec_driver_sql(f"SELECT get_lock({name}, {LOCK_SECONDS})").scalar():
            raise TimeoutError("another export is still writing to it")

    def load(self, connection: sa.Connection, into: str, rows: pl.DataFrame) -> None:
        """Polars spells the values, several times faster than the driver escapes them."""
        values = [_literal(pl.col(name), kind) for name, kind in rows.schema.items()]
        row = pl.concat_str([value.fill_null("NULL") for value in values], separator=",")
        statement = pl.col("row").str.len_bytes().cast(pl.Int64).cum_sum() // STATEMENT_BYTES
        for some in rows.select(row=row).with_columns(n=statement).partition_by("n"):
            tuples = some["row"].str.join("),(").item()
            connection.exec_driver_sql(f"INSERT INTO {into} VALUES ({tuples})")


def _literal(value: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind == pl.String:  # Log text is anyone's to write. As hex it cannot end its quotes.
        return pl.format("x'{}'", value.str.encode("hex"))
    if kind == pl.Datetime:
        return value.dt.to_string(f"'{UTC_TEXT}'")
    if kind == pl.Date:
        return pl.format("'{}'", value.cast(pl.String))
    return value.cast(pl.String)


class _RowNumber(UserDefinedType[int]):
    """A primary key that `SELECT *` leaves out. A report's own keys may be NULL, or too long."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "BIGINT AUTO_INCREMENT PRIMARY KEY /*!80023 INVISIBLE */ /*M! INVISIBLE */"


class _Key(sa.schema.ColumnCollectionConstraint):
    """An index inside CREATE TABLE, which SQLAlchemy has no construct for."""


@compiles(_Key)
def _spell_key(key: _Key, compiler: DDLCompiler, **_: Any) -> str:
    columns = [
        compiler.preparer.quote(column.name)
        + (f"({INDEXED_CHARACTERS})" if isinstance(column.type, sa.Text) else "")
        for column in key.columns
    ]
    return f"KEY {key.name} ({', '.join(columns)})"
