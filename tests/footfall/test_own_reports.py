import sqlite3

import pytest

from tests.logs import IPHONE, line

MOBILE = """
[reports.mobile_pages]
by = ["path"]
measures = ["pv", "uv", "exits"]
where = { device = "mobile" }

[reports.last_pages]
by = "exit_page"
measures = ["sessions"]
"""


def in_database(site, sql):
    return sqlite3.connect(site.warehouse / "footfall.db").execute(sql).fetchall()


def test_they_are_kept_up_to_date_shown_and_exported(site, tmp_path):
    site.write("a.log", line("/a", agent=IPHONE, time="23:50:00") + line("/b"))
    site.run("--config", site.settings(MOBILE))
    assert in_database(site, "SELECT * FROM mobile_pages") == [("2026-03-10", "/a", 1, 1, 1)]

    site.write("b.log", line("/c", agent=IPHONE, day="11/Mar/2026", time="00:10:00"))
    site.run()  # The warehouse remembers them.
    rows = [("2026-03-10", "/a", 1, 1, 0), ("2026-03-11", "/c", 1, 1, 1)]
    assert in_database(site, "SELECT * FROM mobile_pages ORDER BY 1") == rows
    assert in_database(site, "SELECT exit_page FROM last_pages ORDER BY 1") == [("/b",), ("/c",)]
    total = site.command("show", "mobile-pages", "--total", "--limit", 1, "--output", "csv")
    assert total.stdout.split() == ["path,pv,uv,exits", "/a,1,1,0"]
    assert site.command("sql", "SELECT sum(pv) AS pv FROM mobile_pages").stdout.split() == [
        "pv",
        "2",
    ]
    assert "`mobile_pages`" in site.command("ddl").stdout
    site.command("export", tmp_path / "csv")
    assert "2026-03-11,/c,1,1,1" in (tmp_path / "csv/mobile_pages.csv").read_text()


def test_a_changed_one_is_counted_again_and_a_removed_one_goes(site):
    site.write("a.log", line("/a", agent=IPHONE) + line("/b"))
    site.run("--config", site.settings(MOBILE))
    before = site.files()
    changed = MOBILE.partition("[reports.last")[0].replace('"mobile" }', '"desktop" }')
    site.run("--config", site.settings(changed))
    assert in_database(site, "SELECT path FROM mobile_pages") == [("/b",)]
    assert not in_database(site, "SELECT * FROM sqlite_master WHERE name = 'last_pages'")
    assert not (site.warehouse / "reports/last_pages").exists()
    assert {path.split("/")[1] for path in before ^ site.files()} == {"mobile_pages", "last_pages"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reports.x.by = ['pth']", "reports.x: There is no dimension 'pth'; did you mean 'path'"),
        ("reports.x = { by = 'path', measures = 'bounces' }", "does not go with"),
        ("reports.x.by = ['ip']", "cannot list ip"),
        ("reports.x.where = { day = '2026-03-10' }", "every day"),
        ("reports.pages.by = ['path']", "Choose another"),
        ("reports.'../x'.by = ['path']", "small letters"),
        ("reports.x.measure = ['pv']", "did you mean 'measures'"),
        ("database = 'postgresq://me@localhost/web'", "cannot export to postgresq"),
        ("database = 'postgresql://me@localhost'", "names no database"),
    ],
)
def test_a_mistake_in_the_settings_is_found_before_the_work(site, text, cause):
    site.write("a.log", line())
    assert cause in site.run("--config", site.settings(text), status=2).said
    assert not site.warehouse.exists()
