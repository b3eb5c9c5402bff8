"""Runs commands as a user would, and leaves nothing of them running."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
SUBMIT = ROOT / "spark-submit.sh"
PATIENCE_SECONDS = 900
PYTHON_35 = ROOT / ".venv-spark3.5/bin/python"
# On so few rows, compiling takes longer than the work.
SMALL_JOB = {
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": 2,
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


def spark_35():
    """The home of the Spark that most managed clusters have."""
    if not PYTHON_35.exists():
        pytest.skip(".ci/run has not built .venv-spark3.5")
    return next(PYTHON_35.parents[1].glob("lib/*/site-packages/pyspark"))


def java_17():
    """The home of a Java that Spark 3.5 and Trino 434 can run on."""
    homes = sorted(Path("/usr/lib/jvm").glob("java-17-openjdk-*"))
    if not homes:
        pytest.skip("openjdk-17-jre-headless is not installed")
    return homes[0]


def conf(settings):
    return [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]


def plain_environment():
    """Nothing of the developer's Spark, Hadoop or virtual environment."""
    unwanted = ("SPARK", "PYSPARK", "HADOOP", "PYTHONPATH", "FOOTFALL", "MASTER", "DEPLOY_MODE")
    unwanted += ("YARN", "KRB5", "AWS")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    folders = kept["PATH"].split(os.pathsep)
    without_spark = [folder for folder in folders if not Path(folder, "spark-submit").exists()]
    # In runs this short, the optimising compiler only takes processor time.
    quick = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"}
    return kept | quick | {"PATH": os.pathsep.join(without_spark)}


def listening_addresses(processes):
    addresses = set()
    for process in processes:
        with suppress(psutil.Error):
            addresses |= {it.laddr.ip for it in process.net_connections() if it.status == "LISTEN"}
    return {ip_address(each.removeprefix("::ffff:")) for each in addresses}


class Started:
    def __init__(self, command, folder, **environment):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = psutil.Popen(
            [str(word) for word in command],
            cwd=folder,
            env=plain_environment() | {name: str(value) for name, value in environment.items()},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    @property
    def said(self):
        return Path(self._log.name).read_text(errors="replace")

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill(self):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def watch(self):
        """Yields every so often, for as long as the command runs."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None:
            assert time.monotonic() < deadline, self.said[-6000:]
            yield
            time.sleep(0.2)

    def until(self, condition):
        for _ in self.watch():
            if found := condition():
                return found
        raise AssertionError(f"It ended too soon:\n{self.said[-6000:]}")

    def listens_on_loopback_only(self):
        """Watches until the command ends."""
        addresses = set()
        for _ in self.watch():
            addresses |= listening_addresses(self.family())
        assert addresses, self.said[-6000:]
        return all(address.is_loopback for address in addresses)

    def finish(self, status=0):
        assert self.process.wait(PATIENCE_SECONDS) == status, self.said[-6000:]
        return self.said


def run(command, folder, status=0, **environment):
    with Started(command, folder, **environment) as started:
        return started.finish(status)
