"""The page in Chromium, for warehouses with hostile text, missing fields, odd dates or nothing."""

from datetime import UTC, datetime

from etl.events import EVENTS
from footfall.dashboard.page import write
from tests.footfall.dashboard import large_site
from tests.footfall.dashboard.screen import number
from tests.stored import save, store

DAY = {"day": "2026-03-10"}


def headline(start, pv, uv=1, period="day"):
    return {"period": period, "start": start, "pv": pv, "uv": uv, "ips": uv - 1}


def page_of(root, tables, filled=EVENTS.names, **facts):
    warehouse = store(root, tables)
    warehouse.manifest = warehouse.manifest.model_copy(update={"filled_columns": filled, **facts})
    return write(save(warehouse))


def test_log_text_stays_text(tmp_path, look_at):
    probe = "/</script><b id=probe>"
    paths = [probe, "/😀", "/a%00b", "/%FF", "/A", "/a", "/" + "x" * 7999, "__proto__", "{name}"]
    tables = {
        "pv": [headline("2026-03-10", len(paths))],
        "pages": [DAY | {"page": path, "pv": 1} for path in paths],
        "referrers": [DAY | {"referrer_host": "javascript:void(0)", "pv": 1}],
        "search_terms": [DAY | {"engine": "constructor", "term": "=1+1", "pv": 1}],
        "countries": [DAY | {"country": probe, "pv": 1}],
    }
    screen = look_at(page_of(tmp_path, tables, site_domain=probe))

    assert screen.text("h1") == probe
    shown = {row["label"] for row in screen.details("content")[:-1]}
    assert len(shown) == len(paths)
    assert shown >= {path for path in paths if len(path) < 100}
    assert screen.details("acquisition", "referrers")[0]["label"] == "javascript:void(0)"
    term = screen.details("acquisition", "searchTerms")[0]
    assert (term["label"], term["detail"]) == ("=1+1", "constructor")
    screen.click("#details-acquisition")
    with screen.page.expect_download() as download:
        screen.page.click("#csv-details")
    assert download.value.path().read_text("utf-8").splitlines()[1].startswith("'=1+1,")
    assert screen.page.get_attribute("#world .name", "title") == probe
    assert screen.page.locator("#probe, main a").count() == 0
    assert screen.page.eval_on_selector("html", "e => e.scrollWidth - e.clientWidth") == 0


def test_the_policy_forbids_requests_and_other_scripts(tmp_path, look_at):
    screen = look_at(page_of(tmp_path, {}))
    outcome = screen.page.evaluate(
        """async () => {
            const script = document.createElement("script");
            script.textContent = "window.ran = true";
            document.body.append(script);
            const fetched = await fetch("data:,x").then(() => true, () => false);
            return [fetched, "ran" in window];
        }"""
    )
    assert outcome == [False, False]
    assert screen.problems
    assert all("Content Security Policy" in problem for problem in screen.problems)
    screen.context.close()
    screen.problems.clear()


def test_a_warehouse_with_nothing_in_it(tmp_path, look_at):
    screen = look_at(page_of(tmp_path, {}, filled=[]))
    assert screen.text("#notice") == "No log has been loaded yet."
    assert (screen.figure("pv"), screen.figure("bounce_rate")) == ("–", "–")


def test_a_log_with_no_page_views_and_few_fields(tmp_path, look_at):
    tables = {
        "requests": [DAY | {"kind": "error", "status": 404, "requests": 3}],
        "errors": [DAY | {"status": 404, "path": "/gone", "requests": 3}],
    }
    screen = look_at(page_of(tmp_path, tables, filled=["path", "status"], blank_lines=2))

    assert screen.range() == ("2026-03-10", "2026-03-10")
    assert "No line counts as a page view" in screen.text("#notice")
    assert number(screen.text("#lines-error .count")) == 3
    assert screen.rows("#server")[0]["label"] == "/gone"
    screen.click("#tab-latency")
    screen.click("#tab-topics")
    lacks = {
        "#technology": "user_agent",
        "#acquisition": "referrer",
        "#server": "duration_ms",
        "#content": "topicId",
        "#china": "(ip)",
        "#conversion": "[goals]",
    }
    assert [panel for panel, field in lacks.items() if field not in screen.text(panel)] == []


