"""Finds the reports: each module in `aggregates` declares one, under the module's own name."""

import pkgutil
from importlib import import_module

import aggregates
from aggregates.core.report import Report
from etl.events import EVENTS, REJECTS

_DECLARED: dict[str, Report] = {
    module.name: getattr(import_module(f"aggregates.{module.name}"), module.name)
    for module in pkgutil.iter_modules(aggregates.__path__)
    if not module.ispkg and module.name != "everything"
}

SESSIONS = _DECLARED["sessions"]
"""Stored like a report, but it holds visitor ids, so it is never published."""

REPORTS = {name: report for name, report in _DECLARED.items() if report is not SESSIONS}

# Sessions take longest to plan. With a report in front, the cores have work meanwhile.
EVERYTHING = {**REPORTS, SESSIONS.name: SESSIONS}

TABLES = [EVENTS, REJECTS, SESSIONS.table, *(each.table for each in REPORTS.values())]
