"""Questions on the Spark that most managed clusters have. test_yarn.py runs a night on it."""

import json
import sys

from tests.cluster.processes import PYTHON_35, ROOT, java_17, run, spark_35

QUESTIONS = [
    ["show", "pv", "--total"],
    ["show", "provinces", "--total"],
    ["show", "goals", "--total"],
    ["sql", "SELECT kind, min(time) AS first, count(*) AS n FROM events GROUP BY 1 ORDER BY 1"],
]
# One process for them all, since each start of Spark is slow.
ASK = """
import json, sys
from typer.testing import CliRunner
from pyspark.sql import SparkSession
from footfall.cli import app
answers = [CliRunner().invoke(app, words, catch_exceptions=False).stdout for words in json.loads(sys.argv[1])]
print(json.dumps([SparkSession.active().version, answers]))
"""


def test_spark_35_gives_the_same_answers(embedded_warehouse, footfall, tmp_path):
    where = ["--output", "csv", "--warehouse", str(embedded_warehouse)]
    questions = [[*words, *where] for words in QUESTIONS]
    on_spark = json.dumps([[*words, "--engine", "spark"] for words in questions])
    older = {"SPARK_HOME": spark_35(), "JAVA_HOME": java_17()}
    said = run([PYTHON_35, "-c", ASK, on_spark], tmp_path, PYTHONPATH=ROOT, **older)
    version, answers = json.loads(said.splitlines()[-1])
    assert version.startswith("3.5.")
    assert answers == [footfall(*words).stdout for words in questions]


def test_a_python_that_is_too_new_for_it_is_named(embedded_warehouse, tmp_path):
    for package in ("pyspark", "py4j"):
        (tmp_path / package).symlink_to(spark_35().with_name(package))
    command = [sys.executable, "-m", "footfall", "sql", "SELECT 1", "--engine", "spark"]
    older = {"SPARK_HOME": spark_35(), "JAVA_HOME": java_17(), "PYTHONPATH": tmp_path}
    said = run([*command, "--warehouse", embedded_warehouse], tmp_path, status=1, **older)
    assert "cannot run on Python 3.15. Use the cluster's own" in said.splitlines()[-1]
