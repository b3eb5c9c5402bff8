"""Times a command from a cold start, and watches the memory of its whole process tree."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

SAMPLE_SECONDS = 0.25


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    """The largest sum of resident sizes. Pages that processes share count more than once."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.peak_bytes / 1e9:5.1f} GB"


def _resident(process: psutil.Process) -> int:
    """A JVM's child that is about to run `chmod` still shows all of the JVM's memory as its own."""
    with suppress(psutil.Error):
        parent = process.parent()
        if not (parent and parent.name() == "java" and parent.cmdline() == process.cmdline()):
            return int(process.memory_info().rss)
    return 0


def measure(*command: str | Path, folder: Path | None = None, may_fail: bool = False) -> Measured:
    os.sync()  # Or the first command to sync a file would wait for the generated logs too.
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, peak = time.monotonic(), 0
        process = psutil.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            env=environment,
            cwd=folder,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(map(_resident, tree)))
            with suppress(psutil.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
        seconds = time.monotonic() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode and not may_fail:
            raise SystemExit(f"{command} failed:\n{errors.read()[-3000:]}")
        return Measured(seconds, peak, output.read())


def module(name: str, *arguments: str | Path) -> Measured:
    return measure(sys.executable, "-m", name, *arguments)


def footfall(
    *arguments: str | Path, checkout: Path | None = None, may_fail: bool = False
) -> Measured:
    """`checkout` holds another version of Footfall to run in place of this one."""
    return measure(sys.executable, "-m", "footfall", *arguments, folder=checkout, may_fail=may_fail)


def show(name: str, timed: Measured, detail: str = "") -> None:
    print(f"{name:<44}{timed}   {detail}", flush=True)


def timed_run(
    name: str, logs: Path, warehouse: Path, *options: str, checkout: Path | None = None
) -> Measured:
    timed = footfall("run", logs, "--warehouse", warehouse, *options, checkout=checkout)
    show(name, timed, stages(warehouse))
    return timed


def last_run(warehouse: Path) -> dict[str, Any]:
    return dict(json.loads((warehouse / "_state/last-run.json").read_text()))


def stages(warehouse: Path) -> str:
    seconds = last_run(warehouse)["seconds"]
    return ", ".join(f"{name} {value:.1f}" for name, value in seconds.items() if name != "total")


def size_of(paths: Sequence[Path]) -> int:
    return sum(file.stat().st_size for path in paths for file in path.rglob("*") if file.is_file())
