"""Tells a run's reader what became of the page views: which were bots', or why there are none."""

import polars as pl

from aggregates.core.catalog import REPORTS
from etl.events import EVENTS
from etl.run import Run


def disguised_views(run: Run) -> dict[str, int]:
    """By reason, on the days that the run loaded."""
    rows = run.warehouse.scan(REPORTS["bots"].table, run.accounting.days)
    counts = rows.filter(category="disguised").group_by("reason").agg(pl.sum("requests"))
    return dict(counts.sort("requests", "reason", descending=[True, False]).collect().iter_rows())


def explain_no_page_views(run: Run) -> None:
    kinds, days = run.accounting.kinds, run.accounting.days
    if not days or kinds["page_view"]:
        return
    rule, events = run.warehouse.manifest.rules.page_views, run.warehouse.scan(EVENTS, days)
    if not events.filter(kind="page_view").head(1).select("kind").collect().is_empty():
        return
    passed_over = events.filter(kind="other", resource="page").select("method", "status")
    why = f"Most of its lines are of the kind '{max(kinds, key=lambda kind: kinds[kind])}'."
    if not passed_over.head(1).collect().is_empty():
        patterns = [name for name in ("include", "exclude") if getattr(rule, name)]
        keys = " and ".join(patterns or ["methods", "statuses"])
        why = f"There are requests for pages, but {keys} under [page_views] admitted none."
    run.progress.notice(f"The run found no page view. {why} `footfall check FILE` shows some.")
