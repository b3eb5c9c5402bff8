"""Times awkward inputs, a long history, every command and a small cluster.

Usage: python -m scripts.benchmark.width [--lines N] [--engine NAME] [PART...]
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pyspark

from scripts.benchmark import commands, shapes
from scripts.benchmark.measure import footfall, last_run, measure, show, stages, timed_run
from scripts.benchmark.reference_day import DAY, write_day
from scripts.benchmark.shapes import Lines

SEED = 7
HISTORY_DAYS, FILES_A_DAY = 400, 25


def run(name: str, logs: Path, expected_lines: int, engine: str) -> Path:
    warehouse = logs.with_name(f"{logs.name} warehouse")
    timed_run(name, logs, warehouse, "--engine", engine)
    if (read := last_run(warehouse)["counts"]["lines"]) != expected_lines:
        raise SystemExit(f"{read:,} lines were read, not {expected_lines:,}.")
    return warehouse


def folder_in(scratch: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=scratch))


def inputs(lines: Lines, scratch: Path, engine: str) -> None:
    for name, shape in shapes.SHAPES.items():
        shape(lines, logs := folder_in(scratch))
        run(name, logs, len(lines), engine)


def removing(lines: Lines, scratch: Path, engine: str) -> None:
    shapes.over_days(lines, logs := folder_in(scratch), days=4, files_a_day=2)
    warehouse = run("4 days", logs, len(lines), "embedded")
    commands.time_removing(warehouse, max(logs.iterdir()), engine)


def history(lines: Lines, scratch: Path, engine: str) -> None:
    """The same night on top of a short history and a long one, then every other command."""
    night = lines[::HISTORY_DAYS]
    for days in (4, HISTORY_DAYS):
        some = lines[:: HISTORY_DAYS // days]
        shapes.over_days(some, logs := folder_in(scratch), days, FILES_A_DAY)
        run(f"backfill of {days} days, {days * FILES_A_DAY:,} files", logs, len(some), engine)
        shapes.in_files(night, logs, FILES_A_DAY)
        run("  then one night", logs, len(night), engine)
        warehouse = run("  then nothing new", logs, 0, engine)
    shapes.in_files(shapes.on_day(night[:100], DAY - timedelta(300)), logs, 1, name="late")
    run("  then a file 300 days late", logs, len(night[:100]), engine)
    show("check", footfall("check", logs / "late-0.log"))
    for command in (
        ["show", "pv"],
        ["show", "provinces"],
        ["show", "provinces", "--total", "--engine", engine],
        ["sql", "SELECT count(*) FROM events", "--engine", engine],
        ["export", str(scratch / "csv")],
        ["dashboard"],
        ["ddl"],
    ):
        show(
            " ".join(command).replace(f"{scratch}/", ""),
            footfall(*command, "--warehouse", warehouse),
        )


def cluster(lines: Lines, scratch: Path, _engine: str) -> None:
    """A standalone master and workers of one core each, all on this machine's loopback."""
    shapes.in_files(lines, logs := folder_in(scratch))
    home = Path(pyspark.__file__).parent
    os.environ.update(
        SPARK_HOME=str(home), SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(role: str, *options: object) -> None:
            command = [f"{home}/bin/spark-class", f"org.apache.spark.deploy.{role}"]
            on_loopback = ["--host", "127.0.0.1", "--webui-port", "0", *map(str, options)]
            process = subprocess.Popen([*command, *on_loopback], stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)

        start("master.Master", "--port", port)
        for workers in (1, 2):
            start(
                "worker.Worker",
                "--cores",
                1,
                "--memory",
                "2g",
                "--work-dir",
                folder_in(scratch),
                url,
            )
            warehouse = folder_in(scratch)
            timed = measure(
                Path(__file__).parents[2] / "spark-submit.sh",
                *("--master", url, "--executor-memory=2g", "--conf=spark.ui.enabled=false"),
                f"--conf=spark.sql.shuffle.partitions={workers}",
                *("run", str(logs), "--warehouse", str(warehouse)),
            )
            show(f"standalone, {workers} of 2 workers", timed, f"(driver only) {stages(warehouse)}")


def main() -> None:
    parts = {part.__name__: part for part in (inputs, removing, history, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--engine", choices=["embedded", "spark"], default="embedded")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="footfall-benchmark-") as folder:
        [day] = write_day(Path(folder), options.lines, files=1, seed=SEED)
        lines = day.read_text().splitlines(keepends=True)
        for name in options.parts or parts:
            parts[name](lines, Path(folder), options.engine)


if __name__ == "__main__":
    main()
