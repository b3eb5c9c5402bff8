"""HDFS and YARN behind MIT's KDC. Containers have no ticket, only the job's tokens."""

import os
import sys

import pytest

from scripts.servers import kerberos
from tests.cluster.hadoop import running
from tests.cluster.processes import ROOT, plain_environment, run
from tests.equality import tables

pytestmark = pytest.mark.xdist_group("hadoop")

GEO = ROOT / "etl/derive/data/dbip-city-compact.mmdb"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, website):
    if not all(map(kerberos.find, ["krb5kdc", "kadmin.local", "kinit"])):
        pytest.skip("MIT Kerberos is not installed")
    with running(tmp_path_factory.mktemp("kerberos"), "--kerberos") as cluster:
        settings = cluster.folder / "krb5.conf"
        java = f"{plain_environment()['JAVA_TOOL_OPTIONS']} -Djava.security.krb5.conf={settings}"
        cluster.environment |= {"KRB5_CONFIG": settings, "JAVA_TOOL_OPTIONS": java}
        cluster.environment["KRB5CCNAME"] = cluster.folder / "analyst.tickets"
        cluster.keytab = cluster.folder / "analyst.keytab"
        run(["kinit", "-kt", cluster.keytab, "analyst"], cluster.folder, **cluster.environment)
        cluster.dfs("-D", "fs.permissions.umask-mode=077", "-put", website / "logs", "/logs")
        yield cluster


def test_a_job_with_a_keytab_and_the_sites_own_files(cluster, website, archive, expected, tmp_path):
    """The site's defaults ship the environment and a file, and the job's own must not oust them."""
    (tmp_path / "hive-site.xml").write_text("<configuration/>")
    (tmp_path / "spark-defaults.conf").write_text(
        "spark.master yarn\nspark.submit.deployMode cluster\nspark.executor.instances 1\n"
        f"spark.yarn.dist.archives {archive.as_uri()}#environment\n"
        f"spark.yarn.dist.files {tmp_path.as_uri()}/hive-site.xml\n"
    )
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/footfall.toml").write_text(
        f"inputs = '/logs'\nwarehouse = '/footfall'\ngeo = '{GEO}'\n"
        + (website / "site.toml").read_text()
    )
    words = ["--principal", "analyst", "--keytab", cluster.keytab, "clean"]
    no_ticket = {"KRB5CCNAME": tmp_path / "none", "SPARK_CONF_DIR": tmp_path}
    with cluster.submit(words, tmp_path, **no_ticket) as job:
        driver = job.until(lambda: cluster.oldest_jvm("ApplicationMaster"))
        given = set(os.listdir(driver.cwd()))
        job.finish()
    assert {"environment", "hive-site.xml", "conf", GEO.name} <= given

    cluster.dfs("-get", "/footfall", tmp_path / "warehouse")
    assert tables(tmp_path / "warehouse") == {it: expected[it] for it in ("events", "rejects")}


def test_local_mode_on_an_edge_machine_uses_the_users_ticket(cluster, tmp_path):
    clean = [sys.executable, "-m", "etl.clean", "hdfs:///logs/access.log.1.gz"]
    run(clean, tmp_path, **cluster.environment)
    assert len(tables(tmp_path / "warehouse")["events"]) == 1440
