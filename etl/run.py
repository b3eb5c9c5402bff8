"""One run on a warehouse: it holds the lock, and leaves a record for a scheduler to alert on."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etl import turns
from etl.command import describe
from etl.engine.base import Engine
from etl.engine.choice import choose_engine
from etl.errors import Failure
from etl.load.accounting import Accounting
from etl.load.migration import migrate
from etl.load.records import without_addresses
from etl.progress import Progress, counted
from etl.rules import Rules
from etl.settings import Settings, load_settings
from etl.storage.commit import unique_name
from etl.storage.locations import locate, replace_file
from etl.storage.warehouse import Warehouse
from etl.version import own_version

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

RUNNING = "running"
"""A file in `_state` that is there from a run's start until its record is written."""


@dataclass
class Run:
    settings: Settings
    warehouse: Warehouse
    engine: Engine
    progress: Progress = field(default_factory=Progress)
    accounting: Accounting = field(default_factory=Accounting)
    record: dict[str, Any] = field(default_factory=dict)
    """Stages add to it. It is whole once the run has ended."""

    @classmethod
    def of(
        cls,
        config: Path | None,
        inputs: Sequence[str] | None = None,
        session: SparkSession | None = None,
        **options: str | None,
    ) -> Run:
        """`inputs` is None for a run that reads no logs, and empty for those of the settings."""
        settings = load_settings(config, **options)
        warehouse = Warehouse(settings.warehouse)
        named = [] if inputs is None else inputs or [each.path for each in settings.inputs]
        engine = choose_engine(settings.engine, warehouse.root, [*map(locate, named)], session)
        return cls(settings, warehouse, engine)

    def rules(self) -> Rules:
        """The rules for this run. It says so when some come from the warehouse alone."""
        rules = self.settings.rules(self.warehouse.manifest.rules)
        kept = rules.model_dump(exclude_defaults=True).keys() - self.settings.model_fields_set
        if kept:
            self.progress.notice(f"Keeping the warehouse's settings for {', '.join(sorted(kept))}.")
        return rules

    @contextmanager
    def recorded(self, command: str) -> Iterator[None]:
        """Ends with a Failure if anything was left unloaded or unpublished."""
        started = datetime.now(UTC)
        with turns.after_follower(self.warehouse, self.warehouse.writing), closing(self.engine):
            try:
                # If the disk is full, the empty file that this leaves still shows the attempt.
                self.warehouse.files.write(
                    self.warehouse.path(f"_state/{RUNNING}"), _spell(started).encode()
                )
                migrate(self.warehouse, self.engine, self.progress)
                yield
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt):
                    self.progress.problem("Interrupted. Nothing stored was harmed.")
                else:
                    self.progress.problems.append(describe(error) or repr(error))
                with suppress(OSError):  # The disk may be the trouble.
                    self._record(command, started, getattr(error, "exit_status", 1))
                raise
            self._record(command, started, int(bool(self.progress.problems)))
        if count := len(self.progress.problems):
            raise Failure(f"The run left {counted(count, 'problem')}, named above.")

    def _record(self, command: str, started: datetime, exit_status: int) -> None:
        manifest = self.warehouse.manifest
        total = round((datetime.now(UTC) - started).total_seconds(), 2)
        self.record = {
            "command": command,
            "started": _spell(started),
            "exit_status": exit_status,
            "engine": self.engine.name,
            "problems": self.progress.problems,
            "notices": self.progress.notices,
            **self.accounting.as_record(),
            "seconds": {**self.progress.seconds, "total": total},
            **self.record,
            "rules": manifest.rules.model_dump(mode="json"),
            "site_domain": manifest.site_domain,
            "versions": {
                "footfall": own_version(),
                "format": self.warehouse.format_version,
                **manifest.data_versions,
            },
        }
        content = without_addresses(json.dumps(self.record, indent=2).encode())
        for name in (f"runs/{unique_name()}.json", "last-run.json"):
            replace_file(self.warehouse.path(f"_state/{name}"), content)
        self.warehouse.files.delete(self.warehouse.path(f"_state/{RUNNING}"))


def _spell(instant: datetime) -> str:
    return instant.isoformat(timespec="seconds")
