"""Writing the page: what it holds, what it reads, and how large it grows."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import footfall
from etl.storage.warehouse import Warehouse
from footfall.dashboard.day import read_days
from footfall.dashboard.page import write
from tests.footfall.dashboard import large_site
from tests.footfall.dashboard.screen import unpacked
from tests.logs import line
from tests.stored import remove, save, store

SOURCE = Path(footfall.__file__).parent
CACHE = "_state/dashboard-days.cache"


def pages(day, **views):
    return [{"day": day, "page": f"/{name}", "pv": pv, "uv": 1} for name, pv in views.items()]


def listed(warehouse, day):
    return unpacked(write(warehouse))[f"day-{day}"]["lists"]["pages"]


@pytest.fixture
def days_read(monkeypatch):
    days = set()
    batches = Warehouse.batches

    def spy(self, table, partitions):
        days.update(partitions)
        return batches(self, table, partitions)

    monkeypatch.setattr(Warehouse, "batches", spy)
    return days


def test_only_changed_days_are_read(tmp_path, days_read):
    write(store(tmp_path, {"pages": pages("2026-03-09", a=1) + pages("2026-03-10", a=2)}))
    days_read.clear()

    data = unpacked(write(store(tmp_path, {"pages": pages("2026-03-10", a=2, b=7)})))

    assert days_read == {"2026-03-10"}
    assert data["day-2026-03-09"]["lists"]["pages"]["columns"]["pv"] == [1]
    assert data["day-2026-03-10"]["lists"]["pages"]["columns"]["pv"] == [7, 2]


def test_a_late_file_repacks_only_the_days_whose_returns_it_changes(site, monkeypatch):
    visitors = {day: f"203.0.113.{day}" for day in (10, 11, 12)}
    site.write("a.log", "".join(line(ip=ip, day=f"{d}/Mar/2026") for d, ip in visitors.items()))
    site.run()
    cached = (site.warehouse / CACHE).read_bytes()
    site.write("late.log", line(ip=visitors[12], day="01/Mar/2026"))
    site.run()
    (site.warehouse / CACHE).write_bytes(cached)
    packed = []
    monkeypatch.setattr(
        "footfall.dashboard.cache.read_days",
        lambda warehouse, days: packed.extend(days) or read_days(warehouse, days),
    )

    data = unpacked(write(Warehouse.open(str(site.warehouse))))

    assert packed == ["2026-03-01", "2026-03-12"]
    assert data["day-2026-03-12"]["returns"]["all"] == {"ago": [11], "uv": [1], "ips": [1]}


def test_a_day_that_has_become_empty_leaves_the_page(tmp_path):
    write(store(tmp_path, {"pages": pages("2026-03-09", a=1) + pages("2026-03-10", a=2)}))
    data = unpacked(write(remove(tmp_path, "pages", "2026-03-09")))
    assert set(data) == {"site", "day-2026-03-10"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda cache: b"",
        lambda cache: cache[: len(cache) // 2],
        lambda cache: b"\xff" * 40,
        lambda cache: cache.replace(b"H4sI", b"H4sJ"),
    ],
    ids=["emptied", "cut", "overwritten", "still JSON"],
)
def test_a_damaged_cache_heals(tmp_path, damage, days_read):
    warehouse = store(tmp_path, {"pages": pages("2026-03-10", a=2)})
    page = Path(write(warehouse)).read_bytes()
    cache = tmp_path / CACHE
    cache.write_bytes(damage(cache.read_bytes()))

    assert Path(write(warehouse)).read_bytes() == page
    days_read.clear()
    write(warehouse)
    assert days_read == set()


def test_a_long_list_keeps_its_top_rows_and_its_total(tmp_path):
    count = 250_000  # Several batches, with the top rows spread over all of them.
    views = pl.int_range(1, count + 1, eager=True).shuffle(seed=1)
    rows = pl.DataFrame({"day": "2026-03-10", "page": views.cast(pl.String), "pv": views})

    kept = listed(store(tmp_path, {"pages": rows}), "2026-03-10")

    top = kept["columns"]["pv"]
    assert 500 < len(top) < 5000
    assert top == list(range(count, count - len(top), -1))
    assert sum(top) + kept["rest"]["pv"] == count * (count + 1) // 2


def test_days_that_are_read_together_each_keep_their_own_top_rows(tmp_path):
    counts = {"2026-03-08": 20_000, "2026-03-09": 3, "2026-03-10": 9_000}
    rows = pl.concat(
        pl.select(day=pl.lit(day), pv=pl.int_range(1, count + 1).shuffle(seed=1))
        for day, count in counts.items()
    )

    data = unpacked(
        write(store(tmp_path, {"pages": rows.with_columns(page=pl.format("/{}", "pv"))}))
    )

    for day, count in counts.items():
        kept = data[f"day-{day}"]["lists"]["pages"]
        top = kept["columns"]["pv"]
        assert top == list(range(count, max(0, count - 3000), -1))
        assert ("rest" in kept) == (count > 3000)
        assert sum(top) + kept.get("rest", {"pv": 0})["pv"] == count * (count + 1) // 2


def test_400_days_of_a_large_site_fit_in_15_mb(tmp_path, monkeypatch, days_read):
    """Days are packed one by one, so two of each kind tell the size of 400."""
    monkeypatch.setattr("footfall.dashboard.page.DETAILED_DAYS", 2)
    large_site.store_history(tmp_path, 4)
    headlines = large_site.headline_tables(large_site.days_up_to(large_site.LAST_DAY, 400))
    page = Path(write(store(tmp_path, headlines)))

    sizes = [len(day) for day in re.findall(r'<script[^>]*id="day-.*\n', page.read_text("utf-8"))]
    older, recent = max(sizes[:2]), max(sizes[2:])
    assert page.stat().st_size - sum(sizes) + 369 * older + 31 * recent < 15_000_000
    assert len(unpacked(page)["day-2026-06-25"]["lists"]["pages"]["columns"]["pv"]) >= 40

    # The night on which a day stops being recent does not read it again.
    days_read.clear()
    night = pages("2026-06-29", a=3_000_000)
    before = unpacked(page)["day-2026-06-27"]["lists"]["pages"]["columns"]["pv"]
    after = listed(store(tmp_path, {"pages": night}), "2026-06-27")["columns"]["pv"]
    assert days_read == {"2026-06-29"}
    assert len(after) < len(before)


def test_no_address_gets_into_the_page_by_way_of_log_text(tmp_path):
    day = {"day": "2026-03-10"}
    warehouse = store(
        tmp_path,
        {
            "pages": [day | {"host": "192.0.2.80", "page": "/ip/198.51.100.7", "pv": 1}],
            "referrers": [day | {"referrer_host": "2001:db8::7", "pv": 1}],
            "sources": [day | {"source": "203.0.113.9", "sessions": 1, "pv": 1}],
            "search_terms": [day | {"engine": "on-site", "term": "where is 192.0.2.44", "pv": 1}],
            "errors": [day | {"status": 404, "path": "/198.51.100.8.txt", "requests": 1}],
        },
    )
    warehouse.manifest.site_domain = "192.0.2.80"
    page = Path(write(save(warehouse)))

    data = json.dumps(unpacked(page))
    assert data.count("[address]") == 6
    assert not re.search(r"192\.0\.2|198\.51|203\.0\.113|2001:db8", data + page.read_text("utf-8"))


@pytest.mark.parametrize("uses_dbip", [True, False])
def test_db_ip_is_credited_when_its_data_was_used(tmp_path, uses_dbip):
    warehouse = store(tmp_path, {})
    warehouse.manifest.uses_dbip = uses_dbip
    page = Path(write(save(warehouse))).read_text("utf-8")
    assert ('<a href="https://db-ip.com"' in page) == uses_dbip
    assert "routeviews.org" in page


def test_both_languages_have_the_same_phrases_and_blanks():
    def shape(words):
        return {
            key: shape(text) if isinstance(text, dict) else set(re.findall(r"\{\w+", str(text)))
            for key, text in words.items()
        }

    english, chinese = (
        json.loads((SOURCE / f"dashboard/web/words/{name}.json").read_text("utf-8"))
        for name in ("en", "zh")
    )
    # The English for these is in status.py.
    del english["digest"]["problems"], chinese["digest"]["problems"]
    assert shape(english) == shape(chinese)


def test_the_package_can_be_imported_from_a_zip(tmp_path):
    warehouse = store(tmp_path / "warehouse", {"pages": pages("2026-03-10", a=2)})
    archive = shutil.make_archive(tmp_path / "code", "zip", SOURCE.parent, "footfall")
    program = f"""
from etl.storage.warehouse import Warehouse
from footfall.dashboard import page
assert "code.zip" in page.__file__
page.write(Warehouse.open({warehouse.root!r}))
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([archive, str(SOURCE.parent)])}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert "day-2026-03-10" in unpacked(warehouse.path("dashboard.html"))
