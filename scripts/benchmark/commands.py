"""Times each command, the Python API and the server's journeys on a warehouse of reference days."""

import sys
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import polars as pl

from scripts.benchmark.measure import footfall, measure, show
from scripts.benchmark.server import serving

IN_PYTHON = """import sys, footfall
site = footfall.open(sys.argv[1], engine=sys.argv[2])
site.query(measures=["pv", "uv"], by=["path"], where={"device": "mobile"})"""
QUESTIONS: dict[str, dict[str, list[str]]] = {
    "funnel": {"step": ["page~/c/", "page=/search", "page~/item"]},
    "paths": {"page": ["/search"], "limit": ["20"]},
    "retention": {},
}


def time_reading(warehouse: Path, scratch: Path) -> None:
    """The commands that need no engine."""
    folder = str(scratch / "csv")
    for command in (["status"], ["show", "pv"], ["dashboard"], ["export", folder], ["verify"]):
        # The generated days are long past, so `status` finds that the feed has stopped.
        may_fail = command == ["status"]
        show(command[0], footfall(*command, "--warehouse", warehouse, may_fail=may_fail))


def time_questions(warehouse: Path, engine: str) -> None:
    for command in (
        ["digest"],
        ["show", "provinces", "--total"],
        ["show", "pages", "--where", "device=mobile", "--total"],
        ["sql", "SELECT path, count(*) FROM page_views WHERE source = 'Baidu' GROUP BY 1"],
    ):
        name = "sql" if command[0] == "sql" else " ".join(command)
        show(name, footfall(*command, "--warehouse", warehouse, "--engine", engine))
    in_python = measure(sys.executable, "-c", IN_PYTHON, warehouse, engine)
    show("Python: uniques by path, filtered", in_python)
    with serving(str(warehouse), "--engine", engine, "--time-limit", "600") as address:
        for name, question in QUESTIONS.items():
            started = time.monotonic()
            urlopen(f"{address}api/{name}?{urlencode(question, doseq=True)}").read()
            print(f"{f'/api/{name}':<44}{time.monotonic() - started:7.2f} s", flush=True)


def time_removing(warehouse: Path, log: Path, engine: str) -> None:
    """The address is that of a person who came on the latest day, and on as many others as any."""
    views = pl.scan_parquet(warehouse / "page_views")
    days = views.group_by("ip").agg(days=pl.n_unique("day"), last=pl.max("day"), views=pl.len())
    ranked = days.sort("days", "last", "views", "ip", descending=[True, True, False, False])
    address, count, *_ = ranked.head(1).collect(engine="streaming").row(0)
    options = ("--warehouse", str(warehouse), "--engine", engine)
    show("unload one file", footfall("unload", log, *options))
    forgotten = footfall("forget", "--ip", address, *options)
    show(f"forget an address seen on {count} days", forgotten)
