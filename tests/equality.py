"""Reads a warehouse the way a user would, with DuckDB, so that two can be compared."""

from functools import cache
from pathlib import Path

import duckdb


@cache
def database():
    """To start one takes longer than most queries. Each cursor has its own views."""
    return duckdb.connect(config={"enable_external_file_cache": False})


def query(root, sql):
    """Every table of the warehouse is there under its name."""
    connection = database().cursor()
    connection.execute("SET TimeZone = 'UTC'")
    for name, folder in folders(root).items():
        if name in sql:
            files = connection.read_parquet(parquet_files(folder), hive_partitioning=True)
            connection.register(name, files)
    return connection.execute(sql).fetchall()


def parquet_files(folder):
    return [str(path).replace("[", "[[]") for path in folder.rglob("*.parquet")]


def folders(root):
    root = Path(root)
    own = [root / name for name in ("events", "rejects", "page_views", "sessions", "bot_visitors")]
    return {path.name: path for path in [*own, *root.glob("reports/*")] if path.exists()}


def tables(root):
    """Each table's rows, in order, without the columns that say which file a line came from."""
    left_out = {"events": ("source",), "rejects": ("source", "file")}
    return {
        name: query(
            root,
            f"SELECT COLUMNS(lambda c: c NOT IN {('', *left_out.get(name, ('',)))})::VARCHAR FROM {name} ORDER BY ALL",
        )
        for name in folders(root)
    }
