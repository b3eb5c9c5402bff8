"""Masked addresses, expiry and erasure."""

import random
import shutil
from datetime import date, timedelta

import pytest

from tests import traffic
from tests.equality import tables
from tests.logs import IPHONE, line
from tests.nights import Site

ABOUT_PEOPLE = ("events", "rejects", "page_views", "sessions", "bot_visitors")
LI, WANG = "202.96.134.133", "202.96.134.7"
MASKED = 'privacy.addresses = "masked"\n'


def reports(site):
    return {name: rows for name, rows in tables(site.warehouse).items() if name not in ABOUT_PEOPLE}


def everything_in(site):
    others = [p for p in site.warehouse.rglob("*") if p.is_file() and p.suffix != ".parquet"]
    return repr(tables(site.warehouse)) + repr([path.read_bytes() for path in others])


def ago(days):
    return date.today() - timedelta(days)


def on(days_ago, *arguments, **overrides):
    return line(*arguments, day=f"{ago(days_ago):%d/%b/%Y}", **overrides)


@pytest.fixture
def other(footfall, tmp_path):
    return Site(tmp_path / "other", footfall)


@pytest.mark.parametrize("from_the_start", [True, False])
def test_masks_leave_places_and_uniques_exact(site, other, from_the_start):
    first = line(ip=LI) + line(ip=WANG) + line(ip="2001:db8:1:2::9") + line(ip=LI, status="x")
    second = line(ip=LI, day="11/Mar/2026") + line(ip=LI, day="11/Mar/2026", agent=IPHONE)
    masked = ["--config", site.settings(MASKED)]
    site.write("a.log", first)
    site.run(*masked * from_the_start)
    site.write("b.log", second)
    site.run(*masked * (not from_the_start))
    other.write("a.log", first + second)
    other.store()
    assert reports(site) == reports(other)
    assert site.query("SELECT DISTINCT ip, peer FROM events ORDER BY 1") == [
        ("2001:db8:1::",) * 2,
        ("202.96.134.0",) * 2,
    ]
    stored = everything_in(site)
    [plain_keys] = other.query(f"SELECT ip_key, visitor_id FROM events WHERE ip = '{WANG}'")
    assert [text for text in (LI, WANG, *map(str, plain_keys)) if text in stored] == []

    before = tables(site.warehouse)
    site.command("rebuild")
    assert tables(site.warehouse) == before
    unmasked = site.settings('privacy.addresses = "full"')
    assert "cannot be undone" in site.run("--config", unmasked, status=2).said


@pytest.mark.parametrize("settings", ["", MASKED])
def test_a_forgotten_address_is_nowhere_and_does_not_come_back(site, other, settings):
    theirs = line("/li", ip=LI) + line("/li", ip=LI, day="11/Mar/2026") + line(ip=LI, status="x")
    rest = line(ip=WANG) + line(ip=WANG, day="11/Mar/2026")
    log = site.write("a.log", rest + theirs)
    site.run("--config", site.settings(settings))
    # A masked reject no longer says whose it is.
    said = site.command("forget", "--ip", LI).stdout
    assert f"Erased 2 events and {'0 rejects' if settings else '1 reject'}." in said
    other.write("a.log", rest)
    other.store()
    assert reports(site) == reports(other)

    site.write("late.log", line("/li", ip=LI, day="09/Mar/2026"))
    assert "Erased or expired" in site.command("run", "--reload", site.logs).stdout
    assert (site.record["withheld"], site.count("rejects")) == (3, 1)
    assert reports(site) == reports(other)
    assert LI not in everything_in(site)
    log.write_text(on(-3, ip=LI))  # By then the address may be someone else's.
    site.run()
    assert site.count() == 3


def test_a_visitor_or_a_user_is_forgotten(site, engine):
    logged_in = line("/account", ip="192.0.2.9").replace(" - - ", " - zhang ")
    site.write("a.log", line(ip=LI) + line(ip=LI, agent=IPHONE) + logged_in)
    site.run()
    [(visitor,)] = site.query("SELECT visitor_id FROM events WHERE device = 'mobile'")
    whom = ["--visitor", visitor, "--user", "zhang"]
    assert "Erased 2 events" in site.command("forget", *whom, "--engine", engine).stdout
    assert site.query("SELECT ip, device FROM page_views") == [(LI, "desktop")]


