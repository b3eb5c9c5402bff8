"""What is particular to Oracle's MySQL. The other tests here run on it too."""

import uuid
from datetime import date

import pytest

from footfall.export.database import export
from tests.stored import store

pytestmark = [
    pytest.mark.xdist_group("mysql"),
    pytest.mark.parametrize("server", ["mysql"], indirect=True),
]


@pytest.fixture
def warehouse(tmp_path):
    return store(tmp_path / "w", {"hosts": [{"day": date(2026, 3, 10), "host": "a", "pv": 1}]})


@pytest.mark.parametrize("options", ["", "?ssl_disabled=true"])
def test_a_new_user_gets_in_with_the_default_login(server, warehouse, options):
    """The server has not yet cached the password, so it must come by TLS or under an RSA key."""
    user = f"u{uuid.uuid4().hex[:8]}"
    server(f"CREATE USER {user}@'127.0.0.1' IDENTIFIED BY '{server.password}'")
    server(f"GRANT CREATE, DROP, SELECT, INSERT, DELETE ON *.* TO {user}@'127.0.0.1'")
    plugin = server(f"SELECT plugin FROM mysql.user WHERE user = '{user}'")
    assert plugin == [("caching_sha2_password",)]
    assert export(warehouse, server.url.replace("writer", user) + options).rows == 1


@pytest.mark.parametrize("is_required", [True, False])
def test_a_primary_key_is_added_where_required_and_is_not_seen(server, warehouse, is_required):
    server(f"SET GLOBAL sql_require_primary_key = {is_required}")
    try:
        export(warehouse, server.url)
    finally:
        server("SET GLOBAL sql_require_primary_key = true")
    assert bool(server("SHOW KEYS FROM hosts WHERE key_name = 'PRIMARY'")) == is_required
    with server.connect() as connection:
        columns = connection.exec_driver_sql("SELECT * FROM hourly").keys()
    assert list(columns) == ["day", "hour", "hour_start", "pv", "uv", "ips"]
