"""Sites on which a dashboard easily misleads, from the file and from the server."""

from datetime import UTC, date, datetime, timedelta

import pytest

from tests.footfall.dashboard.screen import Screen, number
from tests.logs import GOOGLEBOT, IPHONE, line
from tests.nights import Site
from tests.serving import serving

LAST = date(2026, 10, 4)  # A Sunday.
MISSING = [date(2026, 9, day) for day in (15, 16, 17)]
SETTINGS = """
log_format = '$remote_addr - - [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" $host $request_time'
goals = { order = "^/order" }
page_views = { behaviour = false }
"""


def on_both(browser, site):
    with serving(site.warehouse) as server:
        places = {"file": site.warehouse / "dashboard.html", "server": server.url}
        screens = {name: Screen(browser, place) for name, place in places.items()}
        yield screens
        for screen in screens.values():
            screen.context.close()
    assert [problem for screen in screens.values() for problem in screen.problems] == []


@pytest.fixture(scope="module")
def flat_pages(browser, footfall, tmp_path_factory):
    """The same 96 visitors and views every day. The log ends at 07:00, and lacks three days."""
    site = Site(tmp_path_factory.mktemp("flat"), footfall)
    days = [LAST - timedelta(back) for back in (*range(366, 362, -1), *range(66, -1, -1))]
    lines = [
        line(ip=f"192.0.2.{n + 1}", day=f"{day:%d/%b/%Y}", time=f"{n // 4:02}:{n % 4 * 15:02}:00")
        for day in days
        for n in range(0 if day in MISSING else 28 if day == LAST else 96)
    ]
    site.write("access.log", "".join(lines))
    site.run("--config", site.settings("page_views = { behaviour = false }"))
    yield from on_both(browser, site)


@pytest.fixture(params=["file", "server"])
def flat(flat_pages, request):
    return flat_pages[request.param]


def is_flat(screen):
    changes = screen.changes()
    return "pv" in changes and set(changes.values()) <= {"0.0%", "0.0 pts"}


@pytest.mark.parametrize(
    "view",
    [
        *("range=day", "range=yesterday", "range=week", "range=days14"),
        "from=2026-10-01&to=2026-10-07",  # It runs past the log's end.
        "from=2026-09-21&to=2026-09-27",  # The week before it lacks three days.
        "from=2026-09-14&to=2026-09-20",
    ],
)
def test_a_flat_site_shows_no_change(flat, view):
    flat.go(view)
    assert is_flat(flat), flat.changes()
    assert flat.page.locator(".causes tr").count() == 0


def test_this_months_visitors_are_96_against_96(flat):
    flat.go("range=month")
    assert (flat.figure("pv"), flat.figure("uv"), is_flat(flat)) == ("316", "96", True)
    assert flat.page.get_attribute("#change-uv .change", "title") == "96 against 96"
    assert "1 Oct – 3 Oct 2026 with 1 Sept – 3 Sept 2026" in flat.text("#overview-note")


def test_a_day_with_no_log_is_a_gap_and_a_short_one_is_marked(flat):
    flat.go("from=2026-09-14&to=2026-09-19")
    assert flat.trend() == [96, None, None, None, 96, 96]
    flat.go("from=2026-09-18&to=2026-09-18")
    assert flat.changes() == {}
    assert "nothing is compared" in flat.text("#overview-note")
    flat.go("from=2026-08-01&to=2026-10-04&interval=month&table=trend")
    assert [row.get("detail") for row in flat.rows("#details")] == [None, *["covered in part"] * 2]


def test_short_weeks_are_paired_with_as_many_days(flat):
    flat.go("from=2026-08-27&to=2026-09-08&interval=week")
    assert flat.trend() == flat.trend(0) == [4 * 96, 7 * 96, 2 * 96]


def test_a_sunday_is_compared_with_saturday_the_sunday_before_and_last_year(flat):
    flat.go("range=day")
    for kind, day in (
        ("previous", "3 Oct 2026"),
        ("weekdays", "27 Sept 2026"),
        ("year", "5 Oct 2025"),
    ):
        flat.select("#compare", kind)
        assert (flat.text("#legend .before"), is_flat(flat)) == (day, True)


def test_the_last_30_days_are_compared_with_30_days_when_they_are_a_month(site, look_at):
    days = [date(2026, 6, 30) - timedelta(back) for back in range(61)]
    hours = ("00:10:00", "23:50:00")
    site.write(
        "a.log", "".join(line(day=f"{d:%d/%b/%Y}", time=t) for d in days[::-1] for t in hours)
    )
    site.run()
    screen = look_at(site.warehouse / "dashboard.html", "range=days30")
    assert (screen.text("#legend .before"), screen.changes()["pv"]) == (
        "2 May – 31 May 2026",
        "0.0%",
    )