def test_stray_days_are_kept_but_not_opened_on(tmp_path, look_at):
    views = {"1970-01-01": 1, "2013-09-18": 500, "2013-09-19": 300, "2099-01-01": 2}
    figures = [headline(day, pv, uv=10) for day, pv in views.items()]
    week = headline("2013-09-16", 800, uv=17, period="week")
    screen = look_at(page_of(tmp_path, {"pv": [*figures, week]}), timezone_id="Pacific/Kiritimati")

    assert screen.range() == ("2013-09-18", "2013-09-19")
    assert [screen.figure(name) for name in ("pv", "uv", "ips")] == ["800", "17", "16"]
    screen.click("#notice >> text=1 Jan 2099")
    assert screen.figure("pv") == "2"
    screen.choose("1970-01-01", "2099-12-31")
    assert (len(screen.trend()), sum(filter(None, screen.trend()))) == (130, 803)
    screen.choose("2050-01-01", "2050-01-31")
    assert (screen.figure("pv"), screen.trend()) == ("–", [])


def test_the_hour_that_clocks_repeat_is_drawn_twice(tmp_path, look_at):
    def hour(local, utc, pv):
        start = datetime(2026, 10, 25, utc, tzinfo=UTC)
        return {"day": "2026-10-25", "hour": local, "hour_start": start, "pv": pv}

    tables = {
        "pv": [headline("2026-10-25", 12)],
        "hourly": [hour(2, 1, 4), hour(2, 0, 3), hour(23, 22, 5)],
    }
    assert look_at(page_of(tmp_path, tables)).trend() == [0, 0, 3, 4, *[0] * 20, 5]


def test_a_row_that_some_days_cut_is_marked_as_a_floor(tmp_path, look_at, monkeypatch):
    monkeypatch.setattr("footfall.dashboard.day.ROW_LIMITS", (2,))
    views = {"2026-03-09": {"A": 9, "B": 8, "C": 1}, "2026-03-10": {"A": 7, "B": 2, "C": 5}}
    browsers = [
        {"day": day, "browser": name, "pv": pv, "uv": 1}
        for day, counts in views.items()
        for name, pv in counts.items()
    ]
    screen = look_at(page_of(tmp_path, {"browsers": browsers}))

    shown = [(row["label"], row["pv"]) for row in screen.details("technology", "browsers")]
    assert shown == [("A", "16"), ("B", "≥ 8"), ("C", "≥ 5"), ("Other", "3"), ("Total", "32")]
    assert "not among the top" in screen.text("#technology .note")


def test_hourly_uniques_that_a_large_day_gave_up_are_not_drawn_as_zero(
    tmp_path, look_at, monkeypatch
):
    monkeypatch.setattr("footfall.dashboard.page.DETAILED_DAYS", 1)
    screen = look_at(write(large_site.store_history(tmp_path, 2)))
    screen.click("#tile-GD")
    assert all(screen.trend())
    screen.click("#figure-uv")
    assert screen.trend()[:24] == [None] * 24
    assert all(screen.trend()[24:])
    assert "only page views" in screen.text("#legend")


def test_hong_kong_macao_and_taiwan_have_plain_names(tmp_path, look_at):
    views = {"CN": 5, "HK": 4, "MO": 3, "TW": 2, "JP": 1}
    countries = [DAY | {"country": code, "pv": pv} for code, pv in views.items()]
    screen = look_at(page_of(tmp_path, {"countries": countries}))

    def names():
        return [screen.text("#world h2"), *(row["label"] for row in screen.rows("#world"))]

    english = ["Countries and regions", "Mainland China", "Hong Kong", "Macao", "Taiwan", "Japan"]
    assert names() == english
    screen.click("#language")
    assert names() == ["国家和地区", "中国大陆", "香港", "澳门", "台湾", "日本"]
