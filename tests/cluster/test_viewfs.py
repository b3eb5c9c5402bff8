"""Faults that are injected into Hadoop's file system, on a mount over a local folder."""

import random
import shutil

import pytest

from etl import clean
from etl.engine import hadoop
from etl.errors import Failure
from etl.storage import lock
from etl.storage.locations import filesystem
from tests.equality import query
from tests.faults import disk_failing_from
from tests.logs import numbered


@pytest.fixture
def mounted(mount, spark):
    spark.sparkContext._jsc.hadoopConfiguration().set(mount.key, mount.link)
    return mount


def test_a_failing_file_system_loses_and_doubles_nothing(mounted):
    (logs := mounted.folder / "logs").mkdir()

    def load(number):
        (logs / f"{number}.log").write_text(numbered(3, start=3 * number))
        clean.job([f"{mounted.url}/logs"], f"{mounted.url}/warehouse")

    load(0)
    with disk_failing_from(1000, hadoop.HadoopFiles) as tried:
        load(1)
    journal = next(n for n, (_, path) in enumerate(tried) if "journal" in path)
    # Before the journal, as it is written, and in the middle of the swap.
    for number, step in enumerate([journal - 2, journal + 1, journal + 3], start=2):
        with disk_failing_from(step, hadoop.HadoopFiles), pytest.raises(OSError, match="No space"):
            load(number)
        # The failed run could not give its lease back, and this process still lives.
        shutil.rmtree(mounted.folder / "warehouse/_state/locks")
        load(number)
        counts = query(
            mounted.folder / "warehouse", "SELECT count(*), count(DISTINCT url) FROM events"
        )
        assert counts == [(3 * number + 3,) * 2]


def test_a_move_that_another_run_has_made_leaves_its_target(mounted):
    (mounted.folder / "stored").write_text("the only copy")
    with pytest.raises(FileNotFoundError):
        filesystem(mounted.url).move(f"{mounted.url}/staged", f"{mounted.url}/stored")
    assert (mounted.folder / "stored").read_text() == "the only copy"


def test_a_lease_from_another_machine_lapses_and_its_run_cannot_commit(mounted, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.3)
    leases = mounted.folder / "_state/locks"
    leases.mkdir(parents=True)
    (leases / "elsewhere@1@abc").touch()
    (leases / ".DS_Store").touch()

    with lock.exclusive(mounted.url) as confirm:
        confirm()
        assert not (leases / "elsewhere@1@abc").exists()
        for lease in leases.iterdir():  # As a run that took this one for dead would.
            lease.unlink()
        with pytest.raises(Failure, match="taken over"):
            confirm()


def test_files_are_read_exactly_from_any_offset(mounted):
    content = random.Random(1).randbytes(hadoop.TRANSFER_BYTES + 12_345)
    path = f"{mounted.url}/random"
    filesystem(path).write(path, content)
    assert (mounted.folder / "random").read_bytes() == content

    with filesystem(path).open(path) as file:
        assert file.read(len(content) + 1) == content
        for offset in (len(content) - 5, 0, hadoop.READ_AHEAD_BYTES - 1, len(content) + 1):
            file.seek(offset)
            assert file.read(1000) == content[offset : offset + 1000]


@pytest.mark.parametrize(
    ("location", "status", "message"),
    [("{url}/absent", 2, "does not exist"), ("nonesuch://host/logs", 1, "nonesuch")],
)
def test_a_wrong_location_is_named(mounted, footfall, tmp_path, location, status, message):
    job = ["run", location.format(url=mounted.url), "--warehouse", tmp_path / "warehouse"]
    assert message in footfall(*job, status=status).said
    assert not (tmp_path / "warehouse").exists()
