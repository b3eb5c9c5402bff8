"""`footfall ddl` on Spark's Hive support and on Hive 3, over files from all three of our writers."""

import os
import re
from collections import Counter
from pathlib import Path

import pyspark
import pytest

from etl.events import EVENTS
from tests.cluster.processes import SMALL_JOB, conf, run, spark_35
from tests.equality import query
from tests.pinned import pinned

pytestmark = pytest.mark.xdist_group("local_jobs")

SPARK_HOME = Path(pyspark.__file__).parent
# Spark's jars that Hive 3 has newer ones of, or has no use for.
NOT_FOR_HIVE_3 = re.compile(r"hive-(?!service-rpc|llap)|parquet|orc|spark|scala|kubernetes")
# Hive unpacks these tables' zstd with Hadoop's native library, which Maven Central does not have.
IN_ZSTD = {"events", "rejects"}


def marked(mark, said):
    return sorted(tuple(row.split("\t")) for row in re.findall(rf"(?m)^{mark}\t(.*)", said))


def test_spark_runs_the_definitions_and_reads_every_table(local_jobs, expected, footfall, tmp_path):
    definitions = footfall("ddl", "--warehouse", local_jobs.warehouse, "--database", "web").stdout
    counts = " UNION ALL ".join(
        f"SELECT 'rows', '{name}', count(*) FROM web.`{name}`" for name in expected
    )
    views = "SELECT 'views', day::string, count(*), count(DISTINCT visitor_id) FROM events WHERE kind = 'page_view' GROUP BY 2 ORDER BY 2"
    (tmp_path / "all.sql").write_text(
        f"CREATE DATABASE web;\n{definitions}\n{counts};\nUSE web;\n{views};\nDESCRIBE events;\n"
    )
    command = [SPARK_HOME / "bin/spark-sql", "--silent", *conf(SMALL_JOB), "-f", "all.sql"]
    said = run(command, tmp_path, SPARK_HOME=SPARK_HOME, SPARK_LOCAL_IP="127.0.0.1")

    assert dict(marked("rows", said)) == {name: str(len(rows)) for name, rows in expected.items()}
    assert marked("views", said) == [
        tuple(map(str, row[1:])) for row in query(local_jobs.warehouse, views)
    ]
    assert [column.name for column in EVENTS.columns if column.description not in said] == []


def test_hive_3_reads_timestamps_only_through_its_own_dialect(
    local_jobs, expected, footfall, tmp_path
):
    where = ["--warehouse", local_jobs.warehouse, "--database", "web"]
    readable = expected.keys() - IN_ZSTD
    instants = {"hourly": "hour_start", "page_views": "time", "sessions": "end"}
    statements = [
        "CREATE DATABASE web;",
        footfall("ddl", *where, "--dialect", "hive3").stdout,
        *(f"SELECT 'row', '{name}', t.* FROM web.`{name}` t;" for name in readable),
        *(f"SELECT 'at_{name}', `{column}` FROM web.{name};" for name, column in instants.items()),
        # This one fails, and so comes last.
        "CREATE EXTERNAL TABLE plain (hour_start TIMESTAMP) STORED AS PARQUET",
        f"LOCATION '{local_jobs.warehouse}/reports/hourly/day=2026-03-10';",
        "SELECT * FROM plain;",
    ]
    (tmp_path / "all.sql").write_text("\n".join(statements))
    hive = pinned("hive")
    jars = sorted(hive.glob("*.jar"))
    jars += [
        jar for jar in sorted(spark_35().glob("jars/*.jar")) if not NOT_FOR_HIVE_3.match(jar.name)
    ]
    settings = {
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.warehouse.dir": tmp_path / "managed",
        "hive.exec.scratchdir": tmp_path / "scratch",
        "hive.async.log.enabled": "false",
        "hive.cbo.enable": "false",
    }
    command = [hive / "bin/java", f"-Djava.io.tmpdir={tmp_path}", f"-Duser.home={tmp_path}"]
    command += ["-Dderby.system.durability=test", "-Duser.timezone=Asia/Shanghai"]
    command += ["-cp", os.pathsep.join(map(str, jars)), "org.apache.hadoop.hive.cli.CliDriver"]
    command += [
        word for key, value in settings.items() for word in ("--hiveconf", f"{key}={value}")
    ]
    said = run([*command, "-f", "all.sql"], tmp_path, status=1)

    assert "FAILED" not in said
    rows = Counter(name for name, *_ in marked("row", said))
    assert rows == Counter({name: len(expected[name]) for name in readable})
    for name, column in instants.items():
        stored = f"""SELECT strftime("{column}", '%Y-%m-%d %H:%M:%S') FROM {name} ORDER BY 1"""
        assert marked(f"at_{name}", said) == query(local_jobs.warehouse, stored)
    assert "LongWritable cannot be cast" in said


def test_a_database_name_that_would_need_quoting_is_refused(footfall):
    assert "only letters" in footfall("ddl", "--database", "web logs", status=2).said
