import csv
import io
import os
import pty
import re
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from tests.equality import query
from tests.logs import GOOGLEBOT, line, numbered
from tests.nights import FOOTFALL

ROOT = Path(__file__).parents[2]


def test_the_summary_adds_up_in_any_locale_and_zone(site):
    site.write(
        "a.log",
        line("/a")
        + line("/b")
        + line("/a.css")
        + line(agent=GOOGLEBOT)
        + line(status=404)
        + "garbage\n",
    )
    command = site.command_line
    elsewhere = {**os.environ, "LC_ALL": "zh_CN.UTF-8", "TZ": "America/New_York"}
    run = subprocess.run(command, env=elsewhere, capture_output=True, text=True, check=True)
    counts = re.findall(r"^ *([A-Z][a-z ]+?) {2,}([0-9]+)$", run.stdout, re.MULTILINE)
    assert dict(counts) == {
        "Lines read": "6",
        "Rejected": "1",
        "Bots": "1",
        "Errors": "1",
        "Redirects": "0",
        "Assets": "1",
        "Other": "0",
        "Page views": "2",
    }
    assert "Chrome" in run.stdout and str(site.warehouse / "dashboard.html") in run.stdout
    assert "WARN" not in run.stderr and "Stage" not in run.stderr
    assert site.query("SELECT day::text, hour, hour_start::text FROM hourly") == [
        ("2026-03-10", 12, "2026-03-10 04:00:00+00")
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "nowhere.log"], "nowhere.log does not exist"),
        (["run", "{logs}"], "empty folder"),
        (["run"], "Name a log file"),
        (["run", "{logs}", "--timezone", "Shanghai"], "Asia/Shanghai"),
        (["run", "{logs}", "--format", "combind"], "did you mean 'combined'"),
        (["run", "{logs}", "--config", "{settings}"], "did you mean 'timezone'"),
        (["run", "{logs}", "--engine", "duckdb"], "'embedded' or 'spark'"),
        (["show", "pv"], "no warehouse"),
        (["rebuild"], "no warehouse"),
    ],
)
def test_a_mistake_is_named_and_touches_nothing(site, arguments, cause):
    places = {"logs": site.logs, "settings": site.settings("time_zone = 'UTC'")}
    assert (
        cause in site.command(*(argument.format(**places) for argument in arguments), status=2).said
    )
    assert not site.warehouse.exists()


def test_a_day_that_could_be_two_is_refused(footfall, demo_warehouse):
    command = ["show", "pv", "--from", "10/03/2026", "--warehouse", demo_warehouse]
    assert "such as 2026-03-10" in footfall(*command, status=2).said


def test_show_needs_no_java_and_agrees_with_parquet(demo_warehouse):
    command = [*FOOTFALL, "show", "browsers", "--warehouse", demo_warehouse]
    days = ["--from", "2026-06-01", "--to", "2026-06-02", "--output", "csv"]
    shown = subprocess.run(
        [*command, *days], env={"JAVA_HOME": "/nowhere"}, capture_output=True, text=True, check=True
    )
    stored = query(
        demo_warehouse,
        "SELECT day::text, pv::text FROM browsers WHERE month(day) = 6 AND day(day) < 3 ORDER BY day, pv::int DESC",
    )
    assert [(row["day"], row["pv"]) for row in csv.DictReader(io.StringIO(shown.stdout))] == stored


def test_a_missing_java_is_one_sentence(site):
    site.write("a.log", line())
    command = [*site.command_line, "--engine", "spark"]
    run = subprocess.run(
        command, env={**os.environ, "JAVA_HOME": "/nowhere"}, capture_output=True, text=True
    )
    assert (run.returncode, run.stderr.splitlines()[-1][:15]) == (1, "Install Java 25")


def test_the_demo_refuses_a_warehouse_of_real_data(footfall, blog_warehouse):
    assert "holds real data" in footfall("demo", "--warehouse", blog_warehouse, status=2).said


def test_the_demo_refuses_a_warehouse_that_has_only_reports_left(site):
    site.write("a.log", line(day="10/Mar/2020"))
    site.store(site.settings("privacy.keep_days = 1"))
    assert (site.count(), site.count("provinces")) == (0, 1)
    assert "holds real data" in site.command("demo", status=2).said


def test_the_version(footfall):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert footfall("--version").stdout == f"footfall {project['version']}\n"


def test_one_machine_needs_neither_java_nor_pyspark(site, tmp_path):
    site.write("a.log", line())
    program = """
import sys
sys.modules["pyspark"] = sys.modules["py4j"] = None
from footfall.cli import app
for words in (["run", "logs"], ["rebuild"], ["export", "csv"], ["sql", "SELECT * FROM pv"], ["show", "browsers", "--total"]):
    app(words, standalone_mode=False)
"""
    command = [sys.executable, "-c", program]
    run = subprocess.run(
        command,
        cwd=tmp_path,
        env={"JAVA_HOME": "/nowhere"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout.split()[-4:] == ["Chrome", "1", "1", "1"]


def test_a_terminal_gets_a_bar_with_bytes_and_time_left(site):
    log = site.write("a.log", numbered(110_000))  # Enough for worker processes.
    ours, theirs = pty.openpty()
    terminal = {**os.environ, "TERM": "xterm", "COLUMNS": "140"}
    with subprocess.Popen(
        site.command_line, stdout=subprocess.DEVNULL, stderr=theirs, env=terminal
    ) as run:
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while chunk := screen.read(4096):
                shown += chunk
    size = f"{log.stat().st_size / 1e6:.1f}"
    assert run.returncode == 0
    assert re.search(
        rf"{size}/{size} MB 0:00:00 left", re.sub(r"\x1b\[[0-9;?]*\w", "", shown.decode())
    )
