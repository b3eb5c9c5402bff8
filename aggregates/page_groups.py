"""The `page_groups` report."""

from pyspark.sql import DataFrame

from aggregates.core.counting import traffic
from aggregates.core.facts import Facts
from aggregates.core.measures import TRAFFIC
from aggregates.core.report import report


@report(by=["page_group"], measures=TRAFFIC)
def page_groups(facts: Facts) -> DataFrame:
    """Page views by the groups in the settings. Other pages share the NULL row."""
    return traffic(facts.views_by("page_group"), "page_group")


if __name__ == "__main__":
    page_groups.main()
