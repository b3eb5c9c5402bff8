"""The one Spark session. It starts when it is first needed, so a run with nothing new has none."""

import logging
import os
import re
import sys
import warnings
from threading import Lock

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from etl import jvm
from etl.machine import capacity

BYTES_A_LINE = 200
TINY_ROWS = 40_000
FEW_ROWS = 250_000
ROWS_A_PARTITION = 2_400_000

# Results depend on these, so they hold on every cluster.
PINNED = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
}
# These hold anywhere, unless the user or the cluster sets them.
DEFAULTS = {
    "spark.app.name": "footfall",
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    # Each batch reuses the memory of the last, instead of having the kernel clear new pages.
    "spark.executorEnv._RJEM_MALLOC_CONF": "dirty_decay_ms:10000",
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "spark.sql.execution.arrow.maxRecordsPerBatch": "50000",
    # Otherwise each task sorts all that it writes by day, though a log is in that order already.
    "spark.sql.maxConcurrentOutputFileWriters": "6",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    # One client's million page views spill to disk rather than fill a task's memory.
    "spark.sql.windowExec.buffer.spill.threshold": "1000000",
    # Distinct visitors overflow the small first-level map at once.
    "spark.sql.codegen.aggregate.map.twolevel.enabled": "false",
    # Reports generate much the same code, and this lets them share its compilation.
    "spark.sql.codegen.useIdInClassName": "false",
    "spark.sql.codegen.cache.maxEntries": "1000",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
# These hold in local mode only, unless the user sets them.
LOCAL = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
    "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
    "spark.hadoop.parquet.block.size": str(48 << 20),
}

_starting = Lock()
_session: SparkSession | None = None
_expected_rows = 0


def expect(log_bytes: int = 0, events: int = 0) -> None:
    """Say how much work is coming, so that a JVM which is yet to start can suit it."""
    global _expected_rows
    _expected_rows = max(_expected_rows, log_bytes // BYTES_A_LINE + events)


def session() -> SparkSession:
    global _session
    with _starting:
        _session = _session or _start()
        return _session


def is_local() -> bool:
    return _is_local(str(session().sparkContext.master))


def _is_local(master: str) -> bool:
    return bool(re.match(r"local(\[|$)", master))


def cores() -> int:
    return int(session().sparkContext.defaultParallelism)


def tune(rows: int) -> None:
    """Suit shuffles to the work at hand. A cluster's own settings are left as they are."""
    spark = session()
    is_small = rows < FEW_ROWS
    rounds = 1 + rows // (ROWS_A_PARTITION * cores())
    tuning = {
        "spark.sql.shuffle.partitions": 1 if is_small else rounds * cores(),
        # On little data, planning and compiling take longer than the work.
        "spark.sql.adaptive.enabled": False,
        "spark.sql.codegen.wholeStage": not is_small,
        "spark.sql.codegen.factoryMode": "NO_CODEGEN" if rows < TINY_ROWS else "FALLBACK",
    }
    for key, value in tuning.items():
        if is_local() and not spark.sparkContext.getConf().contains(key):
            spark.conf.set(key, str(value))


def _start() -> SparkSession:
    warnings.filterwarnings("ignore", module="pyspark")
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if not is_submitted:
        jvm.launch(_expected_rows)
    SparkContext._ensure_initialized()
    conf = SparkConf()
    if not is_submitted and conf.get("spark.master", "local[*]") == "local[*]":
        conf.setMaster(f"local[{capacity()[0]}]")
    is_local_master = _is_local(conf.get("spark.master") or "local")
    if is_local_master:
        os.environ["PYSPARK_PYTHON"] = sys.executable
    for key, value in (DEFAULTS | (LOCAL if is_local_master else {})).items():
        conf.setIfMissing(key, value)
    spark = SparkSession.builder.config(conf=conf.setAll(list(PINNED.items()))).getOrCreate()
    if is_local_master and not conf.contains("spark.log.level"):
        spark.sparkContext.setLogLevel("ERROR")
    if not is_submitted and not os.environ.get("FOOTFALL_DEBUG"):
        # If the JVM dies, each broken connection would print a stack trace before our message.
        spark.sparkContext._accumulatorServer.handle_error = lambda *_: None  # type: ignore[method-assign]
        logging.getLogger().setLevel(logging.CRITICAL)
    return spark
