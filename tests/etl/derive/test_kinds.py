"""The page-view rule, goals, page groups and page ids."""

from collections import Counter
from pathlib import Path

import pytest

from etl.settings import load_settings
from tests.logs import GOOGLEBOT, line
from tests.parsing import event, read

EXAMPLES = Path(__file__).parents[3] / "conf/examples"
CUBOT = "Mozilla/5.0 (Linux; Android 11; CUBOT X50) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36"

KINDS = {
    "a page": (line(), {}, "page_view"),
    "not modified": (line(status=304), {}, "page_view"),
    "a phone named like a bot": (line(agent=CUBOT), {}, "page_view"),
    "a page about an API": (line("/docs/api/orders"), {}, "page_view"),
    "a page about Ajax": (line("/ajax-for-beginners/"), {}, "page_view"),
    "a picture in the query": (line("/view?file=a.png"), {}, "page_view"),
    "no agent in a format without one": (line().split(' "-"')[0], {}, "page_view"),
    "no agent in a format with one": (line(agent="-"), {}, "bot"),
    "a bot's error": (line(agent=GOOGLEBOT, status=404), {}, "bot"),
    "a missing picture": (line("/a.png", status=404), {}, "error"),
    "a redirect": (line(status=302), {}, "redirect"),
    "a stylesheet": (line("/a.CSS?v=2", status=304), {}, "asset"),
    "a download": (line("/a.pdf"), {}, "asset"),
    "a POST": (line(method="POST"), {}, "other"),
    "an API": (line("/api/cart"), {}, "other"),
    "an AJAX call": (line("/article/ajaxlist?id=1"), {}, "other"),
    "a feed": (line("/feed/"), {}, "other"),
    "a connection that was never used": (line(status=400, agent="-").replace("GET /a HTTP/1.1", ""), {}, "error"),
    "a page about a script": (line("/wiki/Node.js"), {}, "page_view"),
    "a script's tag": (line("/tag/vue.js"), {}, "page_view"),
    "a wiki's page about a picture": (line("/wiki/File:Tea.jpg"), {}, "page_view"),
    "a script": (line("/js/vue.js"), {}, "asset"),
    "a resized picture": (line("/_next/image?url=%2Fa.png"), {}, "asset"),
    "joined stylesheets": (line("/wp-admin/load-styles.php?c=1"), {}, "asset"),
    **{
        url: (line(url), {}, "other")
        for url in ["/item/1?_rsc=1x2y", "/?wc-ajax=x", "/socket.io/?EIO=4", "/.env", "/wp-login.php"]
    },
    "methods": (line(method="POST"), {"methods": ["get", "post"]}, "page_view"),
    "a range of statuses": (line(status=206), {"statuses": "200-299"}, "page_view"),
    "statuses replace the default": (line(status=304), {"statuses": 200}, "other"),
    "bots": (line(agent=GOOGLEBOT), {"bots": True}, "page_view"),
    "assets": (line("/a.pdf"), {"assets": True}, "page_view"),
    "calls": (line("/feed/"), {"calls": True}, "page_view"),
    "not included": (line(), {"include": "^/b"}, "other"),
    "included, whatever the host": (line("http://a.example/b"), {"include": "^/b"}, "page_view"),
    "excluded beats included": (line("/b?draft"), {"include": "^/b", "exclude": "draft"}, "other"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "rule", "kind"), KINDS.values(), ids=KINDS)
def test_the_kind(text, rule, kind):
    assert event(text, page_views=rule)["kind"] == kind


def test_every_request_counts_every_line():
    text = "".join(text.rstrip() + "\n" for text, _, _ in KINDS.values()) + line("", method="")
    events = read(text, load_settings(EXAMPLES / "every-request.toml")).events
    assert [e["kind"] for e in events] == ["page_view"] * (len(KINDS) + 1)


