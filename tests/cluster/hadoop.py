"""A cluster from scripts/test-cluster.sh, whose Python has neither the project nor its libraries."""

import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

from tests.cluster.processes import ROOT, SMALL_JOB, SUBMIT, Started, conf, plain_environment, run
from tests.pinned import pinned

SPARK_4 = Path(pyspark.__file__).parent


class Cluster:
    def __init__(self, folder):
        self.folder = folder / "cluster"
        self.script = [ROOT / "scripts/test-cluster.sh", "--folder", self.folder]
        self.environment = {"SPARK_LOCAL_IP": "127.0.0.1"}

    def dfs(self, *words, **environment):
        return run([*self.script, "dfs", *words], self.folder, **self.environment | environment)

    def submit(self, words, folder, spark_home=SPARK_4, **environment):
        """Spark's jars are on every machine, as on a managed cluster."""
        settings = SMALL_JOB | {"spark.yarn.jars": f"local:{spark_home}/jars/*"}
        variables = self.environment | {"SPARK_HOME": spark_home} | environment
        return Started([SUBMIT, *conf(settings), *words], folder, **variables)

    def processes(self, mark="", name=None):
        """Those of this cluster whose command line has the mark."""
        found = []
        psutil.process_iter.cache_clear()  # Process numbers are used again within one test run.
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = Path(process.cwd()).is_relative_to(self.folder)
                is_named = is_ours and name in (None, process.name())
                if is_named and mark in " ".join(process.cmdline()):
                    process.create_time()  # psutil keeps it, also for when the process has gone.
                    found.append(process)
        return found

    def oldest_jvm(self, main):
        """A program that a JVM is just starting looks like that JVM."""
        jvms = self.processes(main, name="java")
        return min(jvms, key=psutil.Process.create_time, default=None)

    def container_logs(self, pattern="*"):
        files = self.folder.glob(f"logs/node-*/application_*/container_{pattern}/std*")
        return "".join(file.read_text(errors="replace") for file in sorted(files))


@contextmanager
def running(folder, *options):
    pinned("hadoop")
    venv.create(folder / "python", symlinks=True)
    for module in ("etl", "polars"):
        run([folder / "python/bin/python", "-c", f"import {module}"], folder, status=1)
    cluster = Cluster(folder)
    path = f"{folder}/python/bin:{plain_environment()['PATH']}"
    try:
        said = run([*cluster.script, "start", *options], folder, PATH=path)
        cluster.environment["HADOOP_CONF_DIR"] = said.splitlines()[-1]
        yield cluster
    finally:
        left = cluster.processes()
        with suppress(OSError):  # For whoever looks into a failure.
            (cluster.folder / "logs").rename(folder / "logs")
        run([*cluster.script, "stop"], folder)
    deadline = time.monotonic() + 60
    while alive := [each for each in left if _is_at_work(each)]:
        assert time.monotonic() < deadline, f"`stop` left {alive} running"
        time.sleep(0.2)


def _is_at_work(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
