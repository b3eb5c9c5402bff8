import gzip
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from etl.errors import Failure
from footfall.geo_update import download, monthly_addresses


@pytest.fixture
def serve(monkeypatch):
    """Starts a loopback server that gives these answers in turn: a body, or an error status."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answers, asked = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            answer = answers.pop(0)
            if isinstance(answer, int):
                self.send_error(answer)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    def start(*given):
        answers.extend(given)
        return f"http://127.0.0.1:{server.server_port}/{{month}}.mmdb.gz", asked

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield start
        server.shutdown()


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "city.mmdb"
    writer = MMDBWriter(database_type="DBIP-City-Lite")
    writer.insert_network(IPSet(["198.51.100.0/24"]), {"country": {"iso_code": "JP"}})
    writer.to_db_file(str(path))
    return path.read_bytes()


GOOD = {
    "this month's file": lambda data: [gzip.compress(data)],
    "last month's when this month's is not out": lambda data: [404, gzip.compress(data)],
    "a file that is not gzipped": lambda data: [data],
}

BAD = {
    "neither month": (lambda data: [404, 404], "no geo database at"),
    "a server error": (lambda data: [503], "503"),
    "cut short": (lambda data: [gzip.compress(data)[:-20]], "Cannot download"),
    "a web page": (lambda data: [b"<html>Sign in</html>"], "not a City or Country"),
    "nothing": (lambda data: [b""], "not a City or Country"),
}


@pytest.mark.parametrize("answers", GOOD.values(), ids=GOOD)
def test_download(serve, database, tmp_path, answers):
    url, asked = serve(*answers(database))
    target = tmp_path / "new folder" / "city.mmdb"
    assert download(target, url) == target
    assert target.read_bytes() == database
    assert asked[0] == f"/{datetime.now(UTC):%Y-%m}.mmdb.gz"


@pytest.mark.parametrize(("answers", "message"), BAD.values(), ids=BAD)
def test_a_failure_keeps_the_old_file(serve, database, tmp_path, answers, message):
    url, _ = serve(*answers(database))
    target = tmp_path / "city.mmdb"
    target.write_bytes(b"old")
    with pytest.raises(Failure, match=message) as failure:
        download(target, url)
    assert failure.value.exit_status == 1
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_target_that_cannot_be_written(serve, database, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Failure, match="Cannot write"):
        download(tmp_path / "file" / "city.mmdb", serve(database)[0])


def test_last_month_may_be_last_year():
    assert monthly_addresses("{month}", date(2026, 1, 31)) == ["2026-01", "2025-12"]


def test_the_command_says_what_it_saved(serve, database, tmp_path, footfall):
    said = footfall(
        "geo", "update", "--to", tmp_path / "a.mmdb", "--url", serve(database)[0]
    ).stdout
    assert f"Saved DBIP-City-Lite of {datetime.now(UTC).year}-" in said
