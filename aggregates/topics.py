"""The `topics` report."""

from pyspark.sql import DataFrame

from aggregates.core.counting import traffic
from aggregates.core.facts import Facts
from aggregates.core.measures import TRAFFIC
from aggregates.core.report import report


@report(by=["page_id"], measures=TRAFFIC)
def topics(facts: Facts) -> DataFrame:
    """Page views by topic. Pages that have none share the NULL row."""
    return traffic(facts.views_by("page_id"), "page_id")


if __name__ == "__main__":
    topics.main()
