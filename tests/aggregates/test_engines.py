"""Both engines, taking turns from night to night, give one clean run's tables and the recount's."""

import random

import pytest

from aggregates.core.catalog import REPORTS
from etl.engine.embedded import EmbeddedEngine
from tests import traffic
from tests.equality import tables
from tests.logs import line
from tests.nights import Site
from tests.recount import assert_equals_recount

KINDS = [(False, False), (False, True), (True, False), (True, True)]


@pytest.fixture
def config(site):
    return site.settings(traffic.SETTINGS)


def in_one_run(site, footfall, config):
    reference = Site(site.logs.with_name("reference"), footfall)
    reference.logs = site.logs
    reference.store(config)
    return tables(reference.warehouse)


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize(("has_cookies", "has_session_ids"), KINDS)
def test_the_engines_take_turns(site, footfall, config, has_cookies, has_session_ids):
    logs = traffic.daily_logs(random.Random(1), 4, has_cookies, has_session_ids)
    nights = [logs[:2], logs[2:3], logs[3:4], logs[4:]]
    for number, days in enumerate(nights):
        site.write(f"{number}.log", "".join(text for day in days for text in day))
        site.run("--config", config, "--engine", ["spark", "embedded"][(number + has_cookies) % 2])
    assert tables(site.warehouse) == in_one_run(site, footfall, config)
    assert_equals_recount(site.warehouse, traffic.GOALS)


@pytest.mark.parametrize("seed", range(4))
def test_days_in_any_order_and_late_lines(site, footfall, config, seed, monkeypatch):
    rng = random.Random(seed)
    logs = traffic.daily_logs(rng, 12, *KINDS[seed])
    late = [day.pop(rng.randrange(len(day))) for day in rng.sample(logs, 4) for _ in range(2)]
    nights = [logs[:9], logs[9:10], logs[10:], [late[:2]], [late[2:]]]
    if seed % 2:
        nights[:3] = [logs[1::3], logs[::3], logs[2::3]]
    with monkeypatch.context() as patch:
        patch.setattr(EmbeddedEngine, "events_a_batch", 10**6 if seed % 2 else 250)
        for number, days in enumerate(nights):
            site.write(f"{number}.log", "".join(text for day in days for text in day))
            site.store(config)
    assert tables(site.warehouse) == in_one_run(site, footfall, config)
    assert_equals_recount(site.warehouse, traffic.GOALS)


@pytest.mark.parametrize("name", ["blog", "demo"])
def test_spark_gives_the_same_tables(request, spark, footfall, tmp_path, name):
    source = ["run", request.getfixturevalue("blog_log")] if name == "blog" else ["demo"]
    footfall(*source, "--warehouse", tmp_path, "--engine", "spark")
    found, expected = tables(tmp_path), tables(request.getfixturevalue(f"{name}_warehouse"))
    # To spell out a difference between such large tables would take pytest many minutes.
    assert [table for table in found | expected if found.get(table) != expected.get(table)] == []
    assert REPORTS.keys() < found.keys()


def test_a_logged_session_keeps_its_cut_at_noon_when_later_days_come(site, config):
    def view(day, time, referrer):
        request = line(day=f"{day:02}/Mar/2026", time=time, referrer=f"https://{referrer}.example/")
        return f"{request[:-1]} example.com 0.1 - s\n"

    first = [
        (9, "20:00:00", "a"),
        (10, "09:00:00", "b"),
        (10, "15:00:00", "c"),
        (11, "09:00:00", "d"),
    ]
    for number, views in enumerate([first, [(12, "09:00:00", "e")]]):
        site.write(f"{number}.log", "".join(view(*each) for each in views))
        site.store(config)
    assert site.query("SELECT day(day), source[1], pv, sessions FROM sources ORDER BY ALL") == [
        (9, "a", 1, 1),
        (10, "a", 1, 0),
        (10, "c", 1, 1),
        (11, "c", 1, 0),
        (12, "e", 1, 1),
    ]


def test_a_night_reads_no_older_day_and_rewrites_only_what_was_open(
    site, footfall, config, monkeypatch
):
    *history, last = traffic.daily_logs(random.Random(2), 11)
    site.write("history.log", "".join(text for day in history for text in day))
    site.run("--config", config)
    *older, _, yesterday = site.record["days"]
    before, read, real = site.files(), [], EmbeddedEngine.read

    site.write("night.log", "".join(last))
    with monkeypatch.context() as patch:
        patch.setattr(EmbeddedEngine, "read", lambda *given: read.extend(given[2]) or real(*given))
        site.run("--config", config)

    days_read = {file.partition for file in read}
    assert yesterday in days_read and not days_read & set(older)
    assert site.record["aggregated_days"] == site.record["days"]
    replaced = [path.split("/") for path in before - site.files() if yesterday in path]
    assert {path[0] for path in replaced if path[-1].endswith("-open.parquet")} == {
        "page_views",
        "sessions",
    }
    assert {path[1] for path in replaced if not path[-1].endswith("-open.parquet")} == {
        "pages",
        "sources",
        "campaigns",
        "goals",
        "source_goals",
    }
    assert tables(site.warehouse) == in_one_run(site, footfall, config)
