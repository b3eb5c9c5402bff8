"""What the server refuses, and what it says of bad input."""

import asyncio
import base64
import socket
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request

from etl.engine.choice import choose_engine
from footfall.serve.asking import Asker
from footfall.serve.readers import Readers
from tests.logs import line
from tests.nights import Site
from tests.serving import serving
from tests.stored import store

TOKEN = "a-token-for-this-test"
ENDLESS = "SELECT sum(a.id * b.id % 7) AS n FROM range(1000000) AS a(id), range(1000000) AS b(id)"
ODD_PAGES = ["/it's", "/a\\b", "/x' OR '1'='1", "/${views}", "/100%_7", "/仓库"]

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def small(footfall, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("small"), footfall)
    urls = ["/it's", "/a%5Cb", "/x'%20OR%20'1'='1", "/${views}", "/100%25_7", "/%E4%BB%93%E5%BA%93"]
    site.write("access.log", "".join(line(url, time=f"12:0{n}:00") for n, url in enumerate(urls)))
    site.run()
    return site


@pytest.fixture(scope="module")
def server(small):
    before = small.files()
    with serving(small.warehouse, "--allow-host", "stats.example.com") as server:
        yield server
    assert small.files() == before
    assert not list(small.warehouse.glob("_state/spill-*"))


def test_it_listens_on_loopback_and_only_reads(server):
    assert urlsplit(server.url).hostname == "127.0.0.1"
    assert server.request("api/query", method="POST").status == 405
    assert server.request("footfall.db").status == 404


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("STATS.example.com", 200),
        ("example.org", 400),
        ("localhost.example.org", 400),
    ],
)
def test_other_host_names_are_refused(server, host, status):
    assert [server.request(path, {"Host": host}).status for path in ("", "api/query")] == [
        status
    ] * 2


def test_pages_of_other_sites_may_link_but_not_ask(server):
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert [server.request(path, elsewhere).status for path in ("", "api/query")] == [200, 403]


@pytest.mark.parametrize("page", ODD_PAGES)
def test_filter_values_stay_values(server, page):
    for operator in ("=", "~"):
        assert server.get("query", measures="pv", by="page", where=f"page{operator}{page}") == [
            {"page": page, "pv": 1}
        ]
    assert server.get("query", measures="pv", by="page", search=page) == [{"page": page, "pv": 1}]
    assert [row["sessions"] for row in server.get("funnel", step=f"page={page}")] == [1, 1]
    assert [row["pv"] for row in server.get("paths", page=page)] == [1, 1]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("query", {"measures": "bounce_rate", "by": "path"}, "bounce_rate does not go with path"),
        ("query", {"measures": "pv", "where": "status=404"}, "pv does not go with status"),
        ("query", {"measures": "new_visitors", "by": "page"}, "does not go with page"),
        ("query", {"measures": "pv", "by": "goal"}, "pv does not go with goal"),
        ("query", {"measures": "pvs"}, "did you mean 'pv'"),
        ("query", {"wher": "device=mobile"}, "did you mean 'where'"),
        ("query", {"where": "mobile"}, "A filter is COLUMN=VALUE"),
        ("query", {"start": "2026-02-30"}, "from takes a date"),
        ("query", {"start": "2026-03-11", "end": "2026-03-10"}, "is after the last"),
        ("query", {"limit": "-1"}, "limit is a whole number"),
        ("query", {"limit": [1, 2]}, "too often"),
        ("query", {"sort": "page"}, "Cannot sort by 'page'"),
        ("query", {"goal": "order"}, "There is no goal 'order'"),
        (
            "changes",
            {"start": "0001-01-01", "end": "2026-03-10", "measures": "pv", "by": "page"},
            "no dates",
        ),
        (
            "changes",
            {"start": "2026-03-10", "end": "2026-03-10", "measures": "uv", "by": "page"},
            "adds up",
        ),
        ("funnel", {}, "A funnel has 1 to 10 steps"),
        ("funnel", {"step": "device=mobile"}, "There is no column 'device'"),
        ("paths", {}, "Give the parameter page"),
        ("retention", {"where": "bot=Googlebot"}, "does not go with bot"),
    ],
)
def test_bad_input_gets_a_message(server, name, parameters, message):
    assert message in server.get(name, status=400, **parameters)["error"]


def test_a_token_is_needed_for_every_request(small):
    basic = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    statuses = {
        "": 401,
        f"Bearer {TOKEN}x": 401,
        "Basic ???": 401,
        f"Bearer {TOKEN}": 200,
        f"Basic {basic}": 200,
    }
    with serving(small.warehouse, "--token", TOKEN) as server:
        for path in ("", "plotly.js", "api/revision", "api/query"):
            assert {
                given: server.request(path, {"Authorization": given}).status for given in statuses
            } == statuses


def test_it_does_not_start_unsafely_or_wrongly(small):
    assert "needs a token" in small.command("serve", "--host", "0.0.0.0", status=2).said
    assert "16 or more" in small.command("serve", "--token", "short", status=2).said
    assert "only with --follow" in small.command("serve", small.logs, status=2).said
    settings = small.settings('funnels = { Buy = ["/cart"] }')
    assert "funnels.Buy" in small.command("serve", "--config", settings, status=2).said
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in small.command("serve", "--port", taken.getsockname()[1], status=1).said


def test_addresses_from_private_logs_are_not_served_to_every_user(site):
    site.write("access.log", line()).chmod(0o600)
    site.run()
    with serving(site.warehouse) as server:
        assert "only with a token" in server.get("query", status=400, by="ip")["error"]
        assert server.get("query", measures="ips") == [{"ips": 1}]


def test_a_query_that_takes_too_long_is_stopped_and_the_rest_go_on(tmp_path):
    readers = Readers(store(tmp_path, {}).root, None)
    asker = Asker(readers, time_limit=1)
    waiting = Request({"type": "http"}, receive=asyncio.Event().wait)

    async def ask(sql):
        try:
            rows, _ = await asker.ask(waiting, lambda reader: reader.fetch(sql))
        except HTTPException as error:
            return error.status_code
        return rows.item()

    async def in_order_of_ending():
        return [await each for each in asyncio.as_completed([ask(ENDLESS), ask("SELECT 7 AS n")])]

    assert asyncio.run(in_order_of_ending()) == [7, 504]


def test_each_engine_can_stop_a_statement_from_another_thread(engine, tmp_path):
    with closing(choose_engine(engine, str(tmp_path))) as chosen:
        ended = threading.Event()
        with chosen.stoppable() as stop:

            def keep_stopping():
                while not ended.wait(0.3):
                    stop()

            threading.Thread(target=keep_stopping, daemon=True).start()
            started = time.monotonic()
            with pytest.raises(Exception, match=r"(?i)interrupt|cancel"):
                list(chosen.fetch(ENDLESS))
            ended.set()
        assert time.monotonic() - started < 30
        assert next(chosen.fetch("SELECT 1 AS n")).item() == 1
