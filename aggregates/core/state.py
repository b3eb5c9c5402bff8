"""The tables in `_state`, which spare the next run work."""

from collections.abc import Collection
from datetime import date
from typing import TYPE_CHECKING, cast

from aggregates.model.scope import Scope
from aggregates.model.steps import is_on
from etl.tables import WHOLE, Column, Table, Type

if TYPE_CHECKING:  # It brings in Arrow, which `footfall show` has no time for.
    from etl.storage.commit import Commit


def state_table(name: str, schema: str, daily: bool = False) -> Table:
    declared = [column.split() for column in f"day date, {schema}".split(",")]
    columns = tuple(Column(column, cast(Type, type), "") for column, type in declared)
    return Table(name, f"_state/{name}", "It spares the next run work.", columns, daily)


def replace_days(
    commit: "Commit", scope: Scope, table: Table, days: Collection[date], sql: str
) -> None:
    """In a table that is stored whole."""
    others = f"SELECT {', '.join(table.names)} FROM {scope.stored(table)} WHERE NOT {is_on(days)}"
    staged = commit.stage(scope.engine, table, f"{others} UNION ALL {table.conform(sql)}")
    commit.replace(table, [WHOLE], staged)
