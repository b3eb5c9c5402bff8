"""Who the client was, when it came, and the identity that it keeps."""

import hashlib
from datetime import UTC, date, datetime

import polars as pl
import pytest

from etl.distinct import Memo
from tests.logs import CHROME, IPHONE, line
from tests.parsing import event, picked, read


def forwarded(peer, hops):
    return f'{line(ip=peer).rstrip()} "{hops}"\n'


CLIENTS = {
    "past private hops": ("10.0.0.5", "203.0.113.99, 198.51.100.7, 10.0.0.9", "198.51.100.7"),
    "an untrusted peer": ("198.51.100.8", "203.0.113.99", "198.51.100.8"),
    "a dash": ("10.0.0.5", "-", "10.0.0.5"),
    "unknown": ("10.0.0.5", "unknown", "10.0.0.5"),
    "a forged start": ("10.0.0.5", "<b>, 198.51.100.7", "198.51.100.7"),
    "a gap in the chain": ("10.0.0.5", "203.0.113.99, unknown", "10.0.0.5"),
    "all private": ("10.0.0.5", "192.168.1.2,10.0.0.9", "192.168.1.2"),
    "Cloudflare": ("172.64.0.1", "198.51.100.7", "198.51.100.7"),
    "carrier-grade": ("100.64.0.1", "198.51.100.7:50123", "198.51.100.7"),
    "just outside private": ("172.32.0.1", "198.51.100.7", "172.32.0.1"),
    "IPv6": ("::1", "[2001:DB8::7]:443", "2001:db8::7"),
    "a local socket": ("unix:", "198.51.100.7", "198.51.100.7"),
}


@pytest.mark.parametrize(("peer", "hops", "client"), CLIENTS.values(), ids=CLIENTS)
def test_the_client(peer, hops, client):
    assert event(forwarded(peer, hops))["ip"] == client


def test_the_settings_replace_the_trusted_proxies():
    text = forwarded("198.51.100.8", "203.0.113.9") + forwarded("10.0.0.5", "203.0.113.9")
    events = read(text, trusted_proxies=["198.51.100.0/24"]).events
    assert [e["ip"] for e in events] == ["203.0.113.9", "10.0.0.5"]


def test_an_address_has_one_spelling():
    logged = ["198.51.100.7:50123", "::ffff:198.51.100.7", "[2001:db8::7]:443", "2001:DB8:0::7"]
    events = read("".join(line(ip=ip) for ip in logged)).events
    assert [e["ip"] for e in events] == ["198.51.100.7"] * 2 + ["2001:db8::7"] * 2
    assert len({e["visitor_id"] for e in events}) == 2


@pytest.mark.parametrize("ip", ["proxy.example.com", "192.0.2.1"])
def test_a_client_that_the_database_lacks_is_kept(ip):
    expected = {"ip": ip, "country": None, "province": None}
    assert picked(event(line(ip=ip)), expected) == expected


def test_the_visitor_hash_is_fixed_by_its_definition():
    def blake(text, role):
        return int(hashlib.blake2b(text.encode(), digest_size=8, person=role).hexdigest(), 16)

    events = read(line() + line(agent=IPHONE)).events
    address = blake("192.0.2.1", b"address")
    expected = [str(address ^ blake(agent, b"agent")) for agent in (CHROME, IPHONE)]
    assert [e["visitor_id"] for e in events] == expected


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


EVENING = line(day="09/Mar/2026", time="16:30:00", offset="+0000")
LOCAL = '192.0.2.1:5 [{}.000] f b/s 0/0/0/1/2 200 5 - - ---- 1/1/0/0/0 0/0 "GET / HTTP/1.1"'
BERLIN = {"timezone": "Europe/Berlin"}
TIMES = {
    "as logged": (EVENING, {}, {"day": date(2026, 3, 9), "hour": 16}),
    "converted": (EVENING, {"timezone": "Asia/Shanghai"}, {"day": date(2026, 3, 10), "hour": 0, "utc_offset": 0}),
    "a half-hour zone": (line(offset="-0330"), {}, {"hour": 12, "hour_start": utc(2026, 3, 10, 15, 30)}),
    "the first 02:30": (line(day="25/Oct/2026", time="02:30:00", offset="+0200"), BERLIN, {"hour": 2, "hour_start": utc(2026, 10, 25, 0)}),
    "the second 02:30": (line(day="25/Oct/2026", time="02:30:00", offset="+0100"), BERLIN, {"hour": 2, "hour_start": utc(2026, 10, 25, 1)}),
    "no offset and no zone": (LOCAL.format("10/Mar/2026:12:00:00"), {}, {"time": utc(2026, 3, 10, 12), "zone_assumed": True}),
    "no offset, in the zone": (LOCAL.format("10/Mar/2026:12:00:00"), BERLIN, {"time": utc(2026, 3, 10, 11), "hour": 12}),
    "a clock time shown twice": (LOCAL.format("25/Oct/2026:02:30:00"), BERLIN, {"time": utc(2026, 10, 25, 0, 30)}),
    "a clock time that was skipped": (LOCAL.format("29/Mar/2026:02:30:00"), BERLIN, {"time": utc(2026, 3, 29, 1, 30)}),
    "an input's own zone": (
        LOCAL.format("10/Mar/2026:12:00:00"),
        BERLIN | {"inputs": [{"path": "access.log", "timezone": "Asia/Shanghai"}]},
        {"time": utc(2026, 3, 10, 4), "hour": 5},
    ),
}  # fmt: skip


@pytest.mark.parametrize(("text", "settings", "expected"), TIMES.values(), ids=TIMES)
def test_a_time(text, settings, expected):
    assert picked(event(text, **settings), expected) == expected


# Two values and their answers are 4 bytes of text, but Arrow gives each string 16 more.
@pytest.mark.parametrize(("most_bytes", "asked"), [(1 << 20, "abc"), (60, "abcab"), (0, "abcab")])
def test_a_memo_asks_once_for_each_value_until_it_is_full(monkeypatch, most_bytes, asked):
    monkeypatch.setattr(Memo, "MAX_BYTES", most_bytes)
    seen = []
    memo = Memo(lambda values: seen.extend(values) or values.str.to_uppercase().to_frame("it"))
    assert memo(pl.Series(["a", None, "b", "a"]))["it"].to_list() == ["A", None, "B", "A"]
    assert memo(pl.Series(["c", "a", "b"]))["it"].to_list() == ["C", "A", "B"]
    assert sorted(seen) == sorted(asked)