@pytest.mark.parametrize("example", ["php-pages", "page-allowlist"])
def test_an_example_gives_the_published_counts(shared, example):
    folder = shared / "logs/fensme"
    result = read((folder / "access.log").read_bytes(), load_settings(EXAMPLES / f"{example}.toml"))
    views = [(str(e["day"]), e["path"]) for e in result.events if e["kind"] == "page_view"]
    counts = Counter(views) + Counter((path,) for _, path in views)
    rows = [
        row.split("\t") for row in (folder / f"expected-{example}.tsv").read_text().splitlines()
    ]
    expected = {tuple(key): int(count) for *key, count in rows}
    assert {key: counts[key] for key in expected} == expected


LOGGED = {
    "HTML by any name": ("/learn/three.js", 200, "text/html; charset=utf-8", "-", "page"),
    "an app's answer to a missing script": ("/static/a.js", 200, "text/html", "-", "style"),
    "an error page": ("/a.js", 404, "text/html", "-", "style"),
    "a picture by any name": ("/avatar?id=1", 200, "image/png", "-", "image"),
    "data": ("/cart", 200, "Application/JSON", "-", "call"),
    "a prefetch": ("/a", 200, "text/html", "prefetch", "prefetch"),
    "a prerender": ("/a", 200, "text/html", "prefetch;prerender", "page"),
}


@pytest.mark.parametrize("name", LOGGED)
def test_a_logged_type_or_purpose_tells_more(name):
    url, status, content_type, purpose, resource = LOGGED[name]
    layout = '$remote_addr [$time_local] $request_uri $status "$sent_http_content_type" "$http_sec_purpose"'
    text = f'192.0.2.1 [10/Mar/2026:12:00:00 +0800] {url} {status} "{content_type}" "{purpose}"'
    assert event(text, log_format=layout)["resource"] == resource


def test_a_page_keeps_the_parameters_that_address_it():
    expected = {
        "/?p=12": "/?p=12",
        "/?p=13&replytocom=7": "/?p=13",
        "/forum.php?tid=1&extra=page%3D1&mod=viewthread": "/forum.php?mod=viewthread&tid=1",
        "/index.php?title=%E8%8C%B6": "/index.php?title=茶",
        "/a?utm_source=x&from=timeline": "/a",
        "/a?p=": "/a",
    }
    assert {e["url"]: e["page"] for e in read("".join(map(line, expected))).events} == expected
    assert event(line("/?p=1&sku=2"), page_parameters="sku")["page"] == "/?sku=2"
    assert event(line("/?p=1&=2"), page_parameters=[])["page"] == "/"


GOALS = {"order": "^/order/", "paid": "paid=1", "tea": "/茶$"}
REACHED = {
    "by a POST that redirects": (line("/order/1", method="POST", status=302), ["order"]),
    "two at once": (line("/order/1?paid=1"), ["order", "paid"]),
    "by the decoded path": (line("/%E8%8C%B6"), ["tea"]),
    "not on failure": (line("/order/1", status=500), None),
    "not by a bot": (line("/order/1", agent=GOOGLEBOT), None),
    "not by the referrer": (line(referrer="https://a.example/?paid=1"), None),
}


@pytest.mark.parametrize(("text", "goals"), REACHED.values(), ids=REACHED)
def test_goals(text, goals):
    assert event(text, goals=GOALS)["goals"] == goals


def test_the_first_page_group_that_fits_wins():
    groups = {"Item": "/item/:id", "Post": "/p/:id.html", "Rest": "/item/*"}
    expected = {"/item/4/?a": "Item", "/item/4/x": "Rest", "/p/4.html": "Post", "/p/4xhtml": None}
    events = read("".join(map(line, expected)), page_groups=groups).events
    assert {e["url"]: e["page_group"] for e in events} == expected


def test_the_page_id_is_the_digits_of_one_parameter_of_the_url():
    text = line("/v?topicId=19004x&p=7") + line("/v?xtopicId=1", referrer="/v?topicId=2")
    assert [e["page_id"] for e in read(text).events] == ["19004", None]
    assert [e["page_id"] for e in read(text, page_id_parameter="p").events] == ["7", None]
