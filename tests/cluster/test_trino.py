"""`footfall ddl --dialect trino` on a real Trino, over files from all three of our writers."""

import json
import re
import urllib.request
from datetime import date

import pytest

from aggregates.core.catalog import tables_with
from scripts.servers.hadoop_settings import free_ports
from tests.cluster.processes import Started, java_17
from tests.equality import query
from tests.pinned import pinned

pytestmark = pytest.mark.xdist_group("local_jobs")

HEADERS = {
    "X-Trino-User": "analyst",
    "X-Trino-Catalog": "hive",
}


@pytest.fixture
def trino(tmp_path):
    """It has the Hive connector only, and runs in a zone other than UTC."""
    home, [port] = pinned("trino") / "opt/trino-server", free_ports(1)
    for folder in ("plugin", "etc/catalog"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "plugin/hive").symlink_to(home / "plugin/hive")
    (tmp_path / "etc/config.properties").write_text(
        f"node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"
        f"http-server.http.port={port}\ndiscovery.uri=http://127.0.0.1:{port}\n"
        "http-server.log.enabled=false\nweb-ui.enabled=false\n"
    )
    (tmp_path / "etc/catalog/hive.properties").write_text(
        "connector.name=hive\nhive.metastore=file\n"
        f"hive.metastore.catalog.dir={tmp_path.as_uri()}/metastore\n"
    )
    command = [
        java_17() / "bin/java",
        "-Xmx2g",
        "-XX:+UseG1GC",
        "-Djdk.attach.allowAttachSelf=true",
    ]
    command += ["-Duser.timezone=Asia/Shanghai", "-Dconfig=etc/config.properties"]
    command += ["-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]

    def execute(statement):
        rows, url, body = [], f"http://127.0.0.1:{port}/v1/statement", statement.encode()
        while url:
            with urllib.request.urlopen(urllib.request.Request(url, body, HEADERS)) as response:
                answer = json.load(response)
            assert "error" not in answer, f"{answer['error']['message']}\n{statement}"
            rows += answer.get("data", [])
            url, body = answer.get("nextUri"), None
        return rows

    def takes_work():
        """It tells itself that it has the catalog only some seconds after it has started."""
        try:
            return execute("CREATE TABLE probe.one AS SELECT 1 AS n")
        except AssertionError as error:
            assert "No nodes available" in str(error)

    with Started(command, tmp_path) as server:
        server.until(lambda: "SERVER STARTED" in server.said)
        execute("CREATE SCHEMA probe")
        server.until(takes_work)
        yield execute


def as_trino_sends(value):
    return str(value) if isinstance(value, date) else value


def test_trino_runs_the_definitions_and_reads_every_value(local_jobs, expected, footfall, trino):
    where = ["--warehouse", local_jobs.warehouse, "--database", "web"]
    statements = re.split(r"(?m);$", footfall("ddl", *where, "--dialect", "trino").stdout)[:-1]
    # The second time is as after a night, when the tables are there already.
    for statement in ["CREATE SCHEMA web", *statements, *statements[:2]]:
        trino(statement)

    for table in tables_with({}):
        names = ", ".join(f'"{name}"' for name in table.names)
        as_text = ", ".join(
            f"""strftime("{each.name}", '%Y-%m-%d %H:%M:%S.%g')"""
            if each.type == "timestamp"
            else f'"{each.name}"'
            for each in table.columns
        )
        read = trino(f'SELECT {names} FROM web."{table.name}"')
        stored = query(local_jobs.warehouse, f"SELECT {as_text} FROM {table.name}") if read else []
        assert sorted(map(repr, read)) == sorted(
            repr([*map(as_trino_sends, row)]) for row in stored
        )
        assert len(read) == len(expected[table.name])
    # The site's first line was logged at midnight on 10 March, at +0800.
    assert trino("SELECT min(time) FROM web.events") == [["2026-03-09 16:00:00.000"]]
