"""Database URLs: what is accepted, what is explained, and that no password is ever shown."""

import sys
import traceback
import uuid

import pytest
import sqlalchemy as sa

from etl.errors import Failure, UsageError
from footfall.export.address import without_secrets
from footfall.export.database import describe, export, is_database_url
from tests.stored import store


@pytest.fixture
def warehouse(tmp_path, monkeypatch):
    monkeypatch.delenv("FOOTFALL_DATABASE_PASSWORD", raising=False)
    return store(tmp_path / "w", {"hosts": [{"day": "2026-03-10", "pv": 1}]})


def failure(warehouse, url):
    """The exit status, and everything that a log could show."""
    with pytest.raises(Failure) as caught:
        export(warehouse, url)
    return caught.value.exit_status, "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgresql://u@db/site", True),
        ("sqlite:///reports.db", True),
        ("oracle+oracledb://db/site", True),
        ("mysql:/u:hunter2@db/site", True),
        ("jdbc:mysql://db/site", True),
        ("reports", False),
        ("mysql", False),
        ("/srv/csv/2026-03-10T12:00", False),
    ],
)
def test_urls_are_told_from_folders(text, expected):
    assert is_database_url(text) is expected


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://u:hunter2@db:5432/site", "postgresql://u@db:5432/site"),
        ("postgres://u@db/site?sslpassword=hunter2&password=hunter2", "postgres://u@db/site"),
        ("mysql+pymysql://u:hun/te:r?2#@[::1]/site", "mysql+pymysql://u@[::1]/site"),
        ("mysql://u:hun@ter2@db/site", "an unusable database URL"),
        ("mysql://db:3306/site?passwd=hun@ter2/x", "an unusable database URL"),
        ("mysql://u:hunter2/site", "an unusable database URL"),
        ("sqlite:////srv/reports.db", "/srv/reports.db"),
    ],
)
def test_a_description_has_no_password(url, shown):
    assert describe(url) == shown


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("postgresql:/u:hunter2@127.0.0.1:{port}/site", "malformed"),
        ("postgresql://u:x@hunter2@127.0.0.1:{port}/site", "%40"),
        ("mysql://u:hunter2@127.0.0.1:{port}", "names no database"),
        ("mssql://u:hunter2@127.0.0.1:{port}/site", "cannot export to mssql://"),
        ("sqlite://", "sqlite:///relative.db"),
        ("sqlite://reports.db", "sqlite:///relative.db"),
        ("postgresql://u:hunter2@127.0.0.1:{port}/site?colour=red", "colour"),
        ("mysql://u:hunter2@127.0.0.1:{port}/site?colour=red", "colour"),
    ],
)
def test_a_bad_url_is_a_usage_error(warehouse, free_port, url, advice):
    status, shown = failure(warehouse, url.format(port=free_port))
    assert status == 2
    assert advice in shown
    assert "hunter2" not in shown


@pytest.mark.parametrize(("extra", "driver"), [("postgresql", "psycopg"), ("mysql", "pymysql")])
def test_a_missing_driver_names_its_extra(warehouse, free_port, monkeypatch, extra, driver):
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(UsageError, match=rf'pip install "\.\[{extra}\]"'):
        export(warehouse, f"{extra}://u@127.0.0.1:{free_port}/site")


def test_a_server_that_is_down_is_named_and_the_next_export_catches_up(
    server, warehouse, free_port
):
    down = f"{server.kind}://writer:{server.password}@127.0.0.1:{free_port}/site"
    status, shown = failure(warehouse, down)
    assert status == 1
    assert f"writer@127.0.0.1:{free_port}/site" in shown
    assert "refused" in shown
    assert server.password not in shown
    assert export(warehouse, server.url).rows == 1


def test_the_servers_own_words_name_the_cause(server, warehouse):
    words = {"postgresql": r'database "\w+" does not exist', "mysql": r"Unknown database '\w+'"}
    with pytest.raises(Failure, match=rf": +{words[server.kind]}\.$"):
        export(warehouse, f"{server.url}_missing")


def test_other_spellings_of_the_scheme_work(server, warehouse):
    schemes = {
        "postgresql": ["postgres", "postgresql+psycopg2"],
        "mysql": ["mariadb", "mysql+mysqldb"],
    }
    urls = [server.url.replace(server.kind, scheme, 1) for scheme in schemes[server.kind]]
    assert [export(warehouse, url).rows for url in urls] == [1, 0]


def test_the_password_may_come_from_the_environment(server, warehouse, monkeypatch, tmp_path):
    user, password = f"u{uuid.uuid4().hex[:8]}", "p@ss/密码 %41"
    if server.kind == "mysql":
        server(f"CREATE USER {user}@'127.0.0.1' IDENTIFIED BY '{password}'")
        server(f"GRANT ALL ON *.* TO {user}@'127.0.0.1'")
    else:
        server(f"CREATE USER {user} SUPERUSER PASSWORD '{password}'")
    bare = server.url.replace(f"writer:{server.password}", user)

    monkeypatch.setenv("FOOTFALL_DATABASE_PASSWORD", "hunter2")
    status, shown = failure(warehouse, bare)
    assert status == 1
    assert "password" in shown
    assert "hunter2" not in shown

    monkeypatch.setenv("FOOTFALL_DATABASE_PASSWORD", password)
    assert export(warehouse, bare).target == bare
    assert server("SELECT pv FROM hosts") == [(1,)]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert not any(password.encode() in file.read_bytes() for file in files)


def test_a_password_in_the_url_beats_the_environment(server, warehouse, monkeypatch):
    monkeypatch.setenv("FOOTFALL_DATABASE_PASSWORD", "wrong")
    as_option = server.url.replace(f":{server.password}", "") + f"?password={server.password}"
    assert [export(warehouse, url).rows for url in (server.url, as_option)] == [1, 0]


def test_a_password_that_a_driver_quotes_is_masked():
    url = sa.make_url("postgresql://u:hunter2@db/site?sslpassword=opensesame&sslmode=require")
    assert without_secrets("hunter2, opensesame, require", url) == "***, ***, require"
