"""`unload`, `--reload`, and a changed way of reading."""

import gzip
import sqlite3
import zipfile

from tests.equality import tables
from tests.logs import line, numbered
from tests.nights import Site

TIMED = '$remote_addr - - [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" $request_time'


def test_an_unloaded_log_is_as_if_it_had_never_come(site, footfall, tmp_path):
    kept = numbered(3, day="11/Mar/2026", time="00:05:00")
    site.write("kept.log", kept)
    wrong = site.write("wrong.log", numbered(4, time="23:55:00") + "\ngarbage\n")
    site.run()
    content = wrong.read_bytes()
    wrong.unlink()
    assert "4 events and 1 reject." in site.command("unload", wrong).stdout
    site.write("renamed.gz", gzip.compress(content + line("/more").encode()))
    assert "it was unloaded" in site.run().said

    reference = Site(tmp_path / "reference", footfall)
    reference.write("kept.log", kept)
    reference.store()
    assert tables(site.warehouse) == tables(reference.warehouse)
    assert sqlite3.connect(site.warehouse / "footfall.db").execute(
        "SELECT sum(pv) FROM hosts"
    ).fetchall() == [(3,)]

    site.command("run", "--reload", site.logs / "renamed.gz")
    assert (site.count(), site.count("rejects")) == (8, 1)


def test_unloading_refuses_a_name_that_is_unknown_or_now_means_another_log(site):
    log = site.write("access.log", numbered(3))
    site.clean()
    site.write("access.log", numbered(3, day="11/Mar/2026"))
    assert "has been replaced" in site.command("unload", log, status=2).said
    assert "No log has been loaded" in site.command("unload", site.logs / "other", status=2).said
    assert site.count() == 3


def test_the_lines_that_a_copy_left_to_an_unloaded_log_come_back(site):
    part = site.write("a.log", numbered(10, start=5))
    site.write("month.log", numbered(20))
    site.clean()
    assert "month.log" in site.command("unload", part).said
    site.clean()
    assert site.count() == 20


def test_another_way_of_reading_reaches_the_files_that_are_there_and_names_the_rest(site):
    def timed(start):
        return numbered(2, start).replace("\n", " 0.250\n")

    site.write("a.log", timed(0))
    gone = site.write("gone.log", timed(2))
    site.write("old.log", numbered(2, 4))
    with zipfile.ZipFile(site.logs / "more.zip", "w") as archive:
        archive.writestr("b.log", timed(6))
    site.clean()
    gone.unlink()
    notices = " ".join(site.clean(log_format=TIMED)["notices"])
    assert site.query("SELECT path FROM events WHERE duration_ms = 250 ORDER BY 1") == [
        (f"/p{n}",) for n in (0, 1, 6, 7)
    ]
    assert site.count() == 8
    assert "old.log keeps the rows" in notices and "gone.log." in notices
    for options in ({"log_format": TIMED}, {}):
        assert site.clean(**options)["counts"]["lines"] == 0


def test_another_zone_for_an_input_moves_its_rows(site):
    def settings(zone):
        way = "log_format = '$time_iso8601 $remote_addr $request_uri'"
        return site.settings(f"inputs = [{{ path = '{site.logs}', timezone = '{zone}', {way} }}]")

    for name in "ab":
        site.write(f"{name}.log", f"2026-03-10T12:00:00 192.0.2.1 /{name}\n")
    site.clean(config=settings("UTC"))
    site.clean(config=settings("Asia/Shanghai"))
    assert site.query("SELECT hour(time), count(*) FROM events GROUP BY 1") == [(4, 2)]


def test_a_new_secret_parameter_goes_from_stored_events_and_reports(site):
    log = site.write("a.log", line("/find?q=hunter2", referrer="https://a.example/?q=hunter2"))
    site.run()
    log.unlink()
    site.write("b.log", line("/other", day="11/Mar/2026"))
    site.run("--config", site.settings('secret_parameters = ["q"]'))
    assert site.count() == 2
    assert "hunter2" not in repr(tables(site.warehouse))
