"""The demo's page in Chromium, from the file and from the server, against the Parquet tables as DuckDB reads them."""

import csv
import json
import re
import shutil
from datetime import date, timedelta
from random import Random

import duckdb
import pytest

from tests.footfall.dashboard import firefox
from tests.footfall.dashboard.screen import Screen, number, unpacked
from tests.serving import serving

# The demo ends on Sunday 28 June 2026.
FORTNIGHT = "day BETWEEN '2026-06-15' AND '2026-06-28'"
VIEWS = "page_views WHERE true"


@pytest.fixture(scope="module")
def sql(demo_warehouse):
    database = duckdb.connect()
    tables = [demo_warehouse / name for name in ("events", "page_views", "sessions")]
    for folder in [*tables, *(demo_warehouse / "reports").iterdir()]:
        rows = database.read_parquet(f"{folder}/**/*.parquet", hive_partitioning=True)
        rows.create_view(folder.name)
    return lambda query: database.sql(query).fetchall()


@pytest.fixture(scope="module")
def server(demo_warehouse, tmp_path_factory):
    settings = tmp_path_factory.mktemp("settings") / "footfall.toml"
    settings.write_text('funnels = { Checkout = ["page=/cart", "page=/checkout", "goal=order"] }')
    with serving(demo_warehouse, "--config", settings) as server:
        yield server


@pytest.fixture(scope="module")
def pages(browser, demo_warehouse, server):
    """One page of each kind for most tests, since each opening has to start plotly."""
    places = {"file": demo_warehouse / "dashboard.html", "server": server.url}
    # West of Greenwich, a date read as local time would slip back a day.
    return {n: Screen(browser, at, timezone_id="America/Los_Angeles") for n, at in places.items()}


def at_the_start(screen):
    screen.go("")
    yield screen
    problems, screen.problems[:] = list(screen.problems), []
    assert problems == []


@pytest.fixture(params=["file", "server"])
def screen(pages, request):
    yield from at_the_start(pages[request.param])


@pytest.fixture
def offline(pages):
    yield from at_the_start(pages["file"])


@pytest.fixture
def served(pages):
    yield from at_the_start(pages["server"])


def traffic(screen):
    return tuple(number(screen.figure(name)) for name in ("pv", "uv", "ips"))


def counted(sql, where):
    return sql(
        f"SELECT count(*), count(DISTINCT visitor_id), count(DISTINCT ip) FROM {VIEWS} AND {where}"
    )[0]


def daily_views(sql, where):
    return [
        n for (n,) in sql(f"SELECT count(*) FROM {VIEWS} AND {where} GROUP BY day ORDER BY day")
    ]


def test_it_opens_on_the_main_figures_with_no_click(screen, sql):
    now = daily_views(sql, FORTNIGHT)
    before = daily_views(sql, "day BETWEEN '2026-06-01' AND '2026-06-14'")

    assert screen.range() == ("2026-06-15", "2026-06-28")
    assert screen.figure("pv") == f"{sum(now):,}"
    assert screen.text("#figure-pv .change") == f"↑ {sum(now) / sum(before) - 1:.1%}"
    assert (screen.trend(), screen.trend(0)) == (now, before)
    for panel, column in (("#content", "page"), ("#china", "province")):
        top = sql(
            f"SELECT {column}, count(*) AS n FROM {VIEWS} AND {FORTNIGHT} AND {column} IS NOT NULL "
            "GROUP BY 1 ORDER BY n DESC, 1 LIMIT 5"
        )
        assert [(row["label"], number(row["pv"])) for row in screen.rows(panel)[:5]] == top
    assert traffic(screen) == counted(sql, FORTNIGHT)
    assert screen.page.locator(".tiles button").count() == 34


