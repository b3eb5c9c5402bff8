"""A log folder and its warehouse, for tests that play out several runs."""

import json
import sys
from contextlib import nullcontext

import pytest

from aggregates import everything
from etl import clean
from etl.errors import Failure
from tests.equality import query

FOOTFALL = [sys.executable, "-m", "footfall"]


class Site:
    def __init__(self, folder, footfall):
        self.logs, self.warehouse = folder / "logs", folder / "warehouse"
        self.logs.mkdir(parents=True)
        self._footfall = footfall

    def write(self, name, content, mode="w"):
        path = self.logs / name
        path.parent.mkdir(exist_ok=True)
        with path.open(mode + "b") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return path

    def append(self, name, content):
        self.write(name, content, "a")

    def settings(self, text):
        path = self.logs.with_name("settings.toml")
        path.write_text(text)
        return path

    def run(self, *options, status=0):
        return self.command("run", self.logs, *options, status=status)

    def command(self, *arguments, status=0):
        return self._footfall(*arguments, "--warehouse", self.warehouse, status=status)

    @property
    def command_line(self):
        """For a run in a process of its own."""
        return [*FOOTFALL, "run", self.logs, "--warehouse", self.warehouse]

    def clean(self, *named, status=0, **options):
        """The clean stage alone, which is much quicker. Returns the run's record."""
        with pytest.raises(Failure) if status else nullcontext():
            clean.job([*map(str, [self.logs, *named])], str(self.warehouse), **options)
        assert self.record["exit_status"] == status
        return self.record

    def store(self, config=None):
        """Cleans and aggregates, with no database and no dashboard."""
        self.clean(config=config)
        everything.job(str(self.warehouse), config)

    @property
    def record(self):
        return json.loads((self.warehouse / "_state/last-run.json").read_text())

    def query(self, sql):
        return query(self.warehouse, sql)

    def count(self, table="events"):
        return self.query(f"SELECT count(*) FROM {table}")[0][0]

    def files(self):
        """Every stored table's files. Their names are never used twice."""
        return {p.relative_to(self.warehouse).as_posix() for p in self.warehouse.rglob("*.parquet")}
