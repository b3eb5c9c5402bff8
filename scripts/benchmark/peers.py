"""Times Footfall beside GoAccess, plain PySpark and DuckDB, and checks that they agree.

Usage: python -m scripts.benchmark.peers --goaccess PATH [--days N] [--lines N] [--small LOG]
"""

import argparse
import json
import shutil
import tempfile
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from statistics import median

import polars as pl
import psutil

from etl.derive.geo import PACKAGED
from scripts.benchmark import reference_day
from scripts.benchmark.measure import Measured, footfall, measure, module, size_of, stages

Counts = dict[str, int]


def counts_in(events: Path) -> Counts:
    is_view = pl.col("kind") == "page_view"
    totals = pl.scan_parquet(events).select(
        requests=pl.len(),
        bytes=pl.sum("bytes"),
        page_views=is_view.sum(),
        addresses=pl.col("peer").filter(is_view).n_unique(),
    )
    return totals.collect(engine="streaming").row(0, named=True)


def goaccess(binary: Path, logs: Path, scratch: Path) -> tuple[Measured, Counts]:
    """With the same geo file as Footfall, on every core, to its HTML report."""
    has_jobs = "--jobs" in measure("sh", "-c", '"$0" --help || true', binary).output
    timed = measure(
        binary,
        *sorted(logs.rglob("*.log")),
        *("--no-global-config", "--no-progress"),
        *("--log-format=COMBINED", f"--geoip-database={files('etl.derive') / 'data' / PACKAGED}"),
        *([f"--jobs={psutil.cpu_count()}"] if has_jobs else []),
        *(f"--output={scratch}/goaccess.{kind}" for kind in ("html", "json")),
    )
    general = json.loads((scratch / "goaccess.json").read_text(errors="replace"))["general"]
    return timed, {"requests": general["valid_requests"], "bytes": general["bandwidth"]}


def run_footfall(name: str, logs: Path, warehouse: Path) -> Measured:
    timed = footfall("run", logs, "--warehouse", warehouse)
    print(f"{name:<24}{timed}   {stages(warehouse)}")
    return timed


def compare(binary: Path, logs: Path, scratch: Path, only_goaccess: bool, rounds: int) -> None:
    warehouse = scratch / "warehouse"

    def report(name: str, theirs: Measured, counts: Counts, against: Measured) -> float:
        ratio = theirs.seconds / against.seconds
        print(f"{name:<24}{theirs}   {ratio:.2f} times Footfall's time")
        if counts != {key: expected[key] for key in counts}:
            raise SystemExit(f"{name} counted {counts}, and Footfall {expected}.")
        return ratio

    version = measure(binary, "--version").output.split()[2].rstrip(".")
    ratios = []
    for _ in range(rounds):
        shutil.rmtree(warehouse, ignore_errors=True)
        ours = run_footfall("footfall run", logs, warehouse)
        expected = counts_in(warehouse / "events")
        ratios.append(report(f"GoAccess {version}", *goaccess(binary, logs, scratch), ours))
    if rounds > 1:
        print(f"In the median round, GoAccess takes {median(ratios):.2f} times Footfall's time.")
    if not only_goaccess:
        timed = module("scripts.benchmark.duckdb_script", scratch / "duckdb", logs)
        report("DuckDB script", timed, counts_in(scratch / "duckdb/events.parquet"), ours)
        alone = module("etl.clean", logs, "--warehouse", scratch / "cleaned")
        print(f"{'Footfall, clean alone':<24}{alone}")
        timed = module("scripts.benchmark.plain_spark", scratch / "plain", logs)
        report("Plain PySpark clean", timed, counts_in(scratch / "plain/*/*.parquet"), alone)
    print(f"All agree on what they count of {expected}.")
    parts = ("events", "sessions", "reports", "_state")
    sizes = {"logs": size_of([logs])} | {part: size_of([warehouse / part]) for part in parts}
    print(", ".join(f"{name} {size / 1e6:,.0f} MB" for name, size in sizes.items()))


def compare_small(log: Path, scratch: Path) -> None:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    ours = run_footfall("footfall run, small log", log, folder / "warehouse")
    bare = module("scripts.benchmark.plain_spark", folder / "bare")
    ratio = ours.seconds / bare.seconds
    print(f"{'Spark, bare start':<24}{bare}   Footfall takes {ratio:.2f} times this")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goaccess", type=Path, required=True, help="built with mmdb support")
    parser.add_argument("--days", type=int, default=1)
    parser.add_argument("--lines", type=int, default=reference_day.LINES, help="a day")
    parser.add_argument("--rounds", type=int, default=1, help="of Footfall and GoAccess in turn")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--small", type=Path, help="a small log, to time against Spark's bare start"
    )
    parser.add_argument("--only-goaccess", action="store_true", help="leave out the other peers")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="footfall-benchmark-") as folder:
        scratch = Path(folder)

        def write_day(number: int) -> None:
            day = reference_day.DAY + timedelta(number)
            reference_day.write_day(
                scratch / f"logs/{day}", options.lines, reference_day.FILES, options.seed, day
            )

        for number in range(options.days):
            write_day(number)
        compare(options.goaccess, scratch / "logs", scratch, options.only_goaccess, options.rounds)
        write_day(options.days)
        run_footfall("footfall run, next night", scratch / "logs", scratch / "warehouse")
        for _ in range(options.rounds if options.small else 0):
            compare_small(options.small, scratch)


if __name__ == "__main__":
    main()
