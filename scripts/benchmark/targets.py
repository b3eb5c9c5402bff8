"""Measures every speed and memory target in one run, from a cold start to the finished dashboard.

Usage: python -m scripts.benchmark.targets --goaccess PATH [OPTIONS] [PART...]
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

import polars as pl

from scripts.benchmark import commands, reference_day
from scripts.benchmark.goaccess import check_agreement, counts_in, goaccess
from scripts.benchmark.measure import footfall, measure, show, size_of, timed_run

DAYS = 10
MEMORY_LIMIT = 2 << 30


class Times(NamedTuple):
    footfall: float
    goaccess: float


def conclude(what: str, ratio: float) -> None:
    print(f"=> {what}: {ratio:.2f}\n", flush=True)


@dataclass
class Benchmark:
    options: argparse.Namespace
    scratch: Path

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def day(self, number: int) -> Path:
        folder = self.scratch / f"days/{number}"
        if not folder.exists():
            day = reference_day.DAY + timedelta(number)
            reference_day.write_day(folder, self.options.lines, seed=self.options.seed, day=day)
        return folder

    def beside_goaccess(self, name: str, logs: Path, warehouse: Path, events: str = "") -> Times:
        seconds = timed_run(name, logs, warehouse).seconds
        return self.after_footfall(seconds, logs, warehouse / "events" / events)

    def after_footfall(self, seconds: float, logs: Path, events: Path) -> Times:
        theirs, counts = goaccess(self.options.goaccess, logs, self.scratch)
        show("  GoAccess", theirs, f"{theirs.seconds / seconds:.2f} times Footfall's time")
        check_agreement("GoAccess", counts, counts_in(events))
        return Times(seconds, theirs.seconds)

    @cached_property
    def one_day(self) -> Times:
        """The round whose ratio is the median."""
        rounds = []
        for _ in range(self.options.rounds):
            shutil.rmtree(warehouse := self.scratch / "one day", ignore_errors=True)
            rounds.append(self.beside_goaccess("One day", self.day(0), warehouse))
        parts = ("events", "page_views", "sessions", "reports", "_state")
        sizes = {"logs": size_of([self.day(0)])} | {p: size_of([warehouse / p]) for p in parts}
        print(", ".join(f"{name} {size / 1e6:,.0f} MB" for name, size in sizes.items()))
        return sorted(rounds, key=lambda each: each.goaccess / each.footfall)[len(rounds) // 2]

    def first(self) -> None:
        conclude("One day, times GoAccess", self.one_day.goaccess / self.one_day.footfall)
        (settings := self.scratch / "unjudged.toml").write_text("page_views.behaviour = false")
        options = ("--config", str(settings))
        unjudged = timed_run("With no verdicts", self.day(0), self.new_folder(), *options)
        conclude("One day over the same with no verdicts", self.one_day.footfall / unjudged.seconds)
        if log := self.options.small:
            small = median(timed_run("Small log", log, self.new_folder()).seconds for _ in range(3))
            conclude(
                "GoAccess on one day over Footfall on the small log", self.one_day.goaccess / small
            )

    @cached_property
    def ten_days(self) -> tuple[Path, Path, float]:
        """Their logs, their warehouse, and the seconds that it took."""
        logs, warehouse = self.new_folder(), self.new_folder()
        for number in range(DAYS):
            shutil.copytree(self.day(number), logs / str(number), copy_function=os.link)
        return logs, warehouse, timed_run(f"{DAYS} days", logs, warehouse).seconds

    def days(self) -> None:
        logs, warehouse, seconds = self.ten_days
        times = self.after_footfall(seconds, logs, warehouse / "events")
        conclude(f"{DAYS} days, times GoAccess", times.goaccess / times.footfall)

    def night(self) -> None:
        _, warehouse, _ = self.ten_days
        last = f"day={reference_day.DAY + timedelta(DAYS)}"
        times = self.beside_goaccess("The next night", self.day(DAYS), warehouse, last)
        conclude("The next night, times GoAccess on that day", times.goaccess / times.footfall)

    def commands(self) -> None:
        logs, warehouse, _ = self.ten_days
        commands.time_reading(warehouse, self.scratch)
        for engine in ("embedded", "spark"):
            print(f"On the engine {engine}:")
            commands.time_questions(warehouse, engine)
            shutil.copytree(warehouse, copy := self.scratch / "to remove from")
            commands.time_removing(copy, min((logs / str(DAYS - 1)).iterdir()), engine)
            shutil.rmtree(copy)

    def short(self) -> None:
        logs, warehouse, audience = self.new_folder(), self.new_folder(), reference_day.PASSING
        reference_day.write_day(logs, self.options.lines, seed=self.options.seed, audience=audience)
        times = self.beside_goaccess("Short sessions", logs, warehouse)
        views = pl.read_parquet(warehouse / "sessions", columns=["views"])["views"]
        print(
            f"{len(views):,} sessions, {(views == 1).sum():,} with one view; {views.sum():,} views"
        )
        conclude("Short sessions, times GoAccess", times.goaccess / times.footfall)

    def spark(self) -> None:
        warehouse, on_spark = self.new_folder(), ("--engine", "spark")
        first = timed_run("One day on Spark", self.day(0), warehouse, *on_spark)
        total = ("show", "provinces", "--total", "--warehouse")
        show("show provinces --total", shown := footfall(*total, warehouse))
        if checkout := self.options.before:
            earlier = timed_run(
                "One day, before", self.day(0), old := self.new_folder(), checkout=checkout
            )
            conclude("One day on Spark over the time before", first.seconds / earlier.seconds)
            show("show provinces --total, before", was := footfall(*total, old, checkout=checkout))
            conclude("show provinces --total, times the speed before", was.seconds / shown.seconds)
            timed_run("Upgrading that warehouse", self.day(0), old)
        night = timed_run("The next night on Spark", self.day(1), warehouse, *on_spark)
        conclude("A night on Spark over its first day", night.seconds / first.seconds)

    def upgrade(self) -> None:
        """An upgrade counts every report again, so the earlier release need only clean."""
        if checkout := self.options.before:
            logs, old = [self.day(number) for number in range(DAYS)], self.new_folder()
            cleaning: list[str | Path] = ["-m", "etl.clean", *logs, "--warehouse", old]
            show(
                f"Cleaning {DAYS} days, before", measure(sys.executable, *cleaning, folder=checkout)
            )
            timed_run("Upgrading that warehouse", self.day(0), old)

    def large(self) -> None:
        logs, lines = self.new_folder(), 10 * self.options.lines
        reference_day.write_day(logs, lines, seed=self.options.seed)
        one = timed_run("One day", self.day(0), self.new_folder())
        timed = timed_run(f"{lines:,} lines in one day", logs, self.new_folder())
        conclude("Ten times the lines, over one day", timed.seconds / one.seconds)
        shutil.rmtree(logs)

    def limited(self) -> None:
        """The kernel enforces the limit, with no swap. Making a control group needs root."""
        own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
        is_v1 = "memory" in own
        parent = f"memory{own['memory']}" if is_v1 else ""
        group = Path(f"/sys/fs/cgroup/{parent}/footfall-benchmark-{os.getpid()}")
        logs, warehouse = self.day(0), self.new_folder()
        group.mkdir()
        try:
            (group / ("memory.limit_in_bytes" if is_v1 else "memory.max")).write_text(
                str(MEMORY_LIMIT)
            )
            (group / ("memory.swappiness" if is_v1 else "memory.swap.max")).write_text("0")
            inside = ("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group, sys.executable)
            timed = measure(*inside, "-m", "footfall", "run", logs, "--warehouse", warehouse)
            show("One day, limited to 2 GiB", timed)
        finally:
            time.sleep(1)  # The pool's helper process ends just after the run.
            group.rmdir()


def main() -> None:
    parts = ["first", "days", "night", "commands", "short", "spark", "upgrade", "large", "limited"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--goaccess", type=Path, required=True, help="built with mmdb support")
    parser.add_argument("--before", type=Path, help="a checkout of an earlier Footfall")
    parser.add_argument("--small", type=Path, help="a small log")
    parser.add_argument("--lines", type=int, default=reference_day.LINES, help="a day")
    parser.add_argument("--rounds", type=int, default=1, help="of one day and GoAccess in turn")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="footfall-benchmark-") as folder:
        benchmark = Benchmark(options, Path(folder))
        for part in options.parts or parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