def test_session_figures(screen, sql):
    ((sessions, bounce_rate, depth, seconds),) = sql(
        "SELECT count(*), avg((views = 1)::int), avg(views), round(avg(duration_s))::int "
        f"FROM sessions WHERE {FORTNIGHT}"
    )
    assert screen.figure("sessions") == f"{sessions:,}"
    assert screen.figure("bounce_rate") == f"{bounce_rate:.1%}"
    assert screen.figure("depth") == f"{depth:.2f}"
    assert screen.figure("avg_duration_s") == f"{seconds // 60}m {seconds % 60}s"


@pytest.mark.parametrize(
    ("preset", "first", "last"),
    [
        ("yesterday", "2026-06-28", "2026-06-28"),
        ("month", "2026-06-01", "2026-06-28"),
        ("monthBefore", "2026-05-01", "2026-05-31"),
    ],
)
def test_uniques_are_exact_for_a_calendar_period(screen, sql, preset, first, last):
    screen.preset(preset)
    assert screen.range() == (first, last)
    assert traffic(screen) == counted(sql, f"day BETWEEN '{first}' AND '{last}'")


def test_uniques_are_exact_for_any_range(screen, sql):
    rng = Random(1)
    segments = {
        "": "true",
        "device:mobile": "device = 'mobile'",
        "channel=search": "session_channel = 'search'",
    }
    for name, where in segments.items():
        first, last = sorted(date(2026, 5, 25) + timedelta(n) for n in rng.sample(range(35), 2))
        screen.go(f"from={first}&to={last}" + f"&filter={name}" * bool(name))
        assert traffic(screen) == counted(sql, f"day BETWEEN '{first}' AND '{last}' AND {where}")


def test_the_arrows_step_by_the_length_of_the_range(screen):
    screen.preset("month")
    screen.click("#earlier")
    assert screen.range() == ("2026-05-01", "2026-05-31")
    screen.choose("2026-06-09", "2026-06-11")
    screen.click("#later")
    assert screen.range() == ("2026-06-12", "2026-06-14")


def test_a_period_that_the_logs_only_partly_cover_is_not_compared_with(screen):
    screen.preset("days30")
    assert screen.page.locator(".change").count() == 0
    assert "nothing is compared" in screen.text("#overview-note")


def test_the_trend_by_hour_and_by_week(screen, sql):
    screen.click("#grain-week")
    screen.click("#figure-uv")
    weeks = [f"date_trunc('week', day) = '2026-06-{monday}'" for monday in (15, 22)]
    assert screen.trend() == [counted(sql, week)[1] for week in weeks]

    screen.choose("2026-06-18", "2026-06-18")
    hours = dict(sql("SELECT hour, uv FROM hourly WHERE day = '2026-06-18'"))
    assert screen.trend() == [hours.get(hour, 0) for hour in range(24)]


@pytest.mark.parametrize(
    ("button", "where"),
    [
        ("#tile-GD", "province = 'Guangdong'"),
        ("#technology .bars >> text=Mobile", "device = 'mobile'"),
    ],
)
def test_a_click_filters_the_figures_and_the_trend(screen, sql, button, where):
    week = "day >= '2026-06-22'"
    screen.preset("week")
    screen.click(button)
    assert traffic(screen) == counted(sql, f"{week} AND {where}")
    assert screen.trend() == daily_views(sql, f"{week} AND {where}")
    screen.click("#grain-hour")
    assert sum(screen.trend()) == counted(sql, f"{week} AND {where}")[0]

    screen.click("#clear-filter-0")
    assert traffic(screen) == counted(sql, week)


def test_the_keyboard_can_filter_by_channel(screen, sql):
    screen.page.focus("#acquisition .bars button:has-text('Search')")
    screen.page.keyboard.press("Enter")
    screen.settle()
    ((sessions,),) = sql(f"SELECT count(*) FROM sessions WHERE {FORTNIGHT} AND channel = 'search'")
    assert number(screen.figure("sessions")) == sessions
    assert screen.text(":focus").startswith("Search")


