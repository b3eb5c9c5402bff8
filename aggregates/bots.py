"""The `bots` report."""

from aggregates.core.report import report
from aggregates.model.dimensions import DIMENSIONS

bots = report(
    "bots",
    "Requests from crawlers, monitors and scripts, and the page views of disguised ones.",
    by=["bot", DIMENSIONS["bot_category"].named("category"), "reason"],
    measures=["requests", "bytes"],
    where={"bot!=": None},
)

if __name__ == "__main__":
    from aggregates.core.job import run_job

    run_job(bots)
