import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.equality import query
from tests.logs import line
from tests.recount import SEGMENTS, headlines, judged, make_sessions

JUNE = ["--from", "2026-06-03", "--to", "2026-06-12"]
IN_JUNE = "day BETWEEN '2026-06-03' AND '2026-06-12'"
TRAFFIC = "count(*), count(DISTINCT visitor_id), count(DISTINCT ip)"
VIEWS = "FROM events ANTI JOIN bot_visitors USING (day, visitor_key) WHERE kind = 'page_view'"


@pytest.fixture
def show(footfall, demo_warehouse):
    def rows(*arguments):
        shown = footfall("show", *arguments, "--output", "json", "--warehouse", demo_warehouse)
        return [tuple(row.values()) for row in json.loads(shown.stdout)]

    return rows


CASES = {
    "a filter on the report's own column, and a limit": (
        ["provinces", *JUNE, "--where", "province=Guangdong", "--limit", "4"],
        f"SELECT day::text, country, province, {TRAFFIC} {VIEWS} AND {IN_JUNE} AND province = 'Guangdong' GROUP BY ALL ORDER BY 1 LIMIT 4",
    ),
    "a filter on another column is counted anew": (
        ["devices", *JUNE, "--where", "path~/ITEM/", "--where", "province!=Beijing"],
        f"SELECT day::text, device, {TRAFFIC} {VIEWS} AND {IN_JUNE} AND path LIKE '%/item/%' AND province IS DISTINCT FROM 'Beijing' GROUP BY ALL ORDER BY 1, 3 DESC, 2",
    ),
    "two values of one column, in a total": (
        ["devices", "--total", "--where", "device=mobile", "--where", "Device = tablet"],
        f"SELECT device, {TRAFFIC} {VIEWS} AND device IN ('mobile', 'tablet') GROUP BY 1 ORDER BY 2 DESC",
    ),
    "nothing stands for unknown": (
        ["topics", "--total", "--where", "page_id="],
        f"SELECT NULL, {TRAFFIC} {VIEWS} AND page_id IS NULL",
    ),
    "numbers compare as numbers": (
        ["requests", "--total", "--where", "status>=400", "--where", "requests>9"],
        "SELECT kind, status, count(*), sum(bytes) FROM events WHERE status >= 400 GROUP BY ALL HAVING count(*) > 9 ORDER BY 3 DESC",
    ),
    "a total of a SQL step": (
        [
            "goals",
            "--total",
            *JUNE,
            "--where",
            "goal=order",
            "--where",
            "dimension=all",
            "--where",
            "device=mobile",
        ],
        f"SELECT 'order', 'all', NULL, count(*), count_if('order' IN goals), count_if('order' IN goals) / count(*) FROM sessions WHERE {IN_JUNE} AND device = 'mobile'",
    ),
}


@pytest.mark.parametrize(("arguments", "sql"), CASES.values(), ids=CASES)
def test_filters_and_totals(show, demo_warehouse, engine, arguments, sql):
    expected = query(demo_warehouse, sql)
    assert expected
    assert show(*arguments, "--engine", engine) == expected


def test_periods_under_a_filter_are_those_of_the_segment(show, demo_warehouse):
    events = judged(demo_warehouse)
    sessions = make_sessions(events)
    views = [event for event in events if event.kind == "page_view"]
    expected = {
        (period, str(start), *rest)
        for period, start, device, *rest in headlines(views, sessions, SEGMENTS["device"])
        if device == "mobile"
    }
    assert set(show("pv", "--where", "device=mobile")) == expected


@pytest.mark.parametrize("where", ["", "device=mobile"])
def test_a_totals_new_visitors_are_those_who_had_not_come_before(show, demo_warehouse, where):
    [(_, uv, _, new, returning, *_)] = show(
        "pv", "--total", *JUNE, *["--where", where] * bool(where)
    )
    only = "AND device = 'mobile'" * bool(where)
    visitors = (
        f"SELECT min(day) AS first {VIEWS} {only} GROUP BY visitor_id HAVING bool_or({IN_JUNE})"
    )
    counts = f"SELECT count(*), count_if(first >= '2026-06-03'), count_if(first < '2026-06-03') FROM ({visitors})"
    assert [(uv, new, returning)] == query(demo_warehouse, counts)
    assert returning


def test_a_range_with_no_days_has_no_rows(show):
    for options in ([], ["--total"], ["--where", "browser=Chrome"]):
        assert show("provinces", "--from", "2030-01-01", *options) == []


# The two clocks are 25 hours apart, so at least one never shows this machine's date.
@pytest.mark.parametrize(
    ("offset", "zone", "hours"),
    [("+1400", None, 14), ("-1100", None, -11), ("+1300", "Pacific/Kiritimati", 14)],
)
def test_yesterday_is_the_sites(site, offset, zone, hours):
    today = (datetime.now(UTC) + timedelta(hours=hours)).date()
    days = [today - timedelta(back) for back in (2, 1, 0)]
    site.write("a.log", "".join(line(day=f"{day:%d/%b/%Y}", offset=offset) for day in days))
    site.clean(timezone=zone)
    # The total needs tables that the clean stage alone does not make.
    total = site.command("show", "hosts", "--from", "yesterday", "--total", "--output", "csv")
    assert total.stdout.split() == ["host,pv,uv,ips", ",2,1,1"]
    shown = site.command("show", "hosts", "--from", "yesterday", "--to", "Yesterday").stdout
    assert [row.split()[0] for row in shown.splitlines()] == ["day", str(days[1])]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["province"], "did you mean 'provinces'"),
        (["provinces", "--where", "devise=mobile"], "did you mean 'device'"),
        (["provinces", "--where", "mobile"], "COLUMN=VALUE"),
        (["errors", "--where", "status=bad"], "cannot be 'bad'"),
        (["errors", "--where", "status~4"], "not text"),
        (["provinces", "--where", "status=200"], "cannot be filtered by status"),
        (["provinces", "--limit", "-1"], "cannot be -1"),
        (["provinces", "--from", "2026-06-02", "--to", "2026-06-01"], "is after"),
    ],
)
def test_a_mistake_is_named(footfall, demo_warehouse, arguments, cause):
    assert cause in footfall("show", *arguments, "--warehouse", demo_warehouse, status=2).said