def timed(url, minute, seconds=0.01, host="example.com", **overrides):
    clock = f"{minute // 60:02}:{minute % 60:02}:00"
    return f"{line(url, time=clock, **overrides)[:-1]} {host} {seconds}\n"


def wide_site():
    """2,600 paths, all busier than the few that matter."""
    for n in range(2600 * 7):
        yield timed(f"/p/{n % 2600}", n // 20, ip=f"10.1.{n // 250}.{n % 250}")
    for n in range(5):
        reader = {"ip": f"192.0.2.{n + 1}"}
        yield timed("/long-read", 600, **reader)
        yield timed("/slow", 620, seconds=9, **reader)
    yield timed("/noise", 600, seconds=60, ip="192.0.2.9")
    yield timed("/releases/1.2.3.4/", 629, ip="192.0.2.9")
    for n in range(10, 26):
        yield timed(f"/releases/{['2.0.0.1', '1.2.3.4'][n % 2]}/", 629, ip=f"198.51.100.{n}")
    yield timed("/order", 630, ip="198.51.100.10", method="POST")
    yield timed("/gone", 700, status=404, referrer="https://example.org/links")
    yield from (timed("/scanned", n, status=404, agent=GOOGLEBOT) for n in range(50))
    for n, source in enumerate(("mail", "wechat", "sms")):
        yield timed(
            f"/?utm_source={source}&utm_campaign=spring", 800, ip=f"192.0.2.{20 + n}", agent=IPHONE
        )
    yield timed("/仓库?p=12", 900, host="example.net")
    yield timed("/仓库?p=13", 900, host="example.net")


@pytest.fixture(scope="module")
def wide_pages(browser, footfall, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("wide"), footfall)
    site.write("access.log", "".join(wide_site()))
    site.run("--config", site.settings(SETTINGS))
    yield from on_both(browser, site)


@pytest.fixture(params=["file", "server"])
def wide(wide_pages, request):
    return wide_pages[request.param]


def test_the_slowest_the_longest_read_and_a_broken_link_are_found(wide):
    wide.go("tab=latency")
    assert (wide.rows("#server")[0]["label"], wide.rows("#server")[0]["p95_ms"]) == (
        "/slow",
        "9,000 ms",
    )
    assert [(row["label"], row["detail"]) for row in wide.rows("#broken")] == [
        ("/gone", "from example.org/links")
    ]
    wide.click("#details-content")
    wide.click("#sort-time_on_page_s")
    assert (wide.rows("#details")[0]["label"], wide.rows("#details")[0]["time_on_page_s"]) == (
        "/long-read",
        "20m 0s",
    )


def test_a_campaign_has_one_total_and_a_device_with_no_conversions_has_0(wide):
    wide.go("tab=campaigns")
    assert [row["sessions"] for row in wide.rows("#acquisition") if row["label"] == "spring"] == [
        "3"
    ]
    assert {row["label"]: row["conversion_rate"] for row in wide.rows("#technology")}[
        "Mobile"
    ] == "0.0%"


def test_versions_are_two_rows_and_a_pasted_url_is_found(wide):
    wide.go("table=entryPages&search=/p/0")
    wide.type("#search", "https://example.com/p/0?utm_source=x#top")
    assert [row["label"] for row in wide.rows("#details")] == ["/p/0"]
    wide.go("table=pages&search=releases")
    labels = [row["label"] for row in wide.rows("#details")]
    assert labels == ["/releases/1.2.3.4/", "/releases/2.0.0.1/"]


def test_the_server_has_every_row_and_a_switch_between_sites(wide_pages):
    served = wide_pages["server"]
    served.go("table=pages")
    served.type("#search", "https://example.net/%E4%BB%93%E5%BA%93?from=share&p=12")
    assert [row["label"] for row in served.rows("#details")] == ["/仓库?p=12"]
    served.click("#close")
    served.select("#sites", "example.net")
    assert (number(served.figure("pv")), len(served.rows("#content"))) == (2, 2)


def test_a_following_page_shows_new_lines_unasked(site, look_at):
    now = datetime.now(UTC) - timedelta(minutes=2)
    when = {"day": f"{now:%d/%b/%Y}", "time": f"{now:%H:%M:%S}", "offset": "+0000"}
    site.write("access.log", line(**when))
    with serving(site.warehouse, "--follow", site.logs) as server:
        screen = look_at(server.url)
        assert screen.text("#live") == "1 visitor in the last 30 minutes"
        site.append("access.log", line("/b", ip="192.0.2.2", **when))
        screen.page.wait_for_selector("#live >> text=2 visitors")
        screen.settle()
        assert (screen.figure("pv"), len(screen.rows("#content"))) == ("2", 2)
        screen.context.close()
