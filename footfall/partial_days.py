"""Finds the days that the logs cover only in part. Such a day must not look like a quiet one."""

from collections.abc import Iterable
from datetime import date, timedelta
from statistics import median

import polars as pl

from aggregates.core.catalog import REPORTS
from etl.storage.warehouse import Warehouse

HOUR, DAY = 3600, 86_400
DAYS_TO_LEARN_FROM = 14


def partial_days(warehouse: Warehouse) -> dict[date, tuple[int, int]]:
    """For each such day, its first whole hour and the hour after its last.

    Only a day next to one with no log can be partial. It is if the silence between its lines and
    midnight is much longer than is usual for the site.
    """
    days = warehouse.manifest.days
    spans = {
        when: (
            min(log.first for log in day.logs.values()),
            max(log.last for log in day.logs.values()),
        )
        for when, day in days.items()
        if day.logs
    }
    logged = spans.keys() | warehouse.manifest.expired_days
    openings = {day for day in spans if day - timedelta(1) not in logged}
    closings = {day for day in spans if day + timedelta(1) not in logged}

    partial = {when: (0, 0) for when, day in days.items() if day.lost}
    for edge, (early_midnight, late_midnight) in _midnights(warehouse, openings | closings).items():
        near = sorted(spans, key=lambda day: abs(day - edge))[:DAYS_TO_LEARN_FROM]
        starts = {d: spans[d][0] - early_midnight - (d - edge).days * DAY for d in near}
        ends = {d: spans[d][1] - late_midnight - (d - edge).days * DAY for d in near}
        first, after_last = 0, 24
        if edge in openings and starts[edge] > _allowed(starts[d] for d in set(near) - openings):
            first = -(-starts[edge] // HOUR)
        if edge in closings and DAY - ends[edge] > _allowed(
            DAY - ends[d] for d in set(near) - closings
        ):
            after_last = ends[edge] // HOUR
        if (first, after_last) != (0, 24):
            partial[edge] = (first, max(first, after_last))
    return partial


def _allowed(silences: Iterable[int]) -> float:
    """The longest silence, in seconds, that is no sign of a missing log."""
    if not (known := list(silences)):
        return HOUR
    usual = median(known)
    return max(600, min(4 * usual, usual + 2 * HOUR))


def _midnights(warehouse: Warehouse, days: Iterable[date]) -> dict[date, tuple[int, int]]:
    """When each day began, by the clock of its first and of its last hour with page views."""
    midnight = (pl.col("hour_start").dt.epoch("s") - pl.col("hour") * HOUR).sort_by("hour_start")
    hours = warehouse.scan(REPORTS["hourly"].table, map(str, days))
    rows = hours.group_by("day").agg(early=midnight.first(), late=midnight.last()).collect()
    return {day: (early, late) for day, early, late in rows.iter_rows()}
