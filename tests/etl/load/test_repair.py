"""Whatever people do to a warehouse's files, a run makes good or names the way out."""

import json
import shutil
import stat
from datetime import datetime, timedelta

import pytest

from tests.equality import tables
from tests.faults import disk_failing_from
from tests.logs import line, numbered
from tests.nights import Site

DAY = "day=2026-03-10"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory, footfall):
    site = Site(tmp_path_factory.mktemp("loaded"), footfall)
    site.write("10.log", numbered(5, time="23:50:00"))
    site.write("11.log", numbered(3, day="11/Mar/2026", time="00:10:00"))
    site.run()
    return site, tables(site.warehouse)


@pytest.fixture
def whole(site, loaded):
    """Copies the loaded site into `site`, and gives its tables."""
    shutil.copytree(loaded[0].warehouse, site.warehouse)
    shutil.copytree(loaded[0].logs, site.logs, dirs_exist_ok=True)
    return loaded[1]


def cut_short(folder):
    for file in folder.glob("*.parquet"):
        file.write_bytes(file.read_bytes()[:100])


DAMAGE = {
    "a day of events is deleted": lambda root: shutil.rmtree(root / "events" / DAY),
    "a file of events is cut short": lambda root: cut_short(root / "events" / DAY),
    "a day of a report is deleted": lambda root: shutil.rmtree(root / "reports/provinces" / DAY),
    "all that was counted is deleted": lambda root: [
        shutil.rmtree(root / name)
        for name in ("reports", "sessions", "page_views", "_state/first_visits")
    ],
    "a file is copied beside itself": lambda root: shutil.copy(
        next(root.glob(f"events/{DAY}/*")), root / "events" / DAY / "copy.parquet"
    ),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_verify_sees_it_and_a_run_makes_good(site, whole, damage):
    damage(site.warehouse)
    before = site.files()
    assert "footfall rebuild" in site.command("verify", status=1).stdout
    assert site.files() == before
    site.run()
    assert tables(site.warehouse) == whole
    assert "are whole" in site.command("verify").stdout


def test_a_backup_that_is_copied_over_it_doubles_nothing(site, whole):
    backup = shutil.copytree(site.warehouse, site.warehouse.with_name("backup"))
    site.write("12.log", numbered(2, day="12/Mar/2026"))
    site.run()
    expected = tables(site.warehouse)
    shutil.copytree(backup, site.warehouse, dirs_exist_ok=True)
    assert "Set aside" in site.run().said
    assert tables(site.warehouse) == expected


@pytest.mark.parametrize("name", ["ledger.json", "manifest.json"])
def test_a_deleted_state_file_has_a_spare_and_without_it_the_run_refuses(site, whole, name):
    (site.warehouse / "_state" / name).unlink()
    site.clean()
    assert site.count() == 8
    for file in site.warehouse.glob(f"_state/**/{name}"):
        file.unlink()
    assert "Restore the whole warehouse" in site.run(status=1).said
    assert tables(site.warehouse) == whole


def test_lost_events_are_named_and_their_reports_kept(site, whole):
    (site.logs / "10.log").unlink()
    shutil.rmtree(site.warehouse / "events" / DAY)
    site.write("12.log", numbered(2, day="12/Mar/2026") + line("/late"))
    said = site.run(status=1).said
    assert "2026-03-10 are lost" in said and "10.log" in said and "--accept-loss" in said
    site.command("rebuild", "--accept-loss")
    site.run()
    for table in ("provinces", "pages"):
        assert site.query(f"SELECT day(day), sum(pv) FROM {table} GROUP BY 1 ORDER BY 1") == [
            (10, 5),
            (11, 3),
            (12, 2),
        ]
    assert site.query("SELECT pv FROM pv WHERE period = 'month'") == [(10,)]


def test_missing_files_that_come_back_are_taken_back(site, whole, tmp_path):
    (site.logs / "10.log").unlink()
    (site.warehouse / "events" / DAY).rename(tmp_path / "elsewhere")
    site.run(status=1)
    (tmp_path / "elsewhere").rename(site.warehouse / "events" / DAY)
    site.run()
    assert tables(site.warehouse) == whole


def test_status_knows_a_dead_feed_a_gap_and_a_failed_night(site):
    def status(*options, exit):
        return json.loads(site.command("status", "--output", "json", *options, status=exit).stdout)

    days = [datetime.now() - timedelta(back) for back in (6, 4)]
    site.write(
        "a.log", "".join(line(day=f"{day:%d/%b/%Y}") for day in days) + line(day="01/Jan/2090")
    )
    site.run()
    assert "Are logs still arriving?" in site.command("status", status=1).stdout
    found = status("--max-age", 200, exit=0)
    assert (found["days_with_no_log"], found["events"]) == (
        [f"{days[0] + timedelta(1):%Y-%m-%d}"],
        3,
    )

    site.append("a.log", line())
    with disk_failing_from(0):
        site.run(status=1)
    assert "could not write its record" in status("--max-age", 200, exit=1)["problems"][0]
    site.write("notes.txt", "Dear diary\n")
    site.run(status=1)
    assert "notes.txt" in status("--max-age", 200, exit=1)["problems"][0]


def test_addresses_are_no_more_open_than_the_logs(site):
    def open_to_others():
        files = [
            p for p in site.warehouse.rglob("*") if p.is_file() and p.stat().st_mode & stat.S_IROTH
        ]
        return {p.relative_to(site.warehouse).parts[0] for p in files} - {"_state"}, any(
            "visitor_days" in p.parts for p in files
        )

    for folder in site.logs.parents:  # pytest closes its own to others.
        if not folder.stat().st_mode & stat.S_IXOTH:
            folder.chmod(folder.stat().st_mode | 0o011)
    site.write("a.log", line() + "garbage\n").chmod(0o644)
    site.run()
    public = {"reports", "dashboard.html", "footfall.db"}
    assert open_to_others() == (
        public | {"events", "rejects", "page_views", "sessions", "bot_visitors"},
        True,
    )
    site.write("b.log", line(day="11/Mar/2026")).chmod(0o640)
    site.run()
    assert open_to_others() == (public, False)


def test_ctrl_c_takes_one_line_and_leaves_a_record(site, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("etl.load.validation.validate", interrupted)
    site.write("a.log", line())
    assert site.run(status=130).stderr.endswith("\nInterrupted. Nothing stored was harmed.\n")
    assert site.record["exit_status"] == 1
