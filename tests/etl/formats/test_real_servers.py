"""Real servers write logs in random formats. Each is read rightly or refused, and never misread."""

import os
import random
from datetime import UTC, datetime, timedelta

import pytest

from etl.formats.reader import AMBIGUOUS
from tests.etl.formats import servers
from tests.etl.formats.servers import free_port, open_folder, requests, running, send_all
from tests.parsing import read, read_with, verdict

pytestmark = pytest.mark.heavy

FORMATS = int(os.environ.get("FOOTFALL_RANDOM_FORMATS", 20))
SEED = int(os.environ.get("FOOTFALL_RANDOM_SEED", 1))

APACHE = {
    "peer": ["%h", "%a"],
    "time": ["%t", "%{%Y-%m-%dT%H:%M:%S%z}t", "%{msec}t"],
    "request": [["%r"], ["%r"], ["%m", "%U%q"]],
    "status": ["%>s"],
    "bytes": ["%b", "%B"],
    "referrer": ["%{Referer}i"],
    "agent": ["%{User-Agent}i"],
    "forwarded": ["%{X-Forwarded-For}i"],
    "host": ["%v", "%{Host}i"],
    "others": ["%l", "%D", "%T", "%H", "%p", "%A", "%{Cookie}i", "%X"],
}
VARIABLES = {
    "nginx": {
        "peer": ["$remote_addr"],
        "time": ["[$time_local]", "$time_local", "$time_iso8601", "$msec"],
        "request": [["$request"], ["$request"], ["$request_method", "$request_uri"]],
        "status": ["$status"],
        "bytes": ["$body_bytes_sent"],
        "referrer": ["$http_referer"],
        "agent": ["$http_user_agent"],
        "forwarded": ["$http_x_forwarded_for"],
        "host": ["$host", "$http_host"],
        "others": [
            *("$request_time", "$scheme", "$server_port", "$server_addr", "$upstream_addr"),
            *("$request_id", "$http_cookie", "$remote_user", "$connection", "$request_length"),
        ],
    },
    "apache": APACHE,
    "tomcat": APACHE | {"time": ["%t", "%{yyyy-MM-dd'T'HH:mm:ssX}t", "%{msec}t"], "status": ["%s"]},
}


def random_format(chance, variables):
    """The format, and the names of the things that it logs."""
    logged = ["peer", "time", "status"]
    logged += [n for n in ("bytes", "referrer", "agent", "forwarded", "host") if chance.random() < 0.75]  # fmt: skip
    cells = [chance.choice(variables[name]) for name in logged] + chance.choice(
        variables["request"]
    )
    cells += chance.sample(variables["others"], chance.randint(0, 3))
    chance.shuffle(cells)
    quoting = chance.choice([1, 1, 0.8, 0.3])

    def wrapped(cell):
        is_text = any(sign in cell for sign in ("http_", "}i", "%r", "%U")) or cell == "$request"
        return f'"{cell}"' if chance.random() < (quoting if is_text else 0.1) else cell

    return chance.choice([" ", " ", " ", "\t", "|", " | ", ","]).join(map(wrapped, cells)), logged


@pytest.fixture(scope="module", params=VARIABLES)
def written(request):
    """Each log with its paste and what it logs, and the status that each request got."""
    chance, port = random.Random(SEED), free_port()
    formats = [random_format(chance, VARIABLES[request.param]) for _ in range(FORMATS)]
    with open_folder() as folder:
        command, pastes = getattr(servers, request.param)(folder, port, [f for f, _ in formats])
        with running(command, port, folder / "output"):
            statuses = send_all(port, folder / f"{FORMATS - 1}.log")
        logs = [(folder / f"{n}.log").read_bytes() for n in range(FORMATS)]
    return list(zip(logs, pastes, (logged for _, logged in formats), strict=True)), statuses


