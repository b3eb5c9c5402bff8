"""`Facts` lays its frames out by what a log has. Every layout must give the recount's figures."""

import random
from datetime import timedelta
from types import SimpleNamespace

import pytest
from chispa import assert_df_equality

from aggregates.core.catalog import REPORTS, SESSIONS
from etl.events import EVENTS
from tests.frames import event, facts_of, instant
from tests.recount import recount

CHECKED = [
    SESSIONS,
    *(REPORTS[name] for name in ("pages", "sources", "topics", "segments", "hourly_segments")),
]
ADDRESSES = ["192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4"]


def visits(rng, has_cookies, has_session_ids):
    """A few people who share addresses. One visit lasts through a midnight and the next noon."""
    for number in range(40):
        # No two views share an instant, as the recount has no rule for that.
        time = instant("08 22:00") + timedelta(minutes=rng.randrange(3000), seconds=number)
        cookie = f"c{rng.randrange(4)}" if has_cookies and rng.random() < 0.7 else None
        session = f"s{number}" if has_session_ids and number % 3 else None
        ip, device = rng.choice(ADDRESSES), rng.choice(["desktop", "mobile"])
        for _ in range(rng.randrange(1, 6) if number else 160):
            time += timedelta(minutes=rng.choice([1, 20, 29] + [45] * bool(number)))
            if (cookie or session) and rng.random() < 0.3:
                ip = rng.choice(ADDRESSES)
            yield event(
                time.isoformat(),
                ip=ip,
                device=device,
                visitor_cookie=cookie,
                visitor_id=cookie or f"{ip} {device}",
                session_id=session,
                host=rng.choice(["example.com", "example.org"]),
                path=rng.choice(["/a", "/b", "/c"]),
                page_id=rng.choice(["1", None]) if has_cookies else None,
                channel=rng.choice(["direct", "internal"]),
            )


@pytest.fixture
def shuffling(spark):
    before = spark.conf.get("spark.sql.shuffle.partitions")
    spark.conf.set("spark.sql.shuffle.partitions", 3)
    yield spark
    spark.conf.set("spark.sql.shuffle.partitions", before)


@pytest.mark.parametrize(
    ("has_cookies", "has_session_ids"), [(False, False), (False, True), (True, False), (True, True)]
)
def test_shuffled_reports_equal_the_recount(shuffling, has_cookies, has_session_ids):
    events = list(visits(random.Random(1), has_cookies, has_session_ids))
    expected = recount([SimpleNamespace(**dict.fromkeys(EVENTS.names) | e) for e in events], [])
    facts = facts_of(shuffling, events, in_one_task=False)
    for each in CHECKED:
        rows = shuffling.createDataFrame(expected[each.name], each.table.spark_schema)
        assert_df_equality(each(facts), rows, ignore_row_order=True, ignore_nullable=True)
    facts.release()
