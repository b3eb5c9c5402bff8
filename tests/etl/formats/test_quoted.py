"""Cutting lines at their quotes finds the fields that a layout's whole expression does."""

import random

import polars as pl
from polars.testing import assert_frame_equal

from etl.formats import layout
from scripts.benchmark.writers import WRITERS
from tests.etl.formats.test_builtin import ORDINARY, reader_of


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
        lines = pl.Series([damaged(rng, line) for _ in range(layout.MANY_LINES)])
        for each in (it for it in reader_of(name).layouts if getattr(it, "_pieces", None)):
            found = each.split(lines).sort("row")
            with monkeypatch.context() as patch:
                patch.setattr(layout, "MANY_LINES", len(lines) + 1)
                assert_frame_equal(found, each.split(lines).sort("row"))
            cut += [name] * (found.height > len(lines) // 4)
    assert {"combined", "ingress_nginx", "alb", "envoy"} <= set(cut)
