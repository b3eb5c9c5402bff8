"""The engine for clusters: Spark schedules the tasks and runs the SQL."""

import re
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import SparkFiles
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from etl.engine import hadoop_jvm, spark_session, worker
from etl.engine.base import NOT_A_QUERY, Advance, Engine, NoSuchTable, Result, Task, unique_names
from etl.errors import UsageError
from etl.files import as_url
from etl.storage.locations import is_for_hadoop
from etl.tables import DataFile, Table

EVENTS_A_CORE = 25_000_000
EVENTS_IN_ONE_TASK = 8_000_000
CTE_POLICY = "spark.sql.legacy.ctePrecedencePolicy"
ROW_ID = "xxhash64(_metadata.file_path) ^ _metadata.row_index AS row_id"
AROUND_A_QUERY = re.compile(r"(?i)^\s*EXPLAIN(\s+(EXTENDED|FORMATTED|COST))?\s|;[;\s]*(--.*\s*)?\Z")
# A query can run any Java method or program with these.
RUNS_CODE = re.compile(
    r"'(?:try_)?reflect\(|'java_method\(|ScriptTransformation|IdentifierClause", re.I
)


def read_files(session: SparkSession, table: Table, files: Sequence[DataFile]) -> DataFrame:
    """The table's columns, and `row_id`. The files are named, so that Spark lists no others."""
    by_folder: dict[str, list[str]] = {}
    for file in files:
        folder = file.path.rsplit("/", 2 if table.daily else 1)[0]
        # Spark takes every path for a glob.
        pattern = re.sub(r"([*?\[\]{}\\])", r"\\\1", as_url(file.path))
        by_folder.setdefault(as_url(folder), []).append(pattern)
    parts = [
        session.read.schema(table.spark_schema)
        .option("basePath", folder)
        .parquet(*patterns)
        .selectExpr(*(f"`{name}`" for name in table.names), ROW_ID)
        for folder, patterns in by_folder.items()
    ]
    if not parts:
        return session.sql(f"SELECT {table.nulls}, 0L AS row_id FROM range(1) WHERE false")
    return reduce(DataFrame.union, parts)


