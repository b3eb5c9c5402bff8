"""Two tables that are stored like reports, but only so that the next run has less to count."""

from pyspark.sql import DataFrame

from aggregates.core.facts import Facts
from aggregates.core.measures import SEGMENT
from aggregates.core.periods import COUNTS, FIRSTS
from aggregates.core.report import report
from etl.tables import Column


@report(
    by=[
        Column("is_visitor", "boolean", "Or else an address."),
        Column("key", "bigint", "Its hash."),
    ],
    measures=[Column("mask", "bigint", "The segments that it was seen in.")],
    uses_sessions=True,
    folder="_state/{name}",
)
def key_sets(facts: Facts) -> DataFrame:
    """Each day's distinct visitors and addresses, so that a year's uniques need no events."""
    return facts.key_sets


@report(
    by=["day", *SEGMENT],
    measures=[Column(name, "bigint", "See periods.py.") for name in COUNTS + FIRSTS],
    daily=False,
    uses_sessions=True,
    folder="_state/{name}",
)
def tally(facts: Facts) -> DataFrame:
    """The daily figures that add up to each period's."""
    return facts.tally
