"""The server beside runs: its own under --follow, and a nightly one."""

import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from aggregates.everything import refresh_everything
from etl import clean, turns
from etl.load.inputs import find_files
from etl.load.plan import Wishes
from etl.run import Run
from etl.storage.warehouse import Warehouse
from tests.logs import line, numbered
from tests.serving import serving

pytestmark = pytest.mark.heavy


def recent(minutes_ago, **overrides):
    when = datetime.now(UTC) - timedelta(minutes=minutes_ago)
    return line(day=f"{when:%d/%b/%Y}", time=f"{when:%H:%M:%S}", offset="+0000", **overrides)


def counts(server):
    """One is counted on `page_views`, and the other on `events`."""
    [row] = server.get("query", measures="pv,requests", where="path~/")
    return row["pv"], row["requests"]


def test_new_lines_are_loaded_whole_beside_a_nightly_run(site):
    site.write("access.log", recent(90) + recent(5, ip="192.0.2.2"))
    with serving(site.warehouse, "--follow", site.logs) as server:
        assert server.get("now") == {"uv": 1, "pv": 1}
        site.append("access.log", recent(1, ip="192.0.2.3"))
        seen, deadline = set(), time.monotonic() + 60
        while (3, 3) not in seen and time.monotonic() < deadline:
            seen.add(counts(server))
            time.sleep(0.02)
        assert seen - {(2, 2)} == {(3, 3)}
        assert server.get("now") == {"uv": 2, "pv": 2}
        assert not (site.warehouse / "dashboard.html").exists()

        site.append("access.log", recent(0))
        site.run()
        assert counts(server) == (4, 4)
        assert (site.warehouse / "dashboard.html").exists()


def test_a_run_is_not_shown_until_all_of_it_is_stored(site):
    site.write("a.log", numbered(3))
    site.run()
    with serving(site.warehouse) as server:
        site.write("b.log", numbered(2, start=3, day="11/Mar/2026"))
        run = Run.of(None, warehouse=str(site.warehouse))
        with run.recorded("run"):
            clean.clean(
                run, find_files(run.settings, [str(site.logs)], run.warehouse.root), Wishes()
            )
            assert counts(server) == (3, 3)
            refresh_everything(run)
        assert counts(server) == (5, 5)


def test_a_run_waits_for_a_follower_but_not_for_another_run(site):
    site.write("a.log", numbered(3))
    site.run()
    holding = threading.Event()

    def load():
        with turns.following(Warehouse(str(site.warehouse))):
            holding.set()
            time.sleep(1)

    threading.Thread(target=load).start()
    holding.wait()
    site.run()
    with Warehouse(str(site.warehouse)).writing():
        assert "Another run" in site.run(status=1).said
