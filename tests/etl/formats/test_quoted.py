"""Cutting lines at their quotes finds the fields that a layout's whole expression does."""

import random
from datetime import datetime

import polars as pl
from polars.testing import assert_frame_equal

from etl.formats import layout
from scripts.benchmark.writers import CHINA, WRITERS, Request
from tests.logs import CHROME
from tests.parsing import verdict

ORDINARY = Request(
    datetime(2026, 3, 10, 12, tzinfo=CHINA),
    *("192.0.2.1", "GET", "a.example", "/a?b=1", 200, 5, 12, "https://b.example/", CHROME),
)


def damaged(rng, line):
    for _ in range(rng.randrange(3)):
        place = rng.choice([*(n for n, it in enumerate(line) if it in '" '), len(line)])
        put = rng.choice(['"', '\\"', "\\", " ", '" "', ' "-"', "", "x", ","])
        line = line[:place] + put + line[place + rng.randrange(2) :]
    return line


def test_every_format_with_quotes(monkeypatch):
    rng, cut = random.Random(1), []
    for name, writer in WRITERS.items():
        line = writer.write(ORDINARY)
        reader = verdict(f"{writer.header}{line}\n").reader
        lines = pl.Series([damaged(rng, line) for _ in range(layout.MANY_LINES)])
        for each in (it for it in reader.layouts if getattr(it, "_pieces", None)):
            found = each.split(lines).sort("row")
            with monkeypatch.context() as patch:
                patch.setattr(layout, "MANY_LINES", len(lines) + 1)
                assert_frame_equal(found, each.split(lines).sort("row"))
            cut += [name] * (found.height > len(lines) // 4)
    assert {"combined", "ingress_nginx", "alb", "envoy"} <= set(cut)
