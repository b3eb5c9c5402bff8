"""Finds the reports: one in each module of `aggregates`, and the user's own in the settings."""

import pkgutil
import re
from collections.abc import Mapping
from importlib import import_module

import aggregates
from aggregates.core.report import Report, report
from aggregates.model.dimensions import PERSONAL
from aggregates.model.tables import BOT_VISITORS, PAGE_VIEWS, SESSIONS
from etl.errors import UsageError
from etl.events import EVENTS, REJECTS
from etl.rules import OwnReport
from etl.tables import Table

DETAIL_TABLES = (EVENTS, REJECTS, PAGE_VIEWS, SESSIONS, BOT_VISITORS)
"""They hold addresses or visitor ids, so they are never published."""

REPORTS: dict[str, Report] = {
    module.name: getattr(import_module(f"aggregates.{module.name}"), module.name)
    for module in pkgutil.iter_modules(aggregates.__path__)
    if module.name not in ("core", "model", "sql", "everything", *(t.name for t in DETAIL_TABLES))
}


def reports_with(own: Mapping[str, OwnReport]) -> dict[str, Report]:
    return REPORTS | {name: _own_report(name, declared) for name, declared in own.items()}


def tables_with(own: Mapping[str, OwnReport]) -> list[Table]:
    return [*DETAIL_TABLES, *(each.table for each in reports_with(own).values())]


def _own_report(name: str, declared: OwnReport) -> Report:
    try:
        if not re.fullmatch(r"(?!footfall_|sqlite_|pg_)[a-z][a-z0-9_]{0,35}", name):
            raise UsageError("A name has up to 36 small letters, digits and underscores.")
        if name in REPORTS or name in [table.name for table in DETAIL_TABLES]:
            raise UsageError("Footfall has a table of that name. Choose another.")
        own = report(
            name, "One of your own reports.", declared.by, declared.measures, declared.where
        )
        if personal := [column.name for column in own.by if column.name in PERSONAL]:
            raise UsageError(f"Reports are published, so they cannot list {personal[0]}.")
        if any(each.dimension.column.type == "date" for each in own.queries[0].filters):
            raise UsageError("A report is kept for every day. `show --from` picks some.")
    except UsageError as error:
        raise UsageError(f"reports.{name}: {error}") from None
    return own