LISTS = [
    ("pages", "pv", "pages", "page"),
    ("entryPages", "entries", "pages", "page"),
    ("topics", "pv", "topics", "page_id"),
    ("sources", "sessions", "sources", "source"),
    ("referrers", "pv", "referrers", "referrer_host"),
    ("campaigns", "sessions", "campaigns", "utm_campaign"),
    ("searchTerms", "pv", "search_terms WHERE engine != 'on-site'", "term"),
    ("siteSearch", "pv", "search_terms WHERE engine = 'on-site'", "term"),
    ("provinces", "pv", "provinces", "province"),
    ("cities", "pv", "cities WHERE city IS NOT NULL", "city"),
    ("systems", "pv", "systems", "os"),
    ("networks", "pv", "networks", "network"),
    ("goals", "conversions", "goals WHERE dimension = 'all'", "goal"),
    ("downloads", "downloads", "downloads", "path"),
    ("brokenLinks", "requests", "broken_links", "path"),
    ("errors", "requests", "errors", "path"),
    ("bots", "requests", "bots", "bot"),
    ("latency", "requests", "latency", "path"),
]


def test_lists_equal_their_tables(screen, sql):
    for name, measure, source, key in LISTS:
        rows = f"(SELECT * FROM {source}) WHERE {FORTNIGHT}"
        expected = dict(
            sql(f"SELECT {key}, sum({measure}) AS n FROM {rows} GROUP BY 1 HAVING n > 0")
        )
        screen.go(f"table={name}")
        shown = screen.all_rows()

        if name not in ("goals", "downloads"):  # Their rows overlap.
            assert number(shown.pop()[measure]) == sum(expected.values()), name
        expected.pop(None, None)
        assert expected
        assert expected == {
            label: sum(number(row[measure]) for row in shown if row["label"] == label)
            for label in expected
        }


def test_a_full_table_can_be_searched_and_sorted(screen, sql):
    screen.click("#details-content")
    screen.type("#search", "CATEGORY")
    screen.click("#sort-time_on_page_s")
    screen.click("#sort-time_on_page_s")
    shown = [(row["label"], row["time_on_page_s"]) for row in screen.rows("#details")]
    screen.click("#close")

    times = sql(
        f"SELECT page, sum(total_time_s) / sum(timed_views) AS s FROM pages WHERE {FORTNIGHT} "
        "AND page LIKE '%category%' GROUP BY 1 ORDER BY sum(timed_views) < 5, s"
    )
    assert [page for page, _ in shown] == [page for page, _ in times]
    assert shown[0][1] == f"{times[0][1]:.0f}s"


def test_the_heat_map_averages_each_hour_of_the_week_by_device(screen, sql):
    screen.click("#heatmap-mobile")
    cells = screen.page.eval_on_selector("#heatmap", "chart => chart.data[1].z")
    screen.click("#heatmap-all")
    counts = sql(
        f"SELECT isodow(day) - 1, hour, count(*) / 2 FROM {VIEWS} AND {FORTNIGHT} "
        "AND device = 'mobile' GROUP BY ALL"
    )
    shown = [(day, hour, n) for day, row in enumerate(cells) for hour, n in enumerate(row) if n]
    assert shown == sorted(counts)


def test_every_line_is_accounted_for(screen, sql, demo_warehouse):
    kinds = dict(sql(f"SELECT kind, sum(requests) FROM requests WHERE {FORTNIGHT} GROUP BY 1"))
    assert {kind: number(screen.text(f"#lines-{kind} .count")) for kind in kinds} == kinds

    reasons = dict(
        sql(
            f"SELECT reason, sum(requests) FROM bots WHERE {FORTNIGHT} AND category = 'disguised' GROUP BY 1"
        )
    )
    assert len(reasons) > 1
    assert {each: number(screen.text(f"#lines-{each} .count")) for each in reasons} == reasons
    # The failed requests in the panel include bots', so they have another name.
    assert screen.text("#tab-errors") not in screen.text("#lines-error")

    ((events,),) = sql("SELECT count(*) FROM events")
    ((rejects,),) = sql(f"SELECT count(*) FROM '{demo_warehouse}/rejects/*.parquet'")
    read, blank = (number(screen.text(f"#lines-{name} .count")) for name in ("read", "blank"))
    assert number(screen.text("#lines-rejects .count")) == rejects
    assert read - blank == events + rejects


