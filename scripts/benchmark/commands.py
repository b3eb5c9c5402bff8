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
footfall.open(sys.argv[1]).query(measures=["pv", "uv"], by=["path"], where={"device": "mobile"})"""
QUESTIONS: dict[str, dict[str, list[str]]] = {
    "funnel": {"step": ["page~/c/", "page=/search", "page~/item"]},
    "paths": {"page": ["/search"], "limit": ["20"]},
    "retention": {},
}


def time_reading(warehouse: Path, scratch: Path) -> None:
    for command in (
        ["status"],
        ["digest"],
        ["show", "pv"],
        ["show", "provinces", "--total"],
        ["show", "pages", "--where", "device=mobile", "--total"],
        ["sql", "SELECT path, count(*) FROM page_views WHERE source = 'Baidu' GROUP BY 1"],
        ["dashboard"],
        ["export", str(scratch / "csv")],
        ["verify"],
    ):
        name = command[0] if command[0] in ("sql", "export") else " ".join(command)
        # The generated days are long past, so `status` finds that the feed has stopped.
        show(name, footfall(*command, "--warehouse", warehouse, may_fail=name == "status"))
    show("Python: uniques by path, filtered", measure(sys.executable, "-c", IN_PYTHON, warehouse))
    with serving(str(warehouse)) as address:
        for name, question in QUESTIONS.items():
            started = time.monotonic()
            urlopen(f"{address}api/{name}?{urlencode(question, doseq=True)}").read()
            print(f"{f'/api/{name}':<44}{time.monotonic() - started:7.2f} s", flush=True)


def time_removing(warehouse: Path, log: Path) -> None:
    """The address is that of a person who came on the latest day, and on as many others as any."""
    views = pl.scan_parquet(warehouse / "page_views")
    days = views.group_by("ip").agg(days=pl.n_unique("day"), last=pl.max("day"), views=pl.len())
    ranked = days.sort("days", "last", "views", "ip", descending=[True, True, False, False])
    address, count, *_ = ranked.head(1).collect(engine="streaming").row(0)
    show("unload one file", footfall("unload", log, "--warehouse", warehouse))
    forgotten = footfall("forget", "--ip", address, "--warehouse", warehouse)
    show(f"forget an address seen on {count} days", forgotten)
