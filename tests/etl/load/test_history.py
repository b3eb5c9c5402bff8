"""One warehouse never mixes two definitions."""

import re
import shutil

import pytest

from etl.derive.deriver import data_versions
from etl.load import history
from tests.equality import tables
from tests.logs import line

OWN, OTHER = "https://www.example.com/", "https://blog.example.org/"
NEWER_LIST = {"publicsuffixlist": "99"}


def test_a_changed_rule_reaches_history_with_no_raw_logs(site):
    site.write("old.log", line("/a") + line("/admin"))
    site.clean()
    shutil.rmtree(site.logs)
    site.logs.mkdir()
    site.write("new.log", line("/admin", day="11/Mar/2026"))
    record = site.clean(config=site.settings("page_views.exclude = ['^/admin']"))
    assert site.query("SELECT path FROM events WHERE kind = 'page_view'") == [("/a",)]
    assert "page_views" in record["notices"][0]


def test_a_run_with_no_settings_keeps_the_rules_and_a_settings_file_restates_them(site):
    site.write("a.log", line("/admin"))
    site.clean(config=site.settings("page_views.exclude = ['^/admin']"), timezone="UTC")
    site.append("a.log", line("/admin"))
    site.clean()
    assert site.query("SELECT kind, hour, count(*) FROM events GROUP BY ALL") == [("other", 4, 2)]
    site.clean(config=site.settings(""))
    assert site.query("SELECT kind, hour, count(*) FROM events GROUP BY ALL") == [
        ("page_view", 4, 2)
    ]


def test_a_new_zone_moves_rows_between_days_and_a_half_written_line_with_them(site):
    late = line("/b", day="09/Mar/2026", time="16:30:00", offset="+0000")
    site.write("a.log", late + late[:-1])
    site.clean()
    site.clean(timezone="Asia/Shanghai")
    site.append("a.log", "\n")
    site.clean()
    assert (
        site.query("SELECT day::text, hour, utc_offset FROM events") == [("2026-03-10", 0, 0)] * 2
    )
    assert [path.name for path in (site.warehouse / "events").iterdir()] == ["day=2026-03-10"]


def test_another_geo_file_reaches_history(site, shared):
    site.write("a.log", line(ip="81.2.69.160"))
    site.clean()
    assert site.query("SELECT country, city FROM events") == [("GB", None)]
    site.clean(config=site.settings(f"geo = '{shared}/geo/GeoIP2-City-Test.mmdb'"))
    assert site.query("SELECT country, city FROM events") == [("GB", "London")]


def test_two_offsets_at_one_moment_need_a_zone(site):
    site.write("a.log", line(time="11:00:00") + line(time="13:00:00"))
    site.clean()
    site.write("b.log", line(time="04:00:00", offset="+0000"))
    assert "--timezone" in site.clean(status=2)["problems"][0]
    assert site.count() == 2
    site.clean(timezone="Asia/Shanghai")
    assert site.query("SELECT hour FROM events ORDER BY 1") == [(11,), (12,), (13,)]


@pytest.mark.parametrize("order", [1, -1])
def test_the_sites_domain_does_not_depend_on_the_order_of_arrival(site, order):
    days = [
        line("/x.png", referrer=OTHER)
        + line("/x.png", referrer="https://image.baidu.com/") * 9
        + line(referrer=OTHER),
        line("/x.png", referrer=OWN, day="11/Mar/2026") * 2 + line(referrer=OWN, day="11/Mar/2026"),
    ]
    for n, content in enumerate(days[::order]):
        site.write(f"{n}.log", content)
        record = site.clean()
    assert any("example.com" in notice for notice in record["notices"])
    assert site.query("SELECT channel FROM events WHERE path = '/a' ORDER BY day") == [
        ("referral",),
        ("internal",),
    ]


def test_untrusted_forwarders_are_named(site):
    site.write("a.log", line(ip="198.51.100.8").replace("\n", ' "203.0.113.9"\n'))
    assert "198.51.100.8" in site.clean()["notices"][0]
    site.clean(config=site.settings("trusted_proxies = ['198.51.100.0/24']"))
    assert site.query("SELECT ip FROM events") == [("203.0.113.9",)]


def test_newer_data_that_changes_no_row_rewrites_no_file(site, monkeypatch):
    site.write("a.log", line(referrer=OTHER) + line(day="11/Mar/2026"))
    site.run()
    before = site.files()
    monkeypatch.setattr(history, "data_versions", lambda *data: data_versions(*data) | NEWER_LIST)
    assert "changed the events of 0 days" in site.run().said
    assert site.files() == before
    assert site.record["versions"].items() >= NEWER_LIST.items()
    assert "Changed since" not in site.run().said


def test_newer_data_rewrites_only_the_days_that_it_changes(site, shared, footfall, tmp_path):
    addresses = {"01": "192.0.2.1", "10": "81.2.69.160", "20": "192.0.2.2"}
    for day, address in addresses.items():
        site.write(f"{day}.log", line(ip=address, day=f"{day}/Mar/2026"))
    site.run()
    before = site.files()
    settings = site.settings(f"geo = '{shared}/geo/GeoIP2-City-Test.mmdb'")
    site.run("--config", settings)

    # Later days' returns follow from who came before them.
    gone = [path for path in before - site.files() if not path.startswith("_state/returns")]
    replaced = {day for path in gone for day in re.findall(r"day=([\d-]+)", path)}
    assert replaced == {"2026-03-10"}
    footfall("run", site.logs, "--config", settings, "--warehouse", tmp_path / "anew")
    assert tables(site.warehouse) == tables(tmp_path / "anew")
    assert ("London",) in site.query("SELECT city FROM cities")