def test_language_and_theme_follow_the_browser_until_switched(look_at, demo_warehouse):
    phone = {"viewport": {"width": 360, "height": 740}, "is_mobile": True}
    screen = look_at(
        demo_warehouse / "dashboard.html", locale="zh-CN", color_scheme="dark", **phone
    )

    def brightness():
        colour = screen.page.eval_on_selector("body", "e => getComputedStyle(e).backgroundColor")
        return int(re.findall("[0-9]+", colour)[0])

    assert all(word in screen.text("#headline") for word in ("浏览量", "访客数", "IP数", "跳出率"))
    assert screen.rows("#china")[0]["label"] == screen.text("#tile-GD") == "广东"
    assert brightness() < 50
    assert screen.page.eval_on_selector("html", "e => e.scrollWidth") == 360

    for control in ("#language", "#theme", "#tile-GD"):
        screen.click(control)
    figure = screen.figure("pv")
    names = [
        name.replace("\xad", "") for name in screen.page.locator(".tiles button").all_inner_texts()
    ]
    assert {"Henan", "Hubei", "Hebei", "Heilongjiang"} < set(names)
    assert screen.page.eval_on_selector_all(
        ".tiles button", "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    screen.page.reload()
    screen.settle()
    assert "Bounce rate" in screen.text("#headline")
    assert "Guangdong" in screen.text("#filters")
    assert screen.figure("pv") == figure
    assert brightness() > 200

    screen.click("#details-china")
    screen.page.eval_on_selector("#details-rows", "e => e.scrollTo(9999, 0)")
    assert screen.page.eval_on_selector("#details-rows", "e => e.scrollLeft") > 100
    assert screen.page.locator("#details tbody th").first.bounding_box()["x"] > 0
    assert screen.page.eval_on_selector("html", "e => e.scrollWidth") == 360


def test_the_page_holds_no_address_and_no_visitor_id(demo_warehouse, sql):
    page = demo_warehouse / "dashboard.html"
    words = set(re.findall(r"[\w.:-]+", page.read_text("utf-8") + json.dumps(unpacked(page))))
    private = {word for row in sql(f"SELECT DISTINCT ip, visitor_id FROM {VIEWS}") for word in row}
    assert "Guangdong" in words
    assert len(private) > 1000
    assert words.isdisjoint(private)


def test_dates_can_be_typed_key_by_key(screen):
    for field, keys in (("#from", "06052026"), ("#to", "06142026")):
        screen.page.click(field, position={"x": 6, "y": 16})
        screen.page.keyboard.type(keys, delay=20)
    screen.settle()
    assert screen.range() == ("2026-06-05", "2026-06-14")
    assert "from=2026-06-05&to=2026-06-14" in screen.page.url
    screen.back()
    assert screen.range() == ("2026-06-15", "2026-06-28")


def test_back_and_bookmarks_hold_the_whole_view(screen):
    screen.select("#compare", "weekdays")
    chosen = ["#figure-uv", "#grain-week", "#tab-browsers", "#heatmap-mobile"]
    for control in [*chosen, "#details-technology"]:
        screen.click(control)
    screen.type("#search", "chr")
    view = screen.rows("#details"), screen.trend(), screen.trend(0)

    screen.page.reload()
    screen.settle()
    assert (screen.rows("#details"), screen.trend(), screen.trend(0)) == view
    assert {screen.page.get_attribute(control, "aria-pressed") for control in chosen} == {"true"}
    assert screen.page.input_value("#compare") == "weekdays"
    screen.back()
    assert not screen.page.is_visible("#details")
    screen.back()
    assert screen.page.get_attribute("#heatmap-all", "aria-pressed") == "true"


def test_what_changed_finds_the_sale(screen, sql):
    screen.go("from=2026-06-18&to=2026-06-18&compare=weekdays")
    for cause, key in (
        ("pages", "page"),
        ("sources", "coalesce(source, 'Direct')"),
        ("places", "province"),
    ):
        [(name, moved)] = sql(
            f"SELECT {key}, sum(if(day = '2026-06-18', 1, -1)) AS n FROM {VIEWS} "
            "AND day IN ('2026-06-18', '2026-06-11') GROUP BY 1 ORDER BY n DESC LIMIT 1"
        )
        top = screen.rows(f"#changes-{cause}")[0]
        assert (top["label"], top["change"]) == (name, f"+{moved:,}")


def test_conversions_stand_beside_each_row_for_a_named_goal(screen, sql):
    screen.select("#goal", "order")
    lists = {
        "channels": "channel",
        "devices": "device",
        "provinces": "province",
        "referrers": "referrer_host",
    }
    for name, key in lists.items():
        screen.go(f"goal=order&table={name}")
        rates = dict(
            sql(
                f"SELECT lower({key}), avg(list_contains(goals, 'order')::int) FROM sessions WHERE {FORTNIGHT} GROUP BY 1"
            )
        )
        shown = {row["label"].lower(): row["conversion_rate"] for row in screen.rows("#details")}
        both = shown.keys() & rates.keys()
        assert len(both) > 2
        assert {each: shown[each] for each in both} == {each: f"{rates[each]:.1%}" for each in both}
        assert "order" in screen.text("#sort-conversion_rate")


def test_a_table_can_be_saved_copied_and_printed(screen, sql):
    expected = dict(sql(f"SELECT page, count(*) FROM {VIEWS} AND {FORTNIGHT} GROUP BY 1"))
    screen.click("#details-content")
    with screen.page.expect_download() as download:
        screen.page.click("#csv-details")
    saved = download.value.path().read_text("utf-8-sig")
    assert len(expected) > len(screen.rows("#details"))
    assert {row["page"]: int(row["pv"]) for row in csv.DictReader(saved.splitlines())} == expected

    screen.context.grant_permissions(["clipboard-read", "clipboard-write"])
    screen.page.click("#copy-details")
    screen.page.wait_for_selector("text=Rows copied")
    assert (
        screen.page.evaluate("navigator.clipboard.readText()").splitlines()
        == saved.replace(",", "\t").splitlines()
    )

    screen.page.emulate_media(media="print")
    is_cut = screen.page.eval_on_selector("#details-rows", "e => e.scrollHeight > e.clientHeight")
    shows_the_rest = screen.page.is_visible("#overview")
    screen.page.emulate_media(media="screen")
    assert (is_cut, shows_the_rest) == (False, False)


def test_a_mistyped_address_is_said_to_be(screen):
    screen.go("filter=devcie=mobile&rnage=month")
    assert all(text in screen.text("#notice") for text in ("devcie=mobile", "rnage=month"))
    assert (screen.figure("pv"), screen.rows("#content")) == ("–", [])
    screen.go("filter=device=moblie")
    assert screen.figure("pv") == "0"
    assert "Nothing in this range passes" in screen.text("#overview-note")


def test_the_file_says_where_only_the_server_can_answer(offline):
    offline.click("#tile-GD")
    for place in ("#content", "#technology", "#server", "#changes-pages"):
        assert offline.rows(place) == []
        assert "footfall serve" in offline.text(place)
    for filters in ("province=Guangdong&filter=device=mobile", "channel!=search", "page=/"):
        offline.go(f"filter={filters}")
        assert offline.figure("pv") == "–"
    for name in ("funnel", "paths", "retention", "visits"):
        offline.click(f"#screen-{name}")
        assert "footfall serve" in offline.text(f"#{name}-rows")


def test_filters_combine_and_reach_every_list(served, sql):
    served.click("#tile-GD")
    served.click("#technology .bars >> text=Mobile")
    both = f"{FORTNIGHT} AND province = 'Guangdong' AND device = 'mobile'"
    assert traffic(served) == counted(sql, both)
    for panel, measure, rows in (
        ("content", "pv", VIEWS),
        ("world", "pv", VIEWS),
        ("server", "requests", "events WHERE status >= 400"),
    ):
        assert [(number(served.details(panel)[-1][measure]),)] == sql(
            f"SELECT count(*) FROM {rows} AND {both}"
        )
        assert "Province is Guangdong · Device is Mobile" in served.page.text_content(
            "#details-view"
        )

    served.click("#edit-filter-0")
    served.page.select_option("#filter-operator", "!=")
    served.click("#filter-apply")
    served.click("#add-filter")
    served.page.select_option("#filter-operator", "~")
    served.type("#filter-value", "ITEM\n")
    where = "province IS DISTINCT FROM 'Guangdong' AND device = 'mobile' AND page LIKE '%item%'"
    assert traffic(served) == counted(sql, f"{FORTNIGHT} AND {where}")


def test_a_row_filters_to_just_its_own_figure(served):
    # These name their filters themselves. The rest filter by their first dimension, as `pages` does.
    lists = ["pages", "entryPages", "sources", "searchTerms", "cities", "goals", "errors", "bots"]
    for name in lists:
        served.go(f"range=day&compare=off&tab={name}")
        panel = f"section:has(#tab-{name})"
        first = served.rows(panel)[0]
        served.click(f"{panel} tbody button")
        assert served.page.locator(".chip").count() > 0, name
        measure = list(first)[1 + ("detail" in first)]
        assert served.rows(panel)[0][measure] == first[measure], name


def test_under_a_bot_the_page_counts_its_requests(served, sql):
    served.go("filter=bot=Googlebot")
    [(page, count)] = sql(
        f"SELECT page, count(*) AS n FROM events WHERE {FORTNIGHT} AND bot = 'Googlebot' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 1"
    )
    top = served.rows("#content")[0]
    assert (top["label"], number(top["requests"])) == (page, count)
    assert "cannot follow that filter" in served.text("#acquisition")


def test_funnel_paths_retention_and_a_visit(served, server):
    days = {"start": "2026-06-15", "end": "2026-06-28"}
    served.click("#screen-funnel")
    served.click("#removeStep-1")
    served.type("#step-value", "/order/done\n")
    counts = server.get("funnel", step=["page=/cart", "goal=order", "page=/order/done"], **days)
    assert served.page.locator(".step-count b").all_inner_texts() == [
        f"{row['sessions']:,}" for row in counts[1:]
    ]

    served.click("#screen-paths")
    served.type("#path-page", "/checkout\n")
    served.click("#paths-before >> text=/cart")
    assert "/checkout" in [row["label"] for row in served.rows("#paths-after")]

    served.click("#screen-retention")
    first, second, *_ = (row["visitors"] for row in server.get("retention", **days))
    assert served.page.locator(".cohorts td").all_inner_texts()[:2] == [
        f"{first:,}",
        f"{second / first:.1%}",
    ]

    served.go("screen=visits&filter=goal=order")
    served.click(".visit")
    assert re.search(r"(?s)/cart.*/checkout.*goal “order”", served.text("#visit-steps"))


def test_the_main_steps_in_firefox(demo_warehouse, server, sql, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH")
    where = "day BETWEEN '2026-06-05' AND '2026-06-14' AND province = 'Guangdong'"
    with firefox.running(program, tmp_path) as screen:
        for url in ((demo_warehouse / "dashboard.html").as_uri(), server.url):
            screen.open(url)
            assert traffic(screen) == counted(sql, FORTNIGHT)
            for field, keys in (("#from", "06052026"), ("#to", "06142026")):
                screen.click(field)
                screen.type(keys)
            screen.click("#tile-GD")
            assert traffic(screen) == counted(sql, where)
            assert screen.trend() == daily_views(sql, where)
            screen.click("#details-china")
            assert screen.evaluate("document.querySelector('#details').open")
            screen.back()
            assert not screen.evaluate("document.querySelector('#details').open")
        screen.click("#technology button[id*=mobile]")
        assert traffic(screen) == counted(sql, f"{where} AND device = 'mobile'")
