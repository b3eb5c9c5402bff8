"""Two nights on real HDFS and YARN, with much going wrong. An application takes a minute or more,
so each is run once, and the tests look at what happened."""

import json
import re
import shutil
import tarfile
from contextlib import contextmanager
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from etl.storage.warehouse import Warehouse
from tests.cluster.edge import assert_serves
from tests.cluster.hadoop import running
from tests.cluster.processes import PYTHON_35, ROOT, conf, java_17, listening_addresses, spark_35
from tests.equality import tables

pytestmark = pytest.mark.xdist_group("hadoop")

ANALYST = {"HADOOP_USER_NAME": "analyst"}
ARCHIVES = ["--archives", "hdfs:///environment.tar.gz#environment"]
RUN = ["run", "hdfs:///logs", "--warehouse", "hdfs:///footfall", "--config", "site.toml"]
SPECULATING = {
    "spark.speculation": "true",
    "spark.speculation.task.duration.threshold": "300ms",
    "spark.speculation.efficiency.enabled": "false",
    "spark.executor.instances": 2,
    "spark.scheduler.minRegisteredResourcesRatio": 1,
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "600s",
    # Asked for and never used, so that a NodeManager has room for one executor only.
    "spark.executor.memoryOverhead": "20g",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running(tmp_path_factory.mktemp("yarn"), "--two-nodes") as cluster:
        site = ElementTree.parse(f"{cluster.environment['HADOOP_CONF_DIR']}/core-site.xml")
        cluster.url = site.findtext("property[name='fs.defaultFS']/value")
        yield cluster


@pytest.fixture(scope="module")
def hdfs(cluster, spark):
    """Hadoop's own client, as the analyst."""
    jvm, configuration = spark._jvm, spark.sparkContext._jsc.hadoopConfiguration()
    fs = jvm.org.apache.hadoop.fs
    files = fs.FileSystem.newInstance(jvm.java.net.URI(cluster.url), configuration, "analyst")

    disk = fs.RawLocalFileSystem()
    disk.initialize(jvm.java.net.URI("file:///"), configuration)

    def get(path, folder):
        fs.FileUtil.copy(files, fs.Path(path), disk, fs.Path(str(folder)), False, configuration)
        return folder

    def put(local, path, mode):
        fs.FileUtil.copy(disk, fs.Path(str(local)), files, fs.Path(path), False, configuration)
        files.setPermission(fs.Path(path), fs.permission.FsPermission(mode))

    yield SimpleNamespace(files=files, path=fs.Path, get=get, put=put)
    files.close()


@contextmanager
def logged_in(spark, name):
    """For what this process's driver does itself."""
    users = spark._jvm.org.apache.hadoop.security.UserGroupInformation
    before = users.getLoginUser()
    users.setLoginUser(users.createRemoteUser(name))
    try:
        yield
    finally:
        users.setLoginUser(before)


@pytest.fixture(scope="module")
def edge(website, hdfs, archive, tmp_path_factory):
    """The analyst's working folder. The logs are on HDFS, closed to others, and one is open."""
    folder = tmp_path_factory.mktemp("edge")
    geo = shutil.copy(ROOT / "etl/derive/data/dbip-city-compact.mmdb", folder / "own.mmdb")
    (folder / "site.toml").write_text(f"geo = '{geo}'\n{(website / 'site.toml').read_text()}")
    logs = shutil.copytree(website / "logs", folder / "logs")
    whole = (logs / "access.log").read_bytes()
    half = whole.index(b"\n", len(whole) // 2) + 1
    (logs / "access.log").unlink()
    hdfs.put(logs, "/logs", "700")
    hdfs.put(archive, "/environment.tar.gz", "644")
    writer = hdfs.files.create(hdfs.path("/logs/access.log.tmp"))

    def flush(content):
        writer.write(content)
        writer.hflush()

    flush(whole[:half])
    (logs / "access.log").write_bytes(whole[:half])
    yield SimpleNamespace(folder=folder, write_the_rest=lambda: flush(whole[half:]))
    writer.close()


@pytest.fixture(scope="module")
def first_night(cluster, edge, hdfs, archive_35, spark, footfall):
    """Spark 3.5 in client mode. A rival run comes, tasks are speculated, and a container dies."""
    (edge.folder / "theirs.xml").touch()
    files = ["--files", "site.toml", "--conf", "spark.yarn.dist.files=theirs.xml"]
    hdfs.put(archive_35, "/older.tar.gz", "644")
    java = {f"spark.{each}.JAVA_HOME": java_17() for each in ("executorEnv", "yarn.appMasterEnv")}
    words = ["--master", "yarn", "--archives", "hdfs:///older.tar.gz#environment", *files]
    words += [*conf(SPECULATING | java), *RUN]
    older = {"spark_home": spark_35(), "PYSPARK_DRIVER_PYTHON": PYTHON_35, "JAVA_HOME": java_17()}
    with cluster.submit(words, edge.folder, **older, **ANALYST) as job:
        job.until(lambda: "Looking for new lines" in job.said)
        with logged_in(spark, "analyst"):
            again = ["run", edge.folder / "logs", "--warehouse", f"{cluster.url}/footfall"]
            rival = footfall(*again, status=1).said
        job.until(lambda: job.said.partition("Aggregating")[2].count("Finished task") > 3)
        listening = listening_addresses(cluster.processes())
        cluster.oldest_jvm("YarnCoarseGrainedExecutorBackend").kill()
        said = job.finish()
    warehouse = hdfs.get("/footfall", edge.folder / "first")
    return SimpleNamespace(said=said, rival=rival, warehouse=warehouse, listening=listening)


@pytest.fixture(scope="module")
def second_night(cluster, edge, hdfs, first_night):
    """Spark 4 in cluster mode. The open file has grown, and the driver dies holding the lock."""
    edge.write_the_rest()
    words = ["--master", "yarn", "--deploy-mode", "cluster", "--num-executors", 1, *ARCHIVES, *RUN]
    with cluster.submit(words, edge.folder, **ANALYST) as job:
        job.until(lambda: "Cleaning" in cluster.container_logs("*_0002_01_000001"))
        cluster.oldest_jvm("ApplicationMaster").kill()
        job.finish()
    return hdfs.get("/footfall", edge.folder / "second")


def record(warehouse):
    return json.loads((warehouse / "_state/last-run.json").read_text())


def test_the_packed_environment_leaves_spark_to_the_cluster(archive):
    with tarfile.open(archive) as packed:
        pins = next(packed.extractfile(it).read() for it in packed if it.name == "requirements.txt")
    libraries = set(re.findall(r"(?m)^([\w-]+)==", pins.decode()))
    assert {"polars", "pyarrow", "pandas", "maxminddb"} <= libraries
    assert not {"pyspark", "py4j", "footfall", "pytest"} & libraries


def test_client_mode_equals_the_embedded_engine(first_night, edge, website, footfall, tmp_path):
    """It has read the open file as far as it was flushed, though HDFS lists it as empty."""
    local = ["--config", website / "site.toml", "--warehouse", tmp_path]
    footfall("run", edge.folder / "logs", *local)
    assert tables(first_night.warehouse) == tables(tmp_path)
    assert "Running Spark version 3.5." in first_night.said
    assert record(first_night.warehouse)["versions"]["footfall"] != "unknown"


def test_the_task_that_cleans_was_speculated(first_night):
    cleaning = first_night.said.partition("Cleaning")[2]
    stage = re.search(r"Starting task 0\.0 in stage (\d+)", cleaning)[1]
    assert re.search(rf"Marking task 0 in stage {stage}\.0 .* as speculatable", cleaning)
    assert f"Starting task 0.1 in stage {stage}.0" in cleaning


def test_spark_35_adds_files_to_those_of_the_site(first_night):
    """spark-submit.sh counts on this when it ships the settings."""
    uploaded = re.findall(r"Uploading resource \S+/(\S+) ->", first_night.said)
    assert {"site.toml", "theirs.xml"} <= set(uploaded)


def test_a_container_was_lost(first_night):
    assert re.search(r"Lost executor \d|Executor lost: \d", first_night.said)


def test_a_rival_run_was_refused(first_night):
    assert "Another run (process " in first_night.rival


def test_everything_listens_on_loopback(first_night):
    assert first_night.listening
    assert all(address.is_loopback for address in first_night.listening)


def test_a_retried_application_in_cluster_mode_adds_what_is_new(cluster, second_night, expected):
    assert tables(second_night) == expected
    assert "Tables" in cluster.container_logs("*_0002_02_000001")
    assert record(second_night)["exit_status"] == 0
    assert not list((second_night / "_state/locks").iterdir())


def test_tasks_write_as_the_analyst_and_events_stay_private(hdfs, second_night):
    listed, owners = hdfs.files.listFiles(hdfs.path("/footfall/events"), True), set()
    while listed.hasNext():
        owners.add(listed.next().getOwner())
    assert owners == {"analyst"}
    folder = hdfs.files.getFileStatus(hdfs.path("/footfall/events"))
    assert folder.getPermission().toString() == "rwx------"


def test_someone_who_may_only_read_gets_the_reports(
    cluster, second_night, embedded_warehouse, footfall, tmp_path
):
    remote, local = (["--warehouse", it] for it in (f"{cluster.url}/footfall", embedded_warehouse))
    show = ["show", "pages", "--output", "csv"]
    assert footfall(*show, *remote).stdout == footfall(*show, *local).stdout
    assert "Permission denied" in footfall(*show, "--total", *remote, status=1).said

    exports = {}
    for name, where in {"remote": remote, "local": local}.items():
        footfall("export", tmp_path / name, *where)
        files = (tmp_path / name).iterdir()
        exports[name] = {file.name: sorted(file.read_text().splitlines()) for file in files}
    assert exports["remote"] == exports["local"]


def test_serve_stays_on_the_edge_machine(cluster, hdfs, embedded_warehouse, tmp_path):
    hdfs.put(embedded_warehouse, "/served", "700")
    (tmp_path / "spark-defaults.conf").write_text(
        "spark.master yarn\nspark.submit.deployMode cluster\n"
    )
    edge_machine = cluster.environment | ANALYST | {"SPARK_CONF_DIR": tmp_path}
    assert_serves("hdfs:///served", embedded_warehouse, tmp_path, **edge_machine)


def test_a_warehouse_in_a_folder_for_everyone_follows_the_umask(cluster, hdfs, spark):
    with logged_in(spark, "analyst"), Warehouse(f"{cluster.url}/new").writing():
        pass
    for path in ("/new", "/new/_state"):
        assert hdfs.files.getFileStatus(hdfs.path(path)).getPermission().toString() == "rwxr-xr-x"
    with Warehouse(f"{cluster.url}/new").reading():  # As someone else, who may not write.
        assert not list(hdfs.files.listStatus(hdfs.path("/new/_state/locks")))
