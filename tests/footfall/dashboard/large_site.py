"""Synthetic reports of a site with millions of page views a day, for measuring the page.

Run as `python -m tests.footfall.dashboard.large_site FOLDER`, it stores 400 days and measures.
"""

import sys
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from aggregates.core.catalog import REPORTS
from aggregates.model.tables import REASONS
from etl.derive.places import DIVISIONS
from etl.events import CHANNELS, DEVICES, EVENTS, KINDS, NETWORK_TYPES
from footfall.dashboard.page import write
from tests.stored import save, store

LAST_DAY = date(2026, 6, 28)
GOALS = ["cart", "order", "sign-up"]
VALUES = {"province": [each.name for each in DIVISIONS], "device": DEVICES, "channel": CHANNELS}
SEGMENTS = [("all", None), *((name, value) for name in VALUES for value in (None, *VALUES[name]))]
LONG = ["pages", "latency", "referrers", "sources", "errors", "search_terms", "topics", "cities"]
SHORT = {"campaigns": 200, "countries": 200, "bots": 200, "browsers": 100, "systems": 30}
SHORT |= {"networks": 2000, "downloads": 200, "broken_links": 2000}
SHORT |= {"provinces": 300, "hosts": 5, "page_groups": 20, "requests": 40}
FEW_VALUES = {
    "host": ["www.example.com", "m.example.com"],
    "channel": CHANNELS,
    "kind": KINDS,
    "status": [400, 403, 404, 500, 502],
    "engine": ["Baidu", "Google", "on-site"],
    "reason": REASONS,
    "network_type": NETWORK_TYPES,
    "category": ["search", "ai", "seo"],
}

random = np.random.default_rng(0)


def names(count, length):
    """Random letters, which compress worse than real names do."""
    letters = random.integers(ord("a"), ord("z") + 1, (count, length), dtype=np.uint8)
    return pl.Series(letters.view(f"S{length}").ravel()).cast(pl.String)


def with_measures(report, keys, sizes):
    noisy = {
        column.name: sizes * random.uniform(0.2, 1, keys.height) + 1 for column in report.measures
    }
    return keys.with_columns(**noisy)


def ranked(name, count):
    """Keys for a report's rows. Each day has the same ones, in a somewhat different order."""
    return pl.DataFrame(
        {
            column.name: random.choice(FEW_VALUES[column.name], count)
            if column.name in FEW_VALUES and (name, column.name) != ("hosts", "host")
            else names(count, 32 if column.name in ("path", "page", "referrer") else 12)
            for column in REPORTS[name].by
        }
    )


def segments():
    return pl.DataFrame(SEGMENTS, schema=["dimension", "value"], orient="row")


def daily_tables(days, rows):
    """`rows` says how long each long report is."""
    every_day = pl.DataFrame({"day": days})
    tables = {}
    for name, count in (SHORT | rows).items():
        keys = every_day.join(ranked(name, count), how="cross")
        sizes = np.tile(300_000 / np.arange(1, count + 1), len(days))
        tables[name] = with_measures(REPORTS[name], keys, sizes)

    hours = every_day.join(pl.DataFrame({"hour": range(24)}), how="cross").with_columns(
        hour_start=pl.col("day").cast(pl.Datetime("us", "UTC")) + pl.duration(hours="hour")
    )
    by_segment = hours.join(segments()[1:], how="cross")
    goals = every_day.join(pl.DataFrame({"goal": GOALS}), how="cross").join(segments(), how="cross")
    # Each day has people who last came on each of the 400 before it.
    returns = every_day.join(segments(), how="cross").join(
        pl.DataFrame({"ago": range(1, 401)}), how="cross"
    )
    counts = {
        name: 20_000 * random.uniform(0.8, 1, returns.height) / returns["ago"].to_numpy()
        for name in ("visitors", "addresses")
    }
    returns = returns.with_columns(previous_day=pl.col("day") - pl.duration(days="ago"), **counts)
    return tables | {
        "returns": returns.drop("ago"),
        "hourly": with_measures(REPORTS["hourly"], hours, 150_000),
        "hourly_segments": with_measures(REPORTS["hourly_segments"], by_segment, 8000),
        "goals": with_measures(REPORTS["goals"], goals, 5000),
    }


def headline_tables(days):
    lengths = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
    periods = pl.concat(
        pl.DataFrame({"period": period, "start": pl.Series(days).dt.truncate(every).unique()})
        for period, every in lengths.items()
    )
    by_segment = periods.join(segments()[1:], how="cross")
    return {
        "pv": with_measures(REPORTS["pv"], periods, 3_000_000),
        "segments": with_measures(REPORTS["segments"], by_segment, 200_000),
    }


def days_up_to(last, count):
    return [last - timedelta(back) for back in reversed(range(count))]


def store_history(root, count):
    """Reports of 2,500 rows stand in for longer ones, since the page never keeps that many."""
    days = days_up_to(LAST_DAY, count)
    warehouse = store(root, daily_tables(days, dict.fromkeys(LONG, 2500)) | headline_tables(days))
    warehouse.manifest.filled_columns = EVENTS.names
    warehouse.manifest.rules = warehouse.manifest.rules.model_copy(
        update={"goals": dict.fromkeys(GOALS, "^/")}
    )
    return save(warehouse)


def measure(root):
    def timed(what, warehouse):
        start = time.perf_counter()
        size = Path(write(warehouse)).stat().st_size
        print(f"{what}: {time.perf_counter() - start:.2f} s, {size:,} bytes")

    history = store_history(root, 399)
    timed("399 days, none cached", history)
    timed("nothing changed", history)
    night = LAST_DAY + timedelta(1)
    rows = dict.fromkeys(LONG, 20_000) | {"pages": 200_000, "latency": 200_000, "referrers": 70_000}
    tables = daily_tables([night], rows) | headline_tables(days_up_to(night, 400))
    timed("a new large day", store(root, tables))


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