class SparkEngine(Engine):
    name = "spark"
    statements_at_once = 4  # Planning one then overlaps with computing the others.

    def __init__(self, session: SparkSession | None = None) -> None:
        """With no session, one is started when it is first needed."""
        super().__init__()
        self._given = session
        self._kept: list[DataFrame] = []

    @cached_property
    def session(self) -> SparkSession:
        return spark_session.private_session(self._given or spark_session.process_session())

    @property
    def cores(self) -> int:
        return int(self.session.sparkContext.defaultParallelism)

    @property
    def events_a_batch(self) -> int:
        return self.cores * EVENTS_A_CORE

    def expect(self, rows: int) -> None:
        spark_session.tune(self.session, rows)

    def scan_hint(self, rows: int, statements: int) -> str:
        """A statement in one task needs no shuffle. If there are enough, all cores still work."""
        is_few_cores = spark_session.is_local_mode(self.session) and self.cores <= 4
        fits = is_few_cores and rows <= EVENTS_IN_ONE_TASK and statements >= 2 * self.cores
        return "/*+ COALESCE(1) */" if fits else ""

    def ship(self, path: str) -> None:
        if not spark_session.is_local_mode(self.session):
            self.session.sparkContext.addFile(as_url(path))

    def run_tasks(
        self,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        paths: Sequence[str],
        advance: Advance | None = None,
    ) -> list[Result]:
        if not tasks:
            return []
        context = self.session.sparkContext
        urls = [path for path in paths if is_for_hadoop(path)]
        access = hadoop_jvm.driver_access(urls) if urls else None
        has_shipped_files = not spark_session.is_local_mode(self.session)
        done = context.accumulator(0)

        def run(task_and_jvm: tuple[Task, Any]) -> Result:
            task, jvm = task_and_jvm
            worker.collect_garbage_seldom()
            worker.attach(done.add, SparkFiles.getRootDirectory() if has_shipped_files else None)
            if access:
                hadoop_jvm.attach(jvm, access)
            return work(task)

        work_list: Any = context.parallelize(tasks, len(tasks))
        if access:
            jvms = self.session.range(len(tasks), numPartitions=len(tasks))
            work_list = work_list.zip(jvms.selectExpr(*hadoop_jvm.EXECUTOR_PROPERTIES).rdd)
        else:
            work_list = work_list.map(lambda task: (task, None))
        with _watching(done, advance):
            return list(work_list.map(run).collect())

    def read(self, table: Table, files: Sequence[DataFile]) -> str:
        name = self._new_name(table.name)
        read_files(self.session, table, files).createOrReplaceTempView(name)
        return name

    def define(self, name: str, sql: str) -> None:
        self.session.sql(sql).createOrReplaceTempView(name)

    def keep(self, sql: str) -> str:
        # Spark does not find a result in its cache unless the query's WITH clauses were inlined.
        self.session.conf.set(CTE_POLICY, "LEGACY")
        name, rows = self._new_name("kept"), self.session.sql(sql).persist()
        self.session.conf.unset(CTE_POLICY)
        rows.count()  # Or statements that start together would each work it out.
        rows.createOrReplaceTempView(name)
        self._kept.append(rows)
        return name

    def release(self) -> None:
        while self._kept:
            self._kept.pop().unpersist()

    @contextmanager
    def stoppable(self) -> Iterator[Callable[[], None]]:
        context, tag = self.session.sparkContext, uuid.uuid4().hex
        context.addJobTag(tag)
        try:
            yield lambda: context.cancelJobsWithTag(tag)
        finally:
            context.removeJobTag(tag)

    def close(self) -> None:
        if spark_session.is_alive():
            self.release()

    def write(self, sql: str, folder: str, partition_by: Sequence[str] = ()) -> int:
        counted = Observation()
        rows = self.session.sql(sql).observe(counted, F.count("*").alias("rows"))
        rows.write.parquet(as_url(folder), partitionBy=list(partition_by) or None)
        return int(counted.get["rows"])

    def fetch(self, sql: str) -> Iterator[pl.DataFrame]:
        return _collect(self.session.sql(sql))

    def fetch_checked(self, sql: str, tables: Sequence[Table]) -> Iterator[pl.DataFrame]:
        parser = self.session._jsparkSession.sessionState().sqlParser()
        query = AROUND_A_QUERY.sub("", sql)
        try:
            parser.parsePlan(sql)
            try:
                plan = parser.parseQuery(query)
            except AnalysisException as error:
                raise UsageError(NOT_A_QUERY) from error
            if RUNS_CODE.search(plan.treeString()):
                raise UsageError(NOT_A_QUERY)
            rows = self.session.sql(sql)
        except AnalysisException as error:
            cause = re.split(r";\n|\n\nJVM|\n== SQL", str(error).strip())[0]
            kind = NoSuchTable if "TABLE_OR_VIEW_NOT_FOUND" in cause else UsageError
            raise kind(f"The query is not valid: {cause}") from error
        return _collect(rows)


@contextmanager
def _watching(done: Any, advance: Advance | None) -> Iterator[None]:
    """Pass on what tasks add to an accumulator. It arrives as each of them ends."""
    ended = threading.Event()

    def watch() -> None:
        shown = 0
        while advance and not ended.wait(0.25):
            advance((now := done.value) - shown)
            shown = now

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _collect(rows: DataFrame) -> Iterator[pl.DataFrame]:
    """A partition at a time. They travel as Arrow, so that no value passes through Python."""

    def serialise(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            content = pl.DataFrame(batch).write_ipc_stream(None).getvalue()
            yield pa.record_batch({"batch": pa.array([content], pa.binary())})

    names = unique_names(rows.columns)
    rows = rows.toDF(*(f"c{n}" for n in range(len(names))))
    is_empty = True
    for row in rows.mapInArrow(serialise, "batch binary").toLocalIterator():
        is_empty = False
        yield pl.read_ipc_stream(bytes(row.batch)).rename(
            dict(zip(rows.columns, names, strict=True))
        )
    if is_empty:
        yield pl.DataFrame(to_arrow_schema(rows.schema).empty_table().rename_columns(names))
