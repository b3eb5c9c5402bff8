"""Logs and warehouses in a real S3 server: s3:// with no Java, and s3a:// through Spark."""

import shutil
import stat
import sys
import zipfile
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from etl.logfiles.finding import find
from etl.logfiles.ledger import Ledger, Sighting
from etl.storage import s3
from etl.storage.commit import Commit
from etl.storage.state import put_ledger
from etl.storage.warehouse import Warehouse
from scripts.servers.hadoop_settings import as_xml
from tests.cluster.conftest import SMALL_FILES
from tests.cluster.edge import assert_serves
from tests.cluster.processes import SMALL_JOB, SUBMIT, Started, conf
from tests.cluster.s3 import KEY, SECRET, serving
from tests.equality import query, tables
from tests.logs import numbered
from tests.nights import FOOTFALL
from tests.pinned import pinned

pytestmark = pytest.mark.xdist_group("s3")

KNOWN_FILES, NEW_FILES = 10_000, SMALL_FILES + 2
NO_JAVA = {"PATH": "", "JAVA_HOME": "/nowhere"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_ENDPOINT_URL_S3", "AWS_PROFILE", "AWS_SESSION_TOKEN", "HADOOP_CONF_DIR"):
            patch.delenv(name, raising=False)
        with serving(folder) as store:
            for name, value in store.environment.items():
                patch.setenv(name, value)
            for bucket in ("cdn", "stats", "odd"):
                store.files.create_dir(bucket)
            yield store
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def history(store, website):
    """The site's logs, beside a year of known files in a folder for each hour."""
    logs = website / "logs"
    new = {
        f"cdn/{it.relative_to(website)}": it.read_bytes() for it in logs.rglob("*") if it.is_file()
    }
    store.put(new | {f"cdn/logs/known/{n // 24}/{n % 24}/a.log": b"" for n in range(KNOWN_FILES)})
    return store.listing("cdn/logs/known")


def start_warehouse(store, name, known, folder):
    """One whose ledger has those files. To load them one by one would take minutes."""
    warehouse = Warehouse(str(folder / "start"))
    with warehouse.writing():
        commit = Commit(warehouse)
        put_ledger(commit, Ledger(files={url: Sighting(it, None, 0) for url, it in known.items()}))
        commit.apply()
    files = Path(warehouse.root).rglob("*.json")
    store.put({f"stats/{name}/{it.relative_to(warehouse.root)}": it.read_bytes() for it in files})


def killed_then_repeated(store, name, start, folder):
    """Kills a run when it has moved one file of events into place, and runs it again."""
    relay, moves = store.relay, []

    def lets_through(request):
        if request.startswith(f"PUT /stats/{name}/events/day=") and ".parquet" in request:
            moves.append(request)
        return len(moves) < 2

    relay.requests, relay.lets_through = [], lets_through
    with start() as killed:
        killed.until(lambda: len(moves) >= 2)
    to_logs = [each for each in relay.requests if each.split()[1].startswith("/cdn")]
    half_done = store.get(f"stats/{name}", folder / "half")
    assert (half_done / "_state/journal.json").exists()
    assert len(list(half_done.glob("events/*/*.parquet"))) == 1

    relay.requests, relay.lets_through = [], lambda request: True
    with start() as repeated:
        said = repeated.finish()
    again = [each for each in relay.requests if each.split()[1].startswith("/cdn")]
    print(
        f"Requests to the logs: {len(to_logs)}, then {len(again)} of {len(relay.requests)} in all"
    )
    warehouse = store.get(f"stats/{name}", folder / "whole")
    return SimpleNamespace(to_logs=to_logs, again=again, said=said, warehouse=warehouse)


@pytest.fixture(scope="module")
def embedded(store, history, website, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    known = {f"s3://{it.path}": f"0:{it.mtime_ns // 10**9}" for it in history}
    start_warehouse(store, "embedded", known, folder)
    job = [*FOOTFALL, "run", "s3://cdn/logs", "--warehouse", "s3://stats/embedded"]
    job += ["--config", website / "site.toml"]
    variables = store.environment | NO_JAVA
    return killed_then_repeated(
        store, "embedded", lambda: Started(job, folder, **variables), folder
    )


@pytest.fixture(scope="module")
def on_spark(store, history, website, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3a")
    known = {f"s3a://{it.path}": f"0:{it.mtime_ns // 10**6}" for it in history}
    start_warehouse(store, "spark", known, folder)
    jars = ",".join(map(str, pinned("s3a").glob("*.jar")))
    job = [SUBMIT, "--jars", jars, *conf(SMALL_JOB | store.s3a)]
    job += ["run", "s3a://cdn/logs", "--warehouse", "s3a://stats/spark"]
    job += ["--config", website / "site.toml"]
    variables = {"AWS_EC2_METADATA_DISABLED": "true"}
    return killed_then_repeated(store, "spark", lambda: Started(job, folder, **variables), folder)


@pytest.fixture(params=["embedded", "on_spark"])
def night(request):
    return request.getfixturevalue(request.param)


def test_a_kill_during_the_swap_loses_and_doubles_nothing(night, expected):
    assert tables(night.warehouse) == expected
    assert (night.warehouse / "dashboard.html").exists()
    assert not list(night.warehouse.glob("_state/staging/**/*.parquet"))


def test_known_files_cost_one_request_a_thousand(night):
    assert not [each for each in night.to_logs if "/cdn/logs/known" in each]
    assert KNOWN_FILES // 1000 < len(night.again) <= KNOWN_FILES // 1000 + 6
    assert NEW_FILES < len(night.to_logs) - len(night.again) <= 10 * NEW_FILES


def test_no_key_is_shown_or_stored(night):
    stored = [file.read_bytes() for file in night.warehouse.rglob("*") if file.is_file()]
    texts = [night.said.encode(), *stored]
    assert not any(secret.encode() in text for secret in (KEY, SECRET) for text in texts)


def test_an_edge_machine_needs_no_java_for_sparks_warehouse(
    store, on_spark, embedded_warehouse, footfall, tmp_path
):
    def ask(*words):
        command = [*FOOTFALL, *words, "--warehouse", "s3://stats/spark"]
        with Started(command, tmp_path, **store.environment, **NO_JAVA) as asking:
            return asking.finish()

    show = ["show", "provinces", "--total", "--where", "device=mobile", "--output", "csv"]
    assert ask(*show) == footfall(*show, "--warehouse", embedded_warehouse).stdout
    assert "Sent " in ask("export", "sqlite:///reports.db")
    assert_serves("s3://stats/spark", embedded_warehouse, tmp_path, **store.environment, **NO_JAVA)
    assert not list(Path(store.environment["XDG_CACHE_HOME"]).rglob("*.parquet"))


def test_logs_in_a_bucket_fill_a_local_warehouse(store, footfall, tmp_path):
    zipped = BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("in.log", numbered(2))
    # Enough for two tasks, each of which seeks.
    large = numbered(60_000, start=10).encode()
    assert len(large) > 2 * s3.READ_AHEAD_BYTES
    store.put({"odd/a/日志 #1+%41.log": large, "odd/a/b.zip": zipped.getvalue()})
    job = ["run", "s3://odd/a/", "--warehouse", tmp_path]
    footfall(*job)
    store.put({"odd/a/日志 #1+%41.log": large + numbered(3, start=2).encode()})
    footfall(*job)

    assert query(tmp_path, "SELECT count(*), count(DISTINCT url) FROM events") == [(60_005,) * 2]
    assert "Nothing new" in footfall(*job).stdout
    assert stat.S_IMODE((tmp_path / "events").stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("location", "exclude", "found"),
    [
        ("g", [], "a.gz b.log x/c.gz x/y/d.gz"),
        ("g", ["y", "*.log"], "a.gz x/c.gz"),
        ("g/*.gz", [], "a.gz"),
        ("g/*/*.gz", [], "x/c.gz"),
        ("g/**/*.gz", [], "a.gz x/c.gz x/y/d.gz"),
        ("g/[x]", [], "x/c.gz x/y/d.gz"),
    ],
)
def test_folders_and_globs_name_what_they_would_on_a_disk(store, location, exclude, found):
    names = ["a.gz", "b.log", "x/c.gz", "x/y/d.gz", "x/_SUCCESS", "warehouse/events/e.parquet"]
    store.put({f"odd/g/{name}": b"." for name in names})
    files = find(f"s3://odd/{location}", exclude, "s3://odd/g/warehouse")
    assert [file.path for file in files] == [f"s3://odd/g/{name}" for name in found.split()]


@pytest.mark.parametrize(
    ("location", "variables", "status", "message"),
    [
        ("s3://odd/absent", {}, 2, "does not exist"),
        ("s3://absent/logs", {}, 2, "does not exist"),
        ("s3://odd/absent*", {}, 2, "matches no file"),
        ("s3://odd/a", {"AWS_SECRET_ACCESS_KEY": "hunter2"}, 1, "Check the AWS credentials"),
        ("s3://key:hunter2/+@odd/a", {}, 2, "must not hold keys"),
        ("s3://odd/a", {"AWS_ENDPOINT_URL": "http://key:hunter2@127.0.0.1"}, 2, "with no keys"),
    ],
)
def test_mistakes_are_named(
    store, footfall, monkeypatch, tmp_path, location, variables, status, message
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    said = footfall("run", location, "--warehouse", tmp_path / "warehouse", status=status).said
    assert message in said
    assert "hunter2" not in said
    assert not (tmp_path / "warehouse").exists()


def test_where_hadoop_has_its_own_s3_connector_spark_is_chosen(store, tmp_path):
    program = (
        "from etl.engine.choice import choose_engine as c; print(c(None, '/w', ['s3://a/b']).name)"
    )
    chosen = []
    for settings in ({}, {"fs.s3.impl": "com.example.FileSystem"}):
        (tmp_path / "core-site.xml").write_text(as_xml(settings))
        with Started([sys.executable, "-c", program], tmp_path, HADOOP_CONF_DIR=tmp_path) as it:
            chosen.append(it.finish().split()[-1])
    assert chosen == ["embedded", "spark"]
