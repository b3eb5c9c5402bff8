"""The `pages` report."""

from aggregates.core.report import report
from aggregates.model.measures import TRAFFIC

pages = report(
    "pages",
    "Page views, entries, exits and time by page.",
    by=["host", "path", "page"],
    measures=[*TRAFFIC, "entries", "exits", "timed_views", "total_time_s", "time_on_page_s"],
)

if __name__ == "__main__":
    from aggregates.core.job import run_job

    run_job(pages)
