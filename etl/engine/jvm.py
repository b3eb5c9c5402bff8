"""Starts a JVM for local mode, as spark-submit would, but sized for the machine and kept quiet."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile

from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway

from etl.engine.machine import spark_capacity
from etl.errors import Failure, is_debugging

OLDEST_JAVA = 17

# The heap and the space for classes start large, which spares the collections that would grow them.
# Spark generates new code for every stage. Left alone, the optimising compiler takes a third of a
# small machine for that, so it is told to wait for code that is really hot, and to inline less.
OPTIONS = """
    -XX:+IgnoreUnrecognizedVMOptions -XX:+UseParallelGC -XX:+UseTransparentHugePages
    -XX:InitialRAMPercentage=100 -XX:NewRatio=2 -XX:MetaspaceSize=256m -XX:-UsePerfData
    -XX:Tier4InvocationThreshold=50000 -XX:Tier4MinInvocationThreshold=6000
    -XX:Tier4CompileThreshold=150000 -XX:Tier4BackEdgeThreshold=400000
    -XX:MaxInlineLevel=7 -XX:InlineSmallCode=700 -XX:FreqInlineSize=120 -XX:LoopOptsCount=5
    -Duser.language=en -Duser.timezone=UTC
"""


def launch() -> None:
    options = OPTIONS
    if sys.platform == "linux":
        # With no native library, Hadoop starts `chmod` for every file and folder that it makes.
        options += " -Djdk.lang.Process.launchMechanism=VFORK"
    conf = SparkConf(loadDefaults=False)
    conf.set("spark.driver.defaultJavaOptions", " ".join(options.split()))
    if "PYSPARK_SUBMIT_ARGS" not in os.environ:
        # An edge machine's spark-defaults.conf names its cluster, which lacks our code.
        conf.setMaster("local[*]").set("spark.submit.deployMode", "client")
    conf.set("spark.ui.showConsoleProgress", "false")
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{spark_capacity()[1] >> 20}m")
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LAUNCHER_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    # Under cron's C locale, Java could not name a folder in Chinese.
    os.environ["LC_ALL"] = "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"
    with tempfile.TemporaryFile() as log:
        quiet = {} if is_debugging() else {"stdout": log, "stderr": log}
        try:
            gateway = launch_gateway(conf, quiet)  # type: ignore[no-untyped-call]
        except Exception as error:
            log.seek(0)
            said = log.read().decode(errors="replace").strip()[-500:]
            raise Failure(_java_problem() or f"Spark did not start: {said or error}") from error
    SparkContext._ensure_initialized(gateway=gateway)


def ending(patience: float = 1) -> str | None:
    """How the JVM that was launched here ended, if it has."""
    process = getattr(SparkContext._gateway, "proc", None)
    try:
        status = process and process.wait(timeout=patience)
    except subprocess.TimeoutExpired:
        return None
    if status == -signal.SIGKILL:
        return "was killed, most likely for lack of memory (SPARK_DRIVER_MEMORY sets its heap)"
    return f"stopped with status {status}" if status else None


def _java_problem() -> str | None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(f"{home}/bin/java" if home else "java")
    said = java and subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "(?:1\.)?([0-9]+)', said or "")
    if found and int(found[1]) >= OLDEST_JAVA:
        return None
    state = f"this is Java {found[1]}" if found else f"there is none in {home or 'PATH'}"
    return f"Install Java 25, or for Spark 3.5 Java {OLDEST_JAVA}: {state}."
