"""Times clicks on the page that `footfall serve` serves, in Chromium.

Usage: python -m scripts.benchmark.server WAREHOUSE [--range PRESET] [--users N]
       python -m scripts.benchmark.server WAREHOUSE --repeat-to DAYS

The second form turns a warehouse of one day into one of many, for timing only.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

from playwright.sync_api import Page, ViewportSize, sync_playwright

from aggregates.core import periods
from aggregates.core.catalog import REPORTS, tables_with
from aggregates.core.refresh import refresh
from aggregates.model.scope import Scope
from aggregates.model.tables import PAGE_VIEWS, SESSIONS
from etl.engine.choice import choose_engine
from etl.progress import Progress
from etl.storage.commit import Commit
from etl.storage.manifest import Extent
from etl.storage.warehouse import Warehouse
from etl.tables import Column

WINDOW: ViewportSize = {"width": 1440, "height": 1200}
"""It shows the headline, the trend, what changed and the first two panels."""
CLICKS = {
    "a channel": ["#acquisition tbody button"],
    "a page": ["#content tbody button"],
    "a province, then a device": ["#china tbody button", "#technology tbody button"],
    "a country": ["#world tbody button"],
    "a browser": ["#tab-browsers", "#technology tbody button"],
    "the visitors' trend": ["#figure-uv"],
    "every page": ["#details-content"],
    "paths": ["#screen-paths"],
    "retention": ["#screen-retention"],
    "visits": ["#screen-visits"],
}
# Milliseconds from a click to the first figures, and to the painting of all that is in view.
TIME_A_CLICK = """async (selector) => {
    const frame = () => new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
    const top = (each) => each.getBoundingClientRect().top;
    const inView = (each) => each.checkVisibility() && top(each) < innerHeight;
    const busy = (parts) => [...document.querySelectorAll(`${parts}[aria-busy=true]`)];
    const started = performance.now();
    document.querySelector(selector).click();
    const times = [];
    for (const parts of ["#headline", "body *"]) {
        do await frame(); while (busy(parts).some(inView));
        times.push(performance.now() - started);
    }
    return times;
}"""


def repeat(root: str, count: int) -> None:
    """As in the reference days, two fifths of the visitors come daily and the rest are new."""
    warehouse = Warehouse.open(root)
    [(day, state)] = warehouse.manifest.days.items()
    rewritten = (PAGE_VIEWS, SESSIONS, REPORTS["hourly"].table)

    def moved(column: Column, days: int) -> str:
        name = f"`{column.name}`"
        if column.type in ("date", "timestamp"):
            return f"{name} + INTERVAL {days} DAY AS {name}"
        if column.name in ("visitor_key", "ip_key"):
            return f"if(abs(ip_key % 5) < 2, {name}, {name} ^ {days}) AS {name}"
        return f"{name} ^ {days << 40}L AS {name}" if column.name == "session_key" else name

    with warehouse.writing(), closing(choose_engine(None, warehouse.root)) as engine:
        commit, first = Commit(warehouse), Scope(engine, warehouse, [day])
        for days in range(1, count):
            later, seconds = day + timedelta(days), days * 86_400
            logs = {n: Extent(e, a + seconds, z + seconds) for n, (e, a, z) in state.logs.items()}
            commit.manifest.days[later] = state.model_copy(update={"logs": logs})
            for table in tables_with({}):
                if table in rewritten:
                    cells = ", ".join(moved(column, days) for column in table.columns)
                    sql = f"SELECT {cells} FROM {first.stored(table)}"
                    commit.add(table, commit.stage(engine, table, sql, [later]))
                    continue
                for file in warehouse.data_files(table, [str(day)]):
                    os.link(file.path, link := commit.new_folder())
                    commit.add(table, [file._replace(path=link, partition=str(later))])
        by_period = [each for each in REPORTS.values() if not each.table.daily]
        for table in (periods.VISITOR_DAYS, *periods.UPDATED, *(each.table for each in by_period)):
            del commit.manifest.tables[table.name]
        commit.apply()
        refresh(warehouse, engine, Progress(), by_period)


@contextmanager
def serving(root: str, *options: str) -> Iterator[str]:
    command = [sys.executable, "-m", "footfall", "serve", "--port", "0", "--warehouse", root]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def time_clicks(page: Page, address: str) -> None:
    """No two clicks ask the same, so none is answered from the server's memory."""
    page.goto(address)
    print(f"{'Click on':<28}{'first figures':>14}{'all in view':>14}")
    for name, selectors in CLICKS.items():
        page.evaluate("(address) => { location.href = address }", address)
        page.wait_for_timeout(50)
        page.wait_for_selector("body[aria-busy=false]", state="attached")
        for selector in selectors:
            page.wait_for_selector(selector, state="attached")
            first, visible = page.evaluate(TIME_A_CLICK, selector)
        print(f"{name:<28}{first / 1000:>12.2f} s{visible / 1000:>12.2f} s", flush=True)


def time_opening(page: Page, file: Path) -> None:
    started = time.monotonic()
    page.goto(file.resolve().as_uri())
    page.wait_for_selector("body[aria-busy=false]", state="attached")
    seconds, size = time.monotonic() - started, file.stat().st_size / 1e6
    print(f"{file.name}, {size:.1f} MB: all drawn in {seconds:.2f} s", flush=True)


def time_users(address: str, users: int) -> None:
    """Each asks what the top of the page asks, under a filter of their own."""

    def ask(**question: str) -> list[dict[str, str]]:
        with urlopen(f"{address}api/query?{urlencode(question)}") as answer:
            return list(json.load(answer))

    def errors_of(row: dict[str, str]) -> int:
        where = f"province={row['province'] or ''}"
        try:
            ask(measures="pv,uv,ips,sessions,bounce_rate", where=where)
            for by in ("day", "page", "channel"):
                ask(measures="pv", by=by, where=where, limit="20")
        except HTTPError:
            return 1
        return 0

    provinces = ask(measures="pv", by="province", limit=str(users))
    started = time.monotonic()
    with ThreadPoolExecutor(users) as threads:
        errors = sum(threads.map(errors_of, provinces))
    print(f"{len(provinces)} users at once: {time.monotonic() - started:.1f} s, {errors} errors")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time clicks on the served dashboard.")
    parser.add_argument("warehouse")
    parser.add_argument("--range", default="all", help="a preset, such as days7")
    parser.add_argument("--users", type=int, default=10)
    parser.add_argument("--repeat-to", type=int, metavar="DAYS")
    given = parser.parse_args()
    if given.repeat_to:
        repeat(given.warehouse, given.repeat_to)
        return
    with serving(given.warehouse) as address:
        with sync_playwright() as playwright:
            flags = ["--disable-background-networking", "--disable-component-update"]
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=flags
            )
            page = browser.new_page(viewport=WINDOW)
            page.set_default_timeout(120_000)
            time_opening(page, Path(given.warehouse, "dashboard.html"))
            time_clicks(page, f"{address}#range={given.range}")
        if given.users:
            time_users(address, given.users)


if __name__ == "__main__":
    main()
