"""A warehouse that the release of format 1 really wrote opens whole, with its raw logs gone."""

import io
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests import traffic
from tests.equality import folders, query, tables
from tests.faults import disk_failing_from
from tests.nights import FOOTFALL, Site

FORMAT_1 = "394bb3a"
ROOT = Path(__file__).parents[3]
# With one site and no probes, both releases count the same.
*HISTORY, NIGHT = (
    "".join(day).replace("example.net", "example.com").replace("/.env", "/env")
    for day in traffic.daily_logs(random.Random(3), 4, True, True)
)
HALF_WRITTEN = 40


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Its warehouse, with a reject and a half-written line."""
    archive = subprocess.run(["git", "archive", FORMAT_1], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks the commit {FORMAT_1}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as code:
        code.extractall(folder, filter="data")
    (folder / "logs").mkdir()
    (folder / "logs/old.log").write_text("".join(HISTORY[:-1]) + "garbage\n")
    (folder / "logs/access.log").write_text(HISTORY[-1] + NIGHT[:HALF_WRITTEN])
    (folder / "site.toml").write_text(traffic.SETTINGS)
    command = [*FOOTFALL, "run", "logs", "--config", "site.toml"]
    subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}, check=True)
    shutil.rmtree(folder / "logs")
    assert format_of(folder / "warehouse") == 1
    return folder / "warehouse"


@pytest.fixture(scope="module")
def one_clean_run(footfall, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("clean"), footfall)
    site.write("old.log", "".join(HISTORY[:-1]) + "garbage\n")
    site.write("access.log", HISTORY[-1] + NIGHT)
    site.run("--config", site.settings(traffic.SETTINGS))
    return tables(site.warehouse)


@pytest.fixture
def old(site, released):
    shutil.copytree(released, site.warehouse)
    site.write("access.log", HISTORY[-1] + NIGHT)
    return site


def format_of(warehouse):
    return json.loads((warehouse / "_state/format.json").read_text())["format_version"]


def test_its_reports_are_read_with_nothing_changed(old, tmp_path):
    before = old.files()
    shown = old.command("show", "provinces", "--output", "json")
    assert len(json.loads(shown.stdout)) == old.count("provinces") > 0
    assert shown.said == ""
    old.command("export", tmp_path / "csv")
    old.command("dashboard")
    old.command("export", f"sqlite:///{old.warehouse}/footfall.db")
    sent = sqlite3.connect(old.warehouse / "footfall.db").execute("SELECT sum(pv) FROM pages")
    assert sent.fetchall() == old.query("SELECT sum(pv) FROM pages")
    assert (old.files(), format_of(old.warehouse)) == (before, 1)


def test_a_question_upgrades_it_and_every_row_stays(old, released):
    counted = old.command("sql", "SELECT count(*) FROM page_views", "--output", "csv").stdout
    assert [(int(counted.split()[1]),)] == query(released, "SELECT sum(pv) FROM hosts")
    assert format_of(old.warehouse) == 2
    # Views that share their instant and their path may now be in another order.
    unaffected = folders(released).keys() - {
        "sessions",
        "sources",
        "campaigns",
        "pages",
        "goals",
        "segments",
        "hourly_segments",
    }
    for name in unaffected:
        columns = ", ".join(
            f'round("{c}", 6)' if kind == "DOUBLE" else f'"{c}"::text'
            for c, kind, *_ in query(released, f"DESCRIBE {name}")
        )
        rows = f"SELECT {columns} FROM {name} ORDER BY ALL"
        assert old.query(rows) == query(released, rows), name
    assert not (old.warehouse / "_state/key_sets").exists()


def test_its_run_records_lose_their_addresses(old):
    record = old.record
    record["files"]["refused"] = {"a.log": "Line 1 has no time: 198.51.100.7 - -"}
    (path := old.warehouse / "_state/runs/refusal.json").write_text(json.dumps(record))
    old.command("sql", "SELECT 1")
    assert "no time: 198.51.100.0 - -" in path.read_text()


def test_the_next_night_goes_on_from_it(old, one_clean_run, engine):
    old.run("--engine", engine)
    assert tables(old.warehouse) == one_clean_run
    sent = sqlite3.connect(old.warehouse / "footfall.db").execute("SELECT sum(pv) FROM provinces")
    assert sent.fetchall() == [(old.count("page_views"),)]


def test_a_full_disk_at_any_step_of_the_migration_loses_nothing(old, released):
    events = "SELECT count(*), count(DISTINCT visitor_id), count(DISTINCT visitor_key) FROM events"
    [(count, visitors)] = query(released, "SELECT count(*), count(DISTINCT visitor_id) FROM events")
    versions = []
    for step in range(0, 100, 3):
        shutil.rmtree(old.warehouse)
        shutil.copytree(released, old.warehouse)
        with disk_failing_from(step):
            old.command("sql", "SELECT 1", status=1)
        versions.append(format_of(old.warehouse))
        assert (
            old.command("sql", events, "--output", "csv").stdout.split()[-1]
            == f"{count},{visitors},{visitors}"
        )
        assert old.count() == count
        if versions[-3:] == [2, 2, 2]:
            break
    assert versions[0] == 1 and versions[-1] == 2


def test_real_kills(old, one_clean_run):
    state = old.warehouse / "_state"
    moments = [
        lambda: any(state.glob("staging/*/*/day=*")),
        lambda: (state / "journal.json").exists(),
        lambda: format_of(old.warehouse) == 2,
    ]
    for has_come in moments:
        with subprocess.Popen(
            old.command_line, start_new_session=True, stderr=subprocess.DEVNULL
        ) as run:
            while run.poll() is None:
                with suppress(OSError):
                    if has_come():
                        os.killpg(run.pid, signal.SIGKILL)
                time.sleep(0.0005)
        assert run.returncode == -signal.SIGKILL
    old.run()
    assert tables(old.warehouse) == one_clean_run


def test_a_swap_that_the_old_release_left_half_done_is_finished(old, released, one_clean_run):
    interrupted = """
import os, sys
from etl.storage.files import LocalFiles
from footfall.cli import main
real = LocalFiles.move
LocalFiles.move = lambda self, source, target: os._exit(9) if "/events/day=" in target else real(self, source, target)
main()
"""
    command = [sys.executable, "-c", interrupted, "run", old.logs, "--warehouse", old.warehouse]
    assert subprocess.run(command, cwd=released.parent).returncode == 9
    assert (old.warehouse / "_state/journal.json").exists()
    old.run()
    assert tables(old.warehouse) == one_clean_run
