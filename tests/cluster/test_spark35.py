"""Questions on the Spark that most managed clusters have. test_yarn.py runs a night on it."""

import json

from tests.cluster.processes import PYTHON_35, ROOT, run, spark_35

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
    said = run([PYTHON_35, "-c", ASK, on_spark], tmp_path, PYTHONPATH=ROOT, SPARK_HOME=spark_35())
    version, answers = json.loads(said.splitlines()[-1])
    assert version.startswith("3.5.")
    assert answers == [footfall(*words).stdout for words in questions]
