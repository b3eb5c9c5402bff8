"""One small site, and its warehouse from the embedded engine, which every other way to run must equal."""

import gzip
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.cluster.processes import PYTHON_35, ROOT, SUBMIT, Started, run, spark_35
from tests.equality import tables
from tests.logs import CHROME, GOOGLEBOT, IPHONE, line

SETTINGS = """
hosts = ["example.com"]
goals = { order = "^/order" }
page_groups = { Product = "/item/:id" }
"""
ADDRESSES = ["192.0.2.1", "114.80.1.1", "8.8.8.8", "2001:db8::1", "123.125.71.1"]
URLS = [
    "/",
    "/item/1?topicId=7",
    "/item/%E8%8C%B6",
    "/a.css",
    "/s?q=tea",
    "/?utm_campaign=may",
    "/order",
]
REFERRERS = ["-", "https://www.baidu.com/s?wd=tea", "https://example.com/"]
# More than the driver surveys by itself on a Hadoop file system.
SMALL_FILES = 105


def requests(day, numbers):
    return "".join(
        line(
            URLS[n % 7],
            ip=ADDRESSES[n % 5],
            day=f"{day}/Mar/2026",
            time=f"{n // 60 % 24:02}:{n % 60:02}:00",
            status=404 if n % 11 == 0 else 200,
            referrer=REFERRERS[n % 3],
            agent=[CHROME, IPHONE, CHROME, GOOGLEBOT][n % 4],
        )
        for n in numbers
    )


@pytest.fixture(scope="session")
def website(tmp_path_factory):
    """A working folder outside the checkout, with `logs` and `site.toml`."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "site.toml").write_text(SETTINGS)
    logs = folder / "logs"
    (logs / "flume").mkdir(parents=True)
    (logs / "access.log").write_text(requests(12, range(900)) + "not a request\n")
    (logs / "access.log.1.gz").write_bytes(gzip.compress(requests(11, range(1440)).encode()))
    for n in range(SMALL_FILES):
        (logs / f"flume/FlumeData.{n}").write_text(requests(10, range(n * 13, n * 13 + 3)))
    return folder


@pytest.fixture(scope="session")
def embedded_warehouse(website, footfall):
    warehouse = website / "embedded"
    footfall("run", website / "logs", "--config", website / "site.toml", "--warehouse", warehouse)
    return warehouse


@pytest.fixture(scope="session")
def expected(embedded_warehouse):
    stored = tables(embedded_warehouse)
    assert len(stored["events"]) == 900 + 1440 + 3 * SMALL_FILES
    assert all(stored[name] for name in ("rejects", "sessions", "goals", "pv", "search_terms"))
    return stored


@pytest.fixture(scope="session")
def local_jobs(website, footfall):
    """Two Spark jobs with no master, then the embedded engine. Each writes some of the tables."""
    warehouse = website / "warehouse"
    with Started([SUBMIT, "clean", "logs", "--config", "site.toml"], website) as cleaning:
        is_private = cleaning.listens_on_loopback_only()
        said = cleaning.finish()
    activated = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    job = ["spark-submit", "aggregates/pv.py", "--warehouse", warehouse]
    with Started(job, ROOT, PATH=activated) as counting:
        is_private &= counting.listens_on_loopback_only()
        counting.finish()
    by_spark = tables(warehouse)
    footfall("run", website / "logs", "--config", website / "site.toml", "--warehouse", warehouse)
    return SimpleNamespace(said=said, is_private=is_private, by_spark=by_spark, warehouse=warehouse)


def packed_for(python, folder):
    packed = folder / "environment.tar.gz"
    run([ROOT / "scripts/pack-environment.sh", packed], folder, PYTHON=python)
    yield packed
    packed.unlink()


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    yield from packed_for(sys.executable, tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def archive_35(tmp_path_factory):
    spark_35()
    yield from packed_for(PYTHON_35, tmp_path_factory.mktemp("dist"))


@pytest.fixture
def mount(tmp_path):
    """viewfs://NAME/data over a local folder. Code that assumes local paths fails on it."""
    folder = tmp_path / "mounted"
    folder.mkdir()
    name = tmp_path.name.replace("_", "-")  # Hadoop keeps a file system by its name.
    key = f"fs.viewfs.mounttable.{name}.link./data"
    return SimpleNamespace(
        folder=folder, url=f"viewfs://{name}/data", key=key, link=folder.as_uri()
    )
