"""Brings a SQL database up to date with the warehouse's reports, sending only what has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from aggregates.core.catalog import reports_with
from etl.errors import Failure, UsageError
from etl.storage.warehouse import Warehouse
from etl.tables import Table
from footfall.export import bookkeeping
from footfall.export.address import backend_of, describe, is_database_url, parse, without_secrets
from footfall.export.target import Refusal, Target

__all__ = ["Exported", "check", "export", "is_database_url"]

DEFAULT_FILE = "footfall.db"
# Few enough commits that a year is quick, and enough that a failure does not lose the whole year.
DAYS_A_TRANSACTION = 32


@dataclass(frozen=True)
class Exported:
    target: str
    """The database, with no password."""
    partitions: int
    """How many were sent or deleted, over all reports."""
    rows: int


def check(url: str) -> None:
    """Raises UsageError for a URL that could never work. A server may be down, so none is tried."""
    address = parse(url)
    with _usage_errors(address):
        address.set(drivername=backend_of(address).driver).get_dialect().import_dbapi()


def export(warehouse: Warehouse, url: str | None) -> Exported:
    """Export to the URL, or with None to the SQLite file in the warehouse."""
    address = _default_address(warehouse) if url is None else parse(url)
    tables = [report.table for report in reports_with(warehouse.manifest.reports).values()]
    rows = 0
    with _connected(address) as target:
        with target.transaction():
            _prepare(target, warehouse, tables)
            sent = bookkeeping.sent_versions(target)
            for name in sent.keys() - {table.name for table in tables}:  # A report that is gone.
                target.drop(name)
                bookkeeping.forget(target, name)
            stale = {table: _stale(target, warehouse, table, sent[table.name]) for table in tables}
        # A day changes in all reports at once, so that they agree with each other.
        due = sorted(set().union(*stale.values()))
        for start in range(0, len(due), DAYS_A_TRANSACTION):
            with target.transaction():
                for table in tables:
                    if partitions := stale[table] & set(due[start : start + DAYS_A_TRANSACTION]):
                        rows += _replace(target, warehouse, table, sorted(partitions))
    return Exported(describe(address), sum(map(len, stale.values())), rows)


def _prepare(target: Target, warehouse: Warehouse, tables: list[Table]) -> None:
    target.survey([bookkeeping.SOURCE, bookkeeping.SENT, *tables])
    target.provide(bookkeeping.SOURCE)
    bookkeeping.claim(target, warehouse)
    for table in (bookkeeping.SENT, *tables):
        target.provide(table)


def _stale(target: Target, warehouse: Warehouse, table: Table, sent: dict[str, str]) -> set[str]:
    """The partitions that are new, changed or gone."""
    is_empty = target.is_empty(table)
    if sent and is_empty:  # The table was dropped, emptied or made again.
        bookkeeping.forget(target, table.name)
        sent = {}
    elif not sent and not is_empty:  # The record was lost, so it cannot say which days are gone.
        sent = dict.fromkeys(target.partitions(table), "")
    return {partition for partition, _ in warehouse.versions(table).items() ^ sent.items()}


def _replace(target: Target, warehouse: Warehouse, table: Table, partitions: list[str]) -> int:
    if table.daily:
        target.delete(table, day=[date.fromisoformat(day) for day in partitions])
    else:
        target.delete(table)
    versions = warehouse.versions(table)
    rows = 0
    for batch in warehouse.batches(table, partitions):
        target.add(table, batch)
        rows += batch.height
    bookkeeping.record(target, table, partitions, versions)
    return rows


def _default_address(warehouse: Warehouse) -> sa.URL:
    if not warehouse.is_local:
        raise UsageError(
            f"SQLite needs a local file, and the warehouse is at {warehouse.root}. "
            "Name a database with the `database` setting."
        )
    return sa.URL.create("sqlite", database=warehouse.path(DEFAULT_FILE))


@contextmanager
def _usage_errors(address: sa.URL) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        advice = f'Install the driver with `pip install ".[{backend_of(address).extra}]"`.'
        raise UsageError(f"{_explain(error, address)} {advice}") from None
    except (TypeError, ValueError, sa.exc.ArgumentError, sa.exc.ProgrammingError) as error:
        raise UsageError(f"{_explain(error, address)} Check the URL's options.") from None


@contextmanager
def _connected(address: sa.URL) -> Iterator[Target]:
    """Errors are not chained: a driver's own may hold the password, and SQLAlchemy's the rows."""
    backend = backend_of(address)
    try:
        with _usage_errors(address):
            engine = backend.engine(address)
            connection = engine.connect()
    except (OSError, RuntimeError, sa.exc.SQLAlchemyError) as error:
        raise Failure(_explain(error, address)) from None
    try:
        with connection:
            yield Target(connection, backend)
    except (Refusal, OSError, sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        raise Failure(_explain(error, address)) from None


def _explain(error: BaseException, address: sa.URL) -> str:
    cause = getattr(error, "orig", None) or error
    # PyMySQL's errors are a number and a sentence, and print as a tuple.
    is_numbered = len(cause.args) == 2 and not isinstance(cause, OSError)
    text = without_secrets(str(cause.args[1] if is_numbered else cause), address)
    reason = "; ".join(line.strip().rstrip(".?") for line in text.strip().splitlines())
    return f"Cannot export to {describe(address)}: {reason}."
