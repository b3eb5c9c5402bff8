"""A layout that is not known is worked out where it is certain, and never misread."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs import CHROME, line
from tests.parsing import picked, read, verdict

AT, ISO = "10/Mar/2026:12:00:00 +0800", "2026-03-10T12:00:00+08:00"
BING = "https://www.bing.com/"
CLIENTS = ["192.0.2.1", "198.51.100.2", "2001:db8::3"]
REQUEST = f'[{AT}] "GET /a?b=1 HTTP/1.1" 200 5120'
HEADERS = f'"{BING}" "{CHROME}"'
WHOLE = {"referrer": BING, "user_agent": CHROME}
HOST = {"host": "www.example.com"}


def log(form):
    text = form if isinstance(form, str) else json.dumps(form)
    return "".join(text.replace("CLIENT", client) + "\n" for client in CLIENTS)


LAYOUTS = {
    "a host where the referrer belongs": (f'CLIENT - - {REQUEST} "www.example.com" {HEADERS}', WHOLE | HOST),
    "a host in place of the referrer": (f'CLIENT - - {REQUEST} "www.example.com" "{CHROME}"', HOST | {"referrer": None}),
    "the headers the other way round": (f'CLIENT - - {REQUEST} "{CHROME}" "{BING}"', WHOLE),
    "a host after the agent": (f'CLIENT - - {REQUEST} {HEADERS} "-" www.example.com', WHOLE | HOST),
    "a host in the user's place": (f"CLIENT - www.example.com {REQUEST} {HEADERS}", HOST | {"user_id": None}),
    "a host in the client's place": (f'www.example.com - - {REQUEST} {HEADERS} CLIENT', HOST),
    "the client in the user's place": (f"10.0.0.2 - CLIENT {REQUEST} {HEADERS}", {"user_id": None}),
    "the client after the proxy": (f"10.0.0.2 CLIENT - - {REQUEST} {HEADERS}", {"peer": "10.0.0.2", "host": None}),
    "the client before the proxy": (f"CLIENT 10.0.0.2 - - {REQUEST} {HEADERS}", {"host": None}),
    "nothing forwarded": (f"CLIENT - - - {REQUEST} {HEADERS}", {"host": None, "user_id": None}),
    "the client after an upstream": (f'10.0.0.2 - - {REQUEST} {HEADERS} "10.1.0.7:80" 0.1 "CLIENT"', WHOLE),
    "a public upstream": (f'CLIENT - - {REQUEST} {HEADERS} "203.0.113.5:443"', {"forwarded_for": None}),
    "labels": (f'10.0.0.2 - - {REQUEST} {HEADERS} rt=0.042 urt="0.040" xff="CLIENT"', {"duration_ms": 42}),
    "a bare number has no unit": (f"CLIENT {REQUEST} 0.042 {HEADERS}", {"duration_ms": None, "bytes": 5120}),
    "a duration where the size belongs": (f'CLIENT - - {REQUEST.replace("5120", "0.041")} {HEADERS}', WHOLE | {"bytes": None}),
    "a duration of nothing where the size belongs": (f'CLIENT - - {REQUEST.replace("5120", "0.000")} {HEADERS}', WHOLE | {"bytes": None}),
    "a duration before the size": (f'CLIENT - - {REQUEST.replace("5120", "0.041 5120")} {HEADERS}', WHOLE),
    "an id in front": (f"0123456789abcdef0123456789abcdef CLIENT - - {REQUEST} {HEADERS}", {"host": None}),
    "an epoch in front": (f"1773115200.000 CLIENT - - {REQUEST} {HEADERS}", {"host": None}),
    "bars and nothing quoted": (f"{ISO}|www.example.com|CLIENT|GET|/a?b=1|200|{BING}|{CHROME}", WHOLE | HOST),
    "spaces and nothing quoted": (f"{CHROME} {AT} CLIENT GET /a?b=1 HTTP/1.1 200 {BING}", WHOLE),
    "a method and a protocol with something else between": (f'CLIENT [{AT}] /a?b=1 GET "-" HTTP/1.1 200', {"method": "GET"}),
    "LTSV": (f"time:[{AT}]\thost:CLIENT\treq:GET /a?b=1 HTTP/1.1\tstatus:200\tsize:7\tua:{CHROME}", {"bytes": 7}),
    "IIS without its header": (f"2026-03-10 04:00:00 10.0.0.9 GET /a?b=1 443 CLIENT {CHROME.replace(' ', '+')} 200", {"user_agent": CHROME}),
    "a changed Nginx Proxy Manager": (f'[{AT}] 200 - GET https www.example.com "/a?b=1" [Client CLIENT] [Country CN] [Length 7] [Sent-to 10.0.0.5] "{CHROME}" "{BING}"', WHOLE | HOST | {"bytes": 7}),
    "ingress-nginx's JSON": (
        {"time": ISO, "remote_addr": "10.0.0.2", "x_forwarded_for": "CLIENT, 10.0.0.2", "bytes_sent": 7, "request_time": "0.042", "status": 200, "vhost": "www.example.com", "path": "/a", "request_query": "b=1", "method": "GET", "http_referrer": BING, "http_user_agent": CHROME},
        WHOLE | HOST | {"bytes": 7, "duration_ms": 42},
    ),
    "Logstash's habits": (
        {"@timestamp": ISO, "host": "10.0.0.9", "clientip": "CLIENT", "http_host": "www.example.com", "url": "/a?b=1", "upstreamhost": "10.1.0.7:80", "upstream_status": 502, "status": "200", "agent": CHROME, "responsetime": 12},
        HOST | {"duration_ms": None},
    ),
    "Elastic's schema": (
        {"@timestamp": ISO, "source": {"ip": "CLIENT"}, "url.original": "/a?b=1", "http": {"request": {"method": "GET", "bytes": 9}, "response": {"status_code": 200, "body": {"bytes": 7}}}, "user_agent": {"original": CHROME}, "duration_ms": 42},
        {"bytes": 7, "user_agent": CHROME, "duration_ms": 42},
    ),
    "keys that say nothing": ({"a": f"[{AT}]", "b": "CLIENT", "c": "GET /a?b=1 HTTP/1.1", "d": 200, "e": BING, "f": CHROME, "g": 7}, WHOLE | {"bytes": None}),
    "a duration with its unit": ({"ts": 1773115200, "ip": "CLIENT", "uri": "/a?b=1", "code": 200, "latency": "1.5ms"}, {"duration_ms": 1.5}),
}  # fmt: skip


@pytest.mark.parametrize(("form", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_is_read_and_reads_the_same_with_the_format_that_is_printed(form, expected):
    expected = {"url": "/a?b=1", "status": 200} | expected
    note = verdict(log(form)).note
    for pasted in [None, note.splitlines()[1]] if note else [None]:
        events = read(log(form), log_format=pasted).events
        assert [picked(row, expected) for row in events] == [expected] * 3
        assert [(row["ip"], row["time"].hour) for row in events] == [(ip, 4) for ip in CLIENTS]


def test_a_table_is_read_by_its_header_row():
    rows = log(f'{ISO},CLIENT,/a,200,"{CHROME}"')
    result = read("Time,Client IP,URL,Status,User Agent\n" + rows)
    assert ([row["ip"] for row in result.events], result.rejects) == (CLIENTS, [])


def test_what_is_left_out_is_named():
    assert "not certain: field 6." in verdict(log(f"CLIENT {REQUEST} 0.042 {HEADERS}")).note


def test_lines_from_before_a_field_was_added_are_still_read():
    events = read(line() + log(f"CLIENT - - {REQUEST} {HEADERS} www.example.com")).events
    assert [row["host"] for row in events] == [None, *["www.example.com"] * 3]


def test_a_body_or_a_cookie_is_taken_for_nothing_else():
    form = f'CLIENT [{AT}] POST /a name=li&card=hunter2 200 "sid=hunter2" "{CHROME}"'
    content = log(form) + form.replace("200", '"').replace("CLIENT", "192.0.2.9")
    result = read(content)
    assert (len(result.events), len(result.rejects)) == (3, 1)
    assert "hunter2" not in repr((result, verdict(content).note))


UNCLEAR = {
    "two public addresses": (f'[{AT}] CLIENT 203.0.113.9 "GET / HTTP/1.1" 200\n[{AT}] CLIENT 203.0.113.8 "GET / HTTP/1.1" 200', "field 2 and field 3 could each be the client's address"),
    "two forwarded clients": (f'10.0.0.2 - - {REQUEST} {HEADERS} 1 CLIENT 203.0.113.9\n10.0.0.2 - - {REQUEST} {HEADERS} 1 CLIENT 203.0.113.8', "could each be the client's address"),
    "two statuses": (f'CLIENT 502 200 [{AT}] "GET / HTTP/1.1"', "field 2 and field 3 could each be the status"),
    "only an upstream": (f'10.1.0.7:8080 - - {REQUEST} {HEADERS}', "an upstream stands where the client should"),
    "no status, as in Apache's second log of TLS requests": (f'[{AT}] CLIENT TLSv1.3 "GET / HTTP/1.1" 45', "no field holds a status"),
    "no time": ('CLIENT "GET / HTTP/1.1" 200', "no field holds a time"),
    "a date either way round": ('CLIENT 03/10/2026 12:00:00 "GET / HTTP/1.1" 200', "day or the month first"),
}  # fmt: skip


@pytest.mark.parametrize(("form", "cause"), UNCLEAR.values(), ids=UNCLEAR)
def test_a_doubt_that_the_counts_depend_on_is_named(form, cause):
    assert cause in verdict(log(form)).problem


PRODUCTS = {
    "Cloudflare": {"EdgeStartTimestamp": ISO, "ClientRequestURI": "/a", "RayID": "1"},
    "Tencent CDN": "20260310120000 - a.example /a 5 22",
}


@pytest.mark.parametrize("product", PRODUCTS)
def test_the_user_of_a_product_with_no_format_setting_is_not_told_to_paste_one(product):
    problem = verdict(log(PRODUCTS[product])).problem
    assert product in problem
    assert "paste" not in problem.lower()


CELLS = ["CLIENT", f"[{AT}]", '"GET /a?b=1 HTTP/1.1"', "200", f'"{BING}"', f'"{CHROME}"', "www.example.com", "0.042", "-", "HIT", "10.1.0.7:80"]  # fmt: skip


@settings(max_examples=10)
@given(st.permutations(CELLS), st.sampled_from([" ", "\t", "|", ",", " | "]))
def test_fields_are_known_in_any_order(cells, separator):
    expected = WHOLE | HOST | {"url": "/a?b=1", "status": 200, "hour": 12, "duration_ms": None}
    events = read(log(separator.join(cells))).events
    assert [picked(row, ["ip", *expected]) for row in events] == [
        {"ip": client} | expected for client in CLIENTS
    ]
