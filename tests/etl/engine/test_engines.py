"""What both engines promise the pipeline."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from itertools import product
from pathlib import Path

import polars as pl
import psutil
import pytest

from etl.engine import pool
from etl.engine.choice import choose_engine
from etl.engine.embedded import EmbeddedEngine
from etl.errors import Failure, UsageError
from etl.load import execution
from etl.tables import Column, DataFile, Table
from tests.logs import numbered


def test_tasks_return_their_results_in_order(engine, tmp_path):
    with closing(choose_engine(engine, str(tmp_path))) as chosen:
        assert chosen.run_tasks(lambda n: n * n, range(5), []) == [0, 1, 4, 9, 16]


def test_the_embedded_engine_leaves_urls_to_spark():
    with pytest.raises(UsageError, match="--engine spark"):
        choose_engine("embedded", "/tmp/warehouse", ["hdfs:///logs"])


def test_a_killed_worker_is_named(tmp_path):
    with pytest.raises(Failure, match="lack of memory"):
        EmbeddedEngine(str(tmp_path)).run_tasks(
            lambda _: os.kill(os.getpid(), signal.SIGKILL), [1, 2], []
        )


def test_a_worker_that_has_grown_is_kept():
    def grow(_):
        vars(sys).setdefault("remembered", []).append(b"x" * (350 << 20))
        time.sleep(1.1)  # loky looks once a second.
        return os.getpid()

    assert len(set(pool.run_tasks(grow, range(3), 1, print))) == 1


def test_workers_end_with_a_killed_run_and_need_no_main_guard(tmp_path):
    script = tmp_path / "nightly.py"
    script.write_text(
        "import time\nfrom etl.engine.pool import run_tasks\n"
        "run_tasks(lambda _: (print(flush=True), time.sleep(600)), [1, 2], 2, print)"
    )
    with subprocess.Popen(
        [sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout.readline() and run.stdout.readline()
        children = psutil.Process(run.pid).children()
        run.kill()
    deadline = time.monotonic() + 30
    while any(child.is_running() and child.status() != "zombie" for child in children):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_duckdb_spills_into_the_warehouse_and_a_killed_runs_spill_is_removed(tmp_path):
    (tmp_path / f"spill-{2**22 + 1}-dead").mkdir()
    engine = EmbeddedEngine(str(tmp_path))
    engine._memory = 48 << 20
    with closing(engine):
        engine.keep("SELECT id, id * 7919 AS n FROM range(8000000) AS numbers(id)")
        [spill] = tmp_path.iterdir()
        assert f"spill-{os.getpid()}-" in spill.name and any(spill.iterdir())
    assert not list(tmp_path.iterdir())


def test_a_file_that_only_a_worker_can_see_stops_the_commit(site, monkeypatch):
    def on_another_disk(*arguments):
        files, counts = real(*arguments)
        Path(files[0].path).unlink()
        return files, counts

    real = execution.clean_splits
    monkeypatch.setattr(execution, "clean_splits", on_another_disk)
    site.write("a.log", numbered(3) + numbered(3, day="11/Mar/2026"))
    assert "all machines share" in site.run(status=1).said
    assert site.count() == 0
    monkeypatch.undo()
    site.run()
    assert site.count() == 6


def test_rows_that_only_an_executor_can_see_stop_the_commit(site, engine, monkeypatch):
    def on_another_disk(self, sql, folder, partition_by=()):
        rows = real(self, sql, folder, partition_by)
        for file in Path(folder).glob("**/day=2026-03-10/part-*"):
            file.unlink()
        return rows

    kind = type(choose_engine(engine, str(site.warehouse)))
    real = kind.write
    monkeypatch.setattr(kind, "write", on_another_disk)
    site.write("a.log", numbered(3) + numbered(3, day="11/Mar/2026"))
    assert "all machines share" in site.run("--engine", engine, status=1).said
    assert not (site.warehouse / "page_views").exists()


@pytest.mark.parametrize("padding", range(8))
def test_files_with_like_names_share_no_row_id(tmp_path, padding):
    table, files = Table("t", "t", "", (Column("day", "date", ""), Column("n", "int", ""))), []
    pl.DataFrame({"n": [1]}).write_parquet(one_row := tmp_path / "row")
    for day, commit, number in product(range(1, 10), range(10, 22), range(10)):
        path = tmp_path / f"t{'_' * padding}/day=2026-03-0{day}/part-20260310T020000-b85c{commit}29-{number}.parquet"  # fmt: skip
        path.parent.mkdir(parents=True, exist_ok=True)
        path.hardlink_to(one_row)
        files.append(DataFile(str(path), f"2026-03-0{day}", 0))
    with closing(choose_engine("embedded", str(tmp_path))) as engine:
        [counted] = engine.fetch(f"SELECT count(DISTINCT row_id) FROM {engine.read(table, files)}")
    assert counted.item() == len(files)
