"""Starts Spark if nobody has, and gives the engine a session whose settings are its own."""

import logging
import os
import re
import sys
import warnings
from threading import Lock
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from etl.engine import jvm, worker
from etl.engine.machine import is_submitted, spark_capacity
from etl.errors import Failure, is_debugging

FEW_ROWS = 250_000
ROWS_A_PARTITION = 2_400_000
QUICK_LOCAL_FILES = "org.apache.hadoop.fs.RawLocalFileSystem"
"""It writes no checksum files."""

# Results depend on these, so they hold on every cluster.
PINNED = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
}
# These hold unless the user or the cluster sets them.
DEFAULTS = {
    # Otherwise each task sorts all that it writes by day.
    "spark.sql.maxConcurrentOutputFileWriters": "6",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    # One client's million page views spill to disk rather than fill a task's memory.
    "spark.sql.windowExec.buffer.spill.threshold": "1000000",
    # Distinct visitors overflow the small first-level map at once.
    "spark.sql.codegen.aggregate.map.twolevel.enabled": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    # Spark cannot use them to skip rows of a day's files, and they cost a comparison a value.
    "parquet.column.statistics.enabled": "false",
    "parquet.size.statistics.enabled": "false",
    # Rows that are shuffled by `owner_key` once can stay where they are for every join.
    "spark.sql.requireAllClusterKeysForCoPartition": "false",
}
# These are for a Spark that Footfall starts, unless the user or the cluster sets them.
AT_START = {
    "spark.app.name": "footfall",
    **{f"spark.executorEnv.{name}": value for name, value in worker.ENVIRONMENT.items()},
    # Reports generate much the same code, and this lets them share its compilation.
    "spark.sql.codegen.useIdInClassName": "false",
    "spark.sql.codegen.cache.maxEntries": "1000",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
# And these too, if it is in local mode.
AT_LOCAL_START = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
    "spark.hadoop.fs.file.impl": QUICK_LOCAL_FILES,
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
    "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
    "spark.hadoop.parquet.block.size": str(48 << 20),
}

_starting = Lock()


def process_session() -> SparkSession:
    """A process has one Spark at most. If it is running already, nothing about it is changed."""
    with _starting:
        return SparkSession.builder.getOrCreate() if is_alive() else _start()


def is_alive() -> bool:
    return SparkContext._active_spark_context is not None and not jvm.ending(patience=0)


def private_session(shared: SparkSession) -> SparkSession:
    """It has the same executors, but neither its settings nor its views reach `shared`."""
    if shared.version.startswith("3.") and sys.version_info >= (3, 14):
        # It would fail at the first task, with a stack overflow in its pickler.
        raise Failure(
            f"Spark {shared.version} cannot run on Python 3.{sys.version_info.minor}. Use the "
            "cluster's own: run scripts/setup.sh and pack-environment.sh with PYTHON=python3.11."
        )
    session = shared.newSession()
    stated = shared.sparkContext.getConf()
    defaults = {key: value for key, value in DEFAULTS.items() if not stated.contains(key)}
    for key, value in (defaults | PINNED).items():
        session.conf.set(key, value)
    return session


def is_local_mode(session: SparkSession) -> bool:
    return _is_local_master(str(session.sparkContext.master))


def _is_local_master(master: str) -> bool:
    return bool(re.match(r"local(\[|$)", master))


def tune(session: SparkSession, rows: int) -> None:
    """Suit shuffles to the work at hand. A cluster's own settings are left as they are."""
    if not is_local_mode(session):
        return
    cores, is_small = session.sparkContext.defaultParallelism, rows < FEW_ROWS
    rounds = 1 + rows // (ROWS_A_PARTITION * cores)
    tuning = {
        "spark.sql.shuffle.partitions": 1 if is_small else rounds * cores,
        "spark.sql.adaptive.enabled": False,
        "spark.sql.maxSinglePartitionBytes": "1000t",
        # On little data, compiling takes longer than the work.
        "spark.sql.codegen.wholeStage": not is_small,
        "spark.sql.codegen.factoryMode": "NO_CODEGEN" if is_small else "FALLBACK",
    }
    stated = session.sparkContext.getConf()
    for key, value in tuning.items():
        if not stated.contains(key):
            session.conf.set(key, str(value))


def _login_name() -> str:
    gateway: Any = SparkContext._gateway
    return str(gateway.jvm.java.lang.System.getProperty("user.name"))


def _act_as(name: str) -> None:
    """For a driver in a YARN container, whose process belongs to the NodeManager's user.

    Spark makes its own thread the job's user. On Java 25 the threads that serve Python do not
    inherit that.
    """
    gateway: Any = SparkContext._gateway
    users = gateway.jvm.org.apache.hadoop.security.UserGroupInformation
    current = users.getCurrentUser()
    if not users.isSecurityEnabled() and current.getShortUserName() != name:
        user = users.createRemoteUser(name)
        user.addCredentials(current.getCredentials())
        users.setLoginUser(user)


def _start() -> SparkSession:
    warnings.filterwarnings("ignore", module="pyspark")
    if not is_submitted() and SparkContext._gateway is None:
        jvm.launch()
    SparkContext._ensure_initialized()
    if "CONTAINER_ID" in os.environ and (user := os.environ.get("SPARK_USER")):
        _act_as(user)
    conf = SparkConf()
    if not is_submitted() and conf.get("spark.master", "local[*]") == "local[*]":
        conf.setMaster(f"local[{spark_capacity()[0]}]")
    is_local = _is_local_master(conf.get("spark.master") or "local")
    if is_local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
    else:
        # On Java 25, some of an executor's threads would otherwise act as the NodeManager's user.
        # Under Kerberos, Hadoop ignores this.
        user = os.getenv("SPARK_USER") or os.getenv("HADOOP_USER_NAME") or _login_name()
        conf.setIfMissing("spark.executorEnv.HADOOP_USER_NAME", user)
    for key, value in (AT_START | (AT_LOCAL_START if is_local else {})).items():
        conf.setIfMissing(key, value)
    session = SparkSession.builder.config(conf=conf).getOrCreate()
    if is_local and not conf.contains("spark.log.level"):
        session.sparkContext.setLogLevel("ERROR")
    if not is_submitted() and not is_debugging():
        # If the JVM dies, each broken connection would print a stack trace before our message.
        session.sparkContext._accumulatorServer.handle_error = lambda *_: None  # type: ignore[method-assign]
        logging.getLogger().setLevel(logging.CRITICAL)
    return session