def misreadings(events, logged, statuses):
    """Without the paste a size may be left out, as a bare number could be anything."""
    sent = {each.peer: (each, status) for each, status in zip(requests(), statuses, strict=True)}
    for row in events:
        if row["peer"] not in sent:
            yield "peer", row["peer"]
            continue
        request, status = sent[row["peer"]]
        forwarded = request.forwarded_for if "forwarded" in logged else None
        expected = {
            "ip": forwarded.partition(",")[0] if forwarded else request.peer,
            "method": request.method,
            "status": status,
            "referrer": request.referrer if "referrer" in logged else None,
            "user_agent": request.agent if "agent" in logged else None,
            "host": "www.example.com" if "host" in logged else None,
        }
        # Tomcat takes a header's bytes for Latin-1.
        row["user_agent"] = row["user_agent"] and row["user_agent"].replace("Ã©", "é")
        yield from (
            (name, row[name], value) for name, value in expected.items() if row[name] != value
        )
        # Apache logs %U decoded.
        if row["url"].removeprefix("http://www.example.com") not in (
            request.url,
            "/茶/a b.html?q=%22",
        ):
            yield "url", row["url"], request.url
        if abs(row["time"] - datetime.now(UTC)) > timedelta(hours=1):
            yield "time", row["time"]
        if row["user_id"] not in (None, request.user) or "hunter2" in repr(row):
            yield "private", row
        if request.url == "/p0.html" and "bytes" in logged and row["bytes"] not in (None, 1000):
            yield "bytes", row["bytes"]


def test_a_log_is_read_rightly_with_its_paste(written):
    logs, statuses = written
    for content, paste, logged in logs:
        result = read(content, log_format=paste)
        assert not list(misreadings(result.events, logged, statuses)), paste
        assert len(result.events) >= 40, paste


def test_with_no_settings_a_log_is_read_rightly_or_refused(written):
    logs, statuses = written
    readable = 0
    for content, paste, logged in logs:
        found = verdict(content)
        assert found.reader or found.problem, paste
        if found.reader:
            events = read_with(found.reader, content).events
            assert not list(misreadings(events, logged, statuses)), (paste, found.note)
            readable += len(events) >= 40
    assert readable >= 0.6 * len(logs)


def test_tomcats_w3c_log_with_its_quoted_fields(tmp_path):
    fields = "date time c-ip cs-method cs-uri sc-status bytes cs(Referer) cs(User-Agent)"
    command, _ = servers.tomcat(tmp_path, port := free_port(), [fields])
    with running(command, port, tmp_path / "output"):
        statuses = send_all(port, tmp_path / "0.log")
    events = read((tmp_path / "0.log").read_bytes()).events
    assert not list(misreadings(events, ["referrer", "agent"], statuses))
    assert len(events) == len(statuses)


HEADERS = ["referrer", "agent"]
OTHERS = {
    "gunicorn": ("gunicorn", None, HEADERS),
    "gunicorn, pasted": ("gunicorn", '%(M)s %(h)s %(t)s %(s)s "%(r)s" "%(a)s" "%({x-forwarded-for}i)s"', ["agent", "forwarded"]),
    "uWSGI": ("uwsgi", None, []),
    "uWSGI, pasted": ("uwsgi", '%(addr) [%(ltime)] %(host) "%(method) %(uri) %(proto)" %(status) %(msecs) "%(uagent)"', ["agent", "host"]),
    "Squid": ("squid", None, ["host"]),
    "Squid, pasted": ("squid", '%6tr %>a [%tl] "%rm %ru HTTP/%rv" %>Hs %<st "%{Referer}>h" "%{User-Agent}>h" %Ss:%Sh', [*HEADERS, "host"]),
    "HAProxy": ("haproxy", None, []),
}  # fmt: skip


@pytest.mark.parametrize(("name", "pattern", "logged"), OTHERS.values(), ids=OTHERS)
def test_all_that_a_server_prints_from_start_to_stop(name, pattern, logged):
    port = free_port()
    with open_folder() as folder:
        (folder / "output").touch()
        (folder / "output").chmod(0o666)
        command, paste = getattr(servers, name)(folder, port, pattern)
        with running(command, port, folder / "output", env=os.environ | {"TZ": "UTC"}):
            statuses = send_all(port, folder / "output")
        result = read((folder / "output").read_bytes(), log_format=paste)
    # HAProxy cuts the line with the long agent before its request.
    whole = [row for row in result.events if row["url"] or name != "haproxy"]
    assert not list(misreadings(whole, logged, statuses))
    # uWSGI escapes nothing, so one agent can pass for other fields.
    assert [row["reason"] for row in result.rejects] == [AMBIGUOUS] * (
        name == "uwsgi" and bool(paste)
    )
    assert len(result.events + result.rejects) == len(statuses)
