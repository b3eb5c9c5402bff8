"""Writes the reports as CSV files that are safe to open in a spreadsheet."""

import os
from pathlib import Path

import polars as pl

from aggregates.core.catalog import reports_with
from etl.errors import Failure, UsageError
from etl.storage.warehouse import Warehouse
from etl.tables import Table

# Without it Excel reads the file in the system's code page, and Chinese is garbled.
BYTE_ORDER_MARK = "\ufeff"
# Spreadsheets skip leading space, and East Asian ones also take the full-width signs.
FORMULA = r"^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
# Importers that also split at semicolons or tabs would otherwise start a new cell mid-text.
NEEDS_QUOTES = r'^$|[",;\t\r\n]'


def export(warehouse: Warehouse, folder: Path) -> list[Path]:
    """Write one NAME.csv a report, in order of day."""
    if os.path.isfile(folder):
        raise UsageError(f"{folder} is a file. CSV export needs a folder.")
    reports = reports_with(warehouse.manifest.reports)
    tables = {folder / f"{name}.csv": report.table for name, report in reports.items()}
    try:
        if foreign := [path.name for path, table in tables.items() if _is_foreign(path, table)]:
            raise Failure(
                f"{folder} holds files that do not look like Footfall's own export: "
                f"{', '.join(foreign)}. Nothing was written. Move them, or choose another folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        for path, table in tables.items():
            _write(warehouse, table, path)
    except OSError as error:
        raise Failure(f"Cannot write CSV files in {folder}: {error.strerror}.") from error
    return list(tables)


def csv_text(frame: pl.DataFrame, header: bool = True) -> str:
    """CSV in which text that would be a formula starts with an apostrophe."""
    names = _lines(pl.DataFrame({name: [name] for name in frame.columns})) if header else ""
    return names + _lines(frame)


def _lines(frame: pl.DataFrame) -> str:
    joined = frame.with_columns(pl.selectors.list().cast(pl.List(pl.String)).list.join(","))
    texts = [name for name, kind in joined.schema.items() if kind == pl.String]
    cells = joined.with_columns(_cell(pl.nth(joined.columns.index(name))) for name in texts)
    return cells.write_csv(
        include_header=False, quote_style="never", datetime_format="%Y-%m-%dT%H:%M:%S%.fZ"
    )


def _cell(text: pl.Expr) -> pl.Expr:
    inert = text.str.replace(FORMULA, "'$0")
    quoted = pl.format('"{}"', inert.str.replace_all('"', '""', literal=True))
    return pl.when(text.str.contains(NEEDS_QUOTES)).then(quoted).otherwise(inert).name.keep()


def _opening(table: Table) -> bytes:
    return (BYTE_ORDER_MARK + csv_text(pl.DataFrame(schema=table.polars_schema))).encode()


def _is_foreign(path: Path, table: Table) -> bool:
    if not path.is_file():
        return os.path.lexists(path)
    opening = _opening(table)
    with path.open("rb") as file:
        return file.read(len(opening)) != opening


def _write(warehouse: Warehouse, table: Table, path: Path) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(_opening(table))
            for frame in warehouse.batches(table, warehouse.versions(table)):
                file.write(csv_text(frame, header=False).encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