@pytest.mark.parametrize("whom", [[], ["--ip", "202.96.134.0/24"]])
def test_forget_must_know_whom(site, whom):
    assert "--ip" in site.command("forget", *whom, status=2).said


def test_expired_days_keep_their_reports(site, other):
    old = "".join(on(days, ip=ip) for days in range(30, 10, -1) for ip in (LI, WANG))
    for each in (site, other):
        each.write("old.log", old + on(11, ip=LI, status="x"))
        each.write("new.log", on(10) + on(9) + on(1))
    keep = ["--config", site.settings("privacy.keep_days = 10")]
    assert "Expired 40 events of 20 days" in site.run(*keep).said
    other.store()
    assert reports(site) == reports(other)
    assert LI not in everything_in(site)
    kept = [path for path in site.files() if path.startswith("_state/visitor_days")]
    assert {path.split("=")[1][:10] for path in kept} == {str(ago(n)) for n in (10, 9, 1)}

    site.write("late.log", on(20, "/late"))
    site.run(*keep)
    assert site.record["withheld"] == 1
    site.command("rebuild", *keep)
    assert reports(site) == reports(other)
    site.command("verify")

    total = ["show", "pv", "--total", "--output", "csv"]
    assert f"Count from {ago(10)}" in site.command(*total, "--from", ago(15), status=2).said
    shown = site.command(*total)
    assert "Left out 20 days" in shown.said and shown.stdout.split()[1].startswith("3,1,1,")


def test_a_new_time_zone_replaces_no_day_with_a_remnant(site):
    site.write("a.log", "".join(on(n, time=t) for n in (4, 3, 2) for t in ("12:00:00", "23:30:00")))
    keep = ["--config", site.settings("privacy.keep_days = 3")]
    site.run(*keep, "--timezone", "Asia/Shanghai")
    site.command("rebuild", *keep, "--timezone", "Asia/Tokyo")
    days = site.query("SELECT start, pv FROM pv WHERE period = 'day' ORDER BY 1")
    assert days == [(ago(4), 2), (ago(3), 2), (ago(2), 2), (ago(1), 1)]
    assert site.count() == 3


def test_masks_change_no_count_of_varied_traffic(site, other):
    days = ["".join(day) for day in traffic.daily_logs(random.Random(5), 3, True, True)]
    for number, day in enumerate(days):
        site.write(f"{number}.log", day)
        site.store(site.settings(MASKED + traffic.SETTINGS))
    shutil.copytree(site.logs, other.logs, dirs_exist_ok=True)
    other.store(other.settings(traffic.SETTINGS))
    masked, plain = reports(site), reports(other)
    for name in ("pv", "provinces", "cities", "hourly"):
        assert masked[name] == plain[name], name


def test_a_run_record_quotes_no_address(site):
    site.write("a.log", line() * 20 + line(ip=LI, status="x") * 20)
    assert LI in site.run(status=1).said
    assert "202.96.134.0" in site.record["problems"][0] and LI not in everything_in(site)


@pytest.mark.parametrize("how", ["forget", "mask", "expire"])
def test_files_that_were_set_aside_do_not_keep_a_person(site, how):
    site.write("a.log", line(ip=LI, day=f"{ago(20):%d/%b/%Y}"))
    site.clean()
    [stored] = site.warehouse.glob("events/*/*.parquet")
    shutil.copy(stored, stored.with_name("copy.parquet"))
    site.run("--config", site.settings("privacy.keep_days = 30"))
    assert len([*site.warehouse.glob("_state/strays/**/*.parquet")]) == 1
    if how == "forget":
        site.command("forget", "--ip", LI)
    else:
        site.run("--config", site.settings(MASKED if how == "mask" else "privacy.keep_days = 10"))
    assert not [*site.warehouse.glob("_state/strays/**/*.parquet")]
