import os
import random
import re
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import psutil
import pytest
from chispa import assert_df_equality

import footfall
from tests import traffic
from tests.logs import line, numbered
from tests.recount import comparable, grouped, judged, make_sessions

ROOT = Path(__file__).parents[2]
OF_VIEWS = ["device", "province", "host", "hour", "path", "page_group", "referrer_host"]
OF_SESSIONS = ["channel", "source", "utm_source"]


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    logs = traffic.daily_logs(random.Random(5), 6, has_cookies=True, has_session_ids=True)
    (folder / "a.log").write_text("".join(text for day in logs for text in day))
    (folder / "settings.toml").write_text(traffic.SETTINGS)
    footfall.run(folder / "a.log", folder / "warehouse", config=folder / "settings.toml")
    return folder / "warehouse"


def test_seeded_queries_equal_a_recount(warehouse, engine):
    events = judged(warehouse)
    sessions = make_sessions(events)
    views = [event for event in events if event.kind == "page_view"]
    site, rng = footfall.open(warehouse, engine=engine), random.Random(1)

    def value(view, name):
        return getattr(view.session if name in OF_SESSIONS else view, name)

    def has(view, name, values):
        return value(view, name) in values

    for _ in range(25 if engine == "embedded" else 4):
        first, last = sorted(view.day for view in rng.sample(views, 2))
        by = rng.sample(["day", *OF_VIEWS, *OF_SESSIONS], rng.randrange(3))
        where = {
            n: [value(v, n) for v in rng.sample(views, 2)]
            for n in rng.sample(OF_VIEWS + OF_SESSIONS, rng.randrange(3))
        }
        chosen = [
            v for v in views if first <= v.day <= last and all(has(v, *f) for f in where.items())
        ]
        groups = grouped(chosen, lambda view, by=by: tuple(value(view, name) for name in by))
        expected = [
            (*key, len(own), len({v.visitor_id for v in own}), sum(v.position == 1 for v in own))
            for key, own in (groups if by else {(): chosen}).items()
        ]
        rows = site.query(["pv", "uv", "entries"], by, where, first, str(last)).rows()
        assert comparable(rows) == comparable(expected), (by, where)

    weeks = grouped(views, lambda view: view.day - timedelta(view.day.weekday()))
    assert site.query("pv", by="week").rows() == sorted((w, len(own)) for w, own in weeks.items())

    # A session passes a filter on pages if it has such a page.
    reading = [s for s in sessions if any(v.path == "/a" for v in s.views)]
    rows = site.query("sessions, bounces", by="device", where={"path": "/a"}).rows()
    assert comparable(rows) == comparable(
        (device, len(own), sum(len(s.views) == 1 for s in own))
        for device, own in grouped(reading, lambda s: s.device).items()
    )
    assert site.query("pv", where={"entry_page": "/a"}).item() == sum(
        len(s.views) for s in sessions if s.path == "/a"
    )


def test_filter_values_stay_values(site, engine):
    paths = ["/'", "/\\", "/\\'--", "/${env:HOME}", "/%", "/' OR ''='", "/茶"]
    site.write(
        "a.log",
        "".join(
            line(path.replace("%", "%25").replace("\\", "%5C").replace(" ", "%20"))
            for path in paths
        ),
    )
    site.run()
    opened = footfall.open(site.warehouse, engine=engine)
    assert sorted(opened.query("pv", "path", {"path": paths[1:]})["path"]) == sorted(paths[1:])
    assert opened.query("pv", where=["path~%", "path!=/'"]).item() == 1


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"measures": ["bounces"], "by": ["path"]}, "bounces does not go with path"),
        (
            {"measures": ["requests"], "where": {"source": "Baidu"}},
            "requests does not go with source",
        ),
        ({"measures": ["vists"]}, "The measures are pv"),
        ({"start": "June"}, "such as 2026-03-10"),
    ],
)
def test_a_wrong_question_is_named(warehouse, asked, cause):
    with pytest.raises(footfall.UsageError, match=cause):
        footfall.open(warehouse).query(**asked)


def test_an_open_warehouse_sees_later_runs(site):
    site.write("a.log", numbered(2))
    assert footfall.run([site.logs], site.warehouse)["counts"]["lines"] == 2
    opened = footfall.open(site.warehouse)
    site.write("b.log", numbered(3, day="11/Mar/2026"))
    site.write("notes.txt", "Dear diary\n")
    with pytest.raises(footfall.Failure, match="1 problem"):
        footfall.run(site.logs, site.warehouse)
    assert opened.query("pv", by="day").rows() == [(date(2026, 3, 10), 2), (date(2026, 3, 11), 3)]
    assert opened.table("page_views").collect().height == 5


def test_the_callers_session_is_used_and_left_as_it_was(site, spark):
    theirs = spark.newSession()
    theirs.conf.set("spark.sql.session.timeZone", "America/New_York")
    theirs.conf.set("spark.sql.ansi.enabled", "true")
    theirs.range(3).createOrReplaceTempView("events")

    def state():
        jvms = [
            child.pid
            for child in psutil.Process().children(recursive=True)
            if child.name() == "java"
        ]
        return (
            theirs.sql("SET").collect(),
            theirs.sql("SHOW TABLES").collect(),
            theirs.sparkContext.getConf().getAll(),
            jvms,
        )

    before = state()
    site.write("a.log", numbered(2))
    assert footfall.run(site.logs, site.warehouse, spark=theirs)["engine"] == "spark"
    opened = footfall.open(site.warehouse, spark=theirs)
    assert opened.sql("SELECT count(*) FROM events").item() == 2
    hourly = opened.dataframe("hourly")
    assert hourly.sparkSession is theirs
    actual = hourly.selectExpr("hour", "unix_seconds(hour_start)", "pv")
    assert_df_equality(actual, theirs.createDataFrame([(12, 1773115200, 2)], actual.schema))
    assert state() == before


@pytest.mark.heavy
def test_the_documented_examples_run(demo_logs, demo_warehouse, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    program = "\n".join(examples).replace(
        "/var/log/nginx", str(demo_logs / "access-2026-06-01.log")
    )
    (tmp_path / "examples.py").write_text(program)
    local = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
    }
    run = subprocess.run(
        [sys.executable, "examples.py"],
        cwd=tmp_path,
        env=os.environ | local,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr[-3000:]
    assert "Guangdong" in run.stdout
