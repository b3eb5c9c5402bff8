"""How the verdicts on behaviour treat a real log's visitors, by two proxies for the truth.

Usage: python -m scripts.benchmark.bots LOGS...   (each file or folder is one site)
"""

import sys
import tempfile
from collections import Counter

import polars as pl

import footfall
from aggregates.model.tables import BOT_VISITORS
from etl.events import EVENTS
from etl.storage.warehouse import Warehouse


def visitors(warehouse: Warehouse) -> pl.DataFrame:
    """One row for each day of each visitor whom the rule for single lines gives a page view."""
    days = warehouse.scan(EVENTS).group_by("day", "visitor_key")
    rows = days.agg(
        has_views=(pl.col("kind") == "page_view").any(),
        has_assets=pl.col("resource").is_in(["style", "image", "icon"]).any(),
        is_at_home=pl.col("network_type").is_in(["carrier", "education", "other"]).any(),
    )
    verdicts = warehouse.scan(BOT_VISITORS)
    return rows.filter("has_views").join(verdicts, ["day", "visitor_key"], how="left").collect()


def main(sites: list[str]) -> None:
    for logs in sites:
        with tempfile.TemporaryDirectory() as folder:
            footfall.run(logs, warehouse=folder, timezone="UTC")
            rows = visitors(Warehouse.open(folder))
        bare, browsing = rows.remove("has_assets"), rows.filter("has_assets", "is_at_home")
        gone, stay = bare["reason"].count(), browsing["reason"].null_count()
        print(f"{logs}: {rows.height:,} visitors before, {rows['reason'].null_count():,} after")
        print(f"  with no asset: {gone:,} of {bare.height:,} gone")
        print(f"  with assets, at home: {stay:,} of {browsing.height:,} stay")
        print(f"  {dict(Counter(rows['reason'].drop_nulls()).most_common())}")


if __name__ == "__main__":
    main(sys.argv[1:])
