import pytest

from tests.equality import tables

pytestmark = pytest.mark.xdist_group("local_jobs")


def test_with_no_master_a_job_is_quiet_and_on_loopback(local_jobs):
    assert "Page views" in local_jobs.said
    assert " INFO " not in local_jobs.said
    assert " WARN " not in local_jobs.said
    assert local_jobs.is_private


def test_each_stage_is_a_job_that_the_embedded_engine_can_go_on_from(local_jobs, expected):
    names = ("events", "rejects", "bot_visitors", "page_views", "sessions", "pv")
    assert local_jobs.by_spark == {name: expected[name] for name in names}
    assert tables(local_jobs.warehouse) == expected
