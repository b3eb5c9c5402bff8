"""What a warehouse knows about its own tables. It changes only as part of a commit."""

import uuid
from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from etl.rules import Rules


class Day(BaseModel):
    events: int = 0
    revision: int = 0
    """The commit that last changed the day's events."""


class Built(BaseModel):
    """How far an aggregated table has followed `events`."""

    revision: int = 0
    definition: str = ""
    versions: dict[str, str] = {}
    """For each partition that has rows, the commit that wrote it, by its unique name."""


class Span(BaseModel):
    """The stretch of one UTC day that was logged with one offset, in epoch seconds."""

    first: int
    last: int
    source: int | None
    """None once several logs share the span."""


class Manifest(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    revision: int = 0
    rules: Rules = Rules()
    site_domain: str | None = None
    """The site's domain as worked out from referrers, where logs and settings name no host."""
    data_versions: dict[str, str] = {}
    """The geo, browser and bot data that `events` was derived with."""
    uses_dbip: bool = False

    days: dict[date, Day] = {}
    tables: dict[str, Built] = {}

    rejects: int = 0
    blank_lines: int = 0
    """Blank lines, comments and headers."""
    filled_columns: list[str] = []
    """The columns of `events` that hold a value in any row. Reports read no others."""
    unfinished: dict[int, date | None] = {}
    """The logs whose last line has no ending, and the day its row is in (None: `rejects`)."""

    offsets: dict[date, dict[int, Span]] = {}
    asset_referrers: dict[str, int] = {}
    readings: list[dict[str, Any]] = []
    """The custom formats that logs were read with, for later runs that are given none."""

    @property
    def events(self) -> int:
        return sum(day.events for day in self.days.values())

    @property
    def busiest_day(self) -> int:
        """The most events that any day has."""
        return max((day.events for day in self.days.values()), default=0)

    @property
    def lines(self) -> int:
        return self.events + self.rejects + self.blank_lines
