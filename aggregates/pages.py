"""The `pages` report."""

from pyspark.sql import DataFrame

from aggregates.core.counting import traffic
from aggregates.core.facts import Facts
from aggregates.core.measures import TRAFFIC
from aggregates.core.report import report
from etl.tables import Column

MEASURES = (
    *TRAFFIC,
    Column("entries", "bigint", "Page views that began a session."),
    Column("exits", "bigint", "Page views that ended a session."),
    Column("timed_views", "bigint", "Page views that another followed, so their length is known."),
    Column(
        "total_time_s", "bigint", "Seconds from those views to the next. NULL if there are none."
    ),
    Column("time_on_page_s", "double", "`total_time_s` / `timed_views`."),
)


@report(by=["host", "path"], measures=MEASURES, uses_sessions=True)
def pages(facts: Facts) -> DataFrame:
    """Page views, entries, exits and time by page."""
    return (
        traffic(facts.steps, "host", "path", sums=["seconds_to_next"], plus=facts.doors)
        .fillna(0, ["entries", "exits", "seconds_away"])
        .selectExpr(
            "*",
            "pv - exits AS timed_views",
            "if(pv > exits, seconds_to_next - seconds_away, NULL) AS total_time_s",
        )
        .selectExpr("*", "total_time_s / timed_views AS time_on_page_s")
    )


if __name__ == "__main__":
    pages.main()
