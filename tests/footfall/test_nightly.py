"""Night after night, and through crashes, a warehouse equals one clean run over the same logs."""

import gzip
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import suppress
from datetime import datetime, timedelta

import psutil
import pytest

from etl.errors import Failure
from tests.equality import tables
from tests.faults import disk_failing_from
from tests.logs import CHROME, IPHONE, line, numbered
from tests.nights import Site

SETTINGS = "goals.order = '^/order'"


@pytest.fixture
def clean_run(tmp_path, footfall):
    def run(logs, config=None):
        reference = Site(tmp_path / "reference", footfall)
        for number, content in enumerate(logs):
            reference.write(str(number), content)
        reference.store(config)
        return tables(reference.warehouse)

    return run


def requests(rng, count):
    """A few visitors around the midnights of a New Year, where every kind of period ends."""
    for _ in range(count):
        midnight = datetime(2026, 12, 30) + timedelta(rng.choice([0, 1, 2, 2, 3, 6]))
        time = midnight + timedelta(seconds=rng.randrange(-2400, 2400))
        yield (
            "garbage\n"
            if rng.random() < 0.03
            else line(
                rng.choice(["/a", "/b", "/order", "/a.css", "/?q=x"]),
                ip=rng.choice(["124.79.172.1", "1.196.34.1", "192.0.2.1"]),
                day=time.strftime("%d/%b/%Y"),
                time=time.strftime("%H:%M:%S"),
                agent=rng.choice([CHROME, IPHONE]),
                referrer=rng.choice(
                    [
                        "-",
                        "https://www.baidu.com/s?wd=x",
                        "https://example.com/",
                        "https://example.org/",
                    ]
                ),
            )
        )


@pytest.mark.parametrize("seed", range(3))
def test_any_history_equals_one_clean_run(site, clean_run, seed):
    rng, logs = random.Random(seed), [""]
    options = ["--config", config := site.settings(SETTINGS)]
    actions = ["rotate", "copy", "late", "delete", "crash"]
    rng.shuffle(actions)
    for night, action in enumerate(actions):
        logs[-1] += "".join(requests(rng, 20 if night == 0 else 3))
        site.write("access.log", logs[-1][: -rng.randrange(1, 150)])
        if action == "rotate":
            site.write(f"{night}.gz", gzip.compress(logs[-1].encode()))
            logs.append("".join(requests(rng, 3)))
            site.write("access.log", logs[-1])
        elif action == "copy":
            shutil.copy(site.logs / "access.log", site.logs / "copy")
        elif action == "late":
            logs.insert(0, "".join(requests(rng, 2)))
            site.write("late.log", logs[0])
        elif action == "delete":
            for path in set(site.logs.iterdir()) - {site.logs / "access.log"}:
                site.clean(config=config)
                path.unlink()
        if action == "crash":
            with disk_failing_from(rng.randrange(60)):
                assert "No space left" in site.run(*options, status=1).said
        else:
            site.run(*options)
    site.write("access.log", logs[-1])
    site.run(*options)
    assert tables(site.warehouse) == clean_run(logs, config)


def test_a_night_touches_only_the_days_that_changed(site):
    site.write(
        "a.log",
        "".join(line(day=f"{day}/Mar/2026") for day in (10, 12, 14))
        + line(day="12/Mar/2026", time="23:55:00"),
    )
    site.run()
    before = site.files()
    assert "Nothing new" in site.run().stdout
    assert site.files() == before

    site.write(
        "late.log",
        line(day="13/Mar/2026", time="00:00:00") + line(day="13/Mar/2026", time="00:05:00"),
    )
    site.run()
    changed = site.files() ^ before
    assert not any("03-10" in path for path in changed)
    assert {path.split("/")[2] for path in changed if path.startswith("reports/provinces/")} == {
        "day=2026-03-13"
    }
    assert site.query("SELECT day(day), views, duration_s FROM sessions WHERE views > 1") == [
        (12, 3, 600)
    ]
    stored = sqlite3.connect(site.warehouse / "footfall.db").execute(
        "SELECT pv FROM pv WHERE period = 'day' ORDER BY start"
    )
    assert stored.fetchall() == [(1,), (2,), (2,), (1,)]


def test_a_full_disk_at_every_step_of_a_load_loses_and_doubles_nothing(site):
    site.write("a.log", numbered(2) + line("/p2")[:-1])
    site.clean()
    site.append("a.log", "\n" + line("/p3", day="11/Mar/2026") + "garbage\n")
    earlier = shutil.copytree(site.warehouse, site.warehouse.with_name("earlier"))
    for step in range(100):
        shutil.rmtree(site.warehouse)
        shutil.copytree(earlier, site.warehouse)
        with disk_failing_from(step) as tried, suppress(OSError, Failure):
            site.clean()
        site.clean()
        assert site.query("SELECT path FROM events ORDER BY 1") == [
            (f"/p{n}",) for n in range(4)
        ], tried
        assert site.count("rejects") == 1
        if len(tried) <= step:
            break
    assert 10 < step < 99


def test_real_kills(site, clean_run, engine):
    log = "".join(numbered(20, day=f"{day}/Mar/2026") for day in range(10, 14))
    site.write("a.log", log)
    state = site.warehouse / "_state"
    moments = [
        lambda: any(state.glob("staging/*/*/day=*")),
        lambda: (state / "journal.json").exists() and any(site.warehouse.glob("reports/*/day=*")),
    ]
    for has_come in moments:
        command = [*site.command_line, "--engine", engine]
        with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None:
                with suppress(OSError):
                    if has_come():
                        os.killpg(run.pid, signal.SIGKILL)
                time.sleep(0.001)
        assert run.returncode == -signal.SIGKILL
    site.run()
    assert tables(site.warehouse) == clean_run([log])
    assert not (state / "staging").exists()


@pytest.mark.heavy
def test_a_jvm_that_is_killed_is_named_and_the_next_run_catches_up(site):
    site.write("a.log", numbered(20))
    command = [*site.command_line, "--engine", "spark"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert any(said.startswith("Aggregating") for said in run.stderr)
        [java] = psutil.Process(run.pid).children()
        java.kill()
        said = run.stderr.read()
    assert run.returncode == 1
    assert said.startswith("Spark's JVM was killed, most likely for lack of memory")
    assert "Traceback" not in said
    site.run()
    assert site.count("provinces") == 1


def test_a_database_that_cannot_be_reached_fails_the_run_and_the_next_catches_up(site, tmp_path):
    site.write("a.log", line())
    blocked = tmp_path / "reports.db"
    blocked.mkdir()
    options = ["--config", site.settings(f"database = 'sqlite:///{blocked}'")]
    assert "next run catches up" in site.run(*options, status=1).said
    assert (site.record["exit_status"], site.count("provinces")) == (1, 1)
    blocked.rmdir()
    site.run(*options)
    assert sqlite3.connect(blocked).execute("SELECT pv FROM provinces").fetchall() == [(1,)]


def test_a_secret_is_nowhere_and_a_users_file_is_left_alone(site):
    site.write(
        "a.log",
        line("/reset?token=abc123", referrer="https://example.org/?token=abc123")
        + "GET /reset?token=abc123\n",
    )
    site.clean()
    mine = site.warehouse / "events/day=2026-03-10/_notes.txt"
    mine.write_text("mine")
    site.command("rebuild")
    assert mine.exists()
    assert "abc123" not in repr(tables(site.warehouse))
    assert not [
        path
        for path in site.warehouse.rglob("*")
        if path.is_file() and b"abc123" in path.read_bytes()
    ]
