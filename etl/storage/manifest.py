"""What a warehouse knows about its own tables. It changes only as part of a commit."""

import uuid
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import AliasChoices, BaseModel, Field

from etl.rules import AS_LOGGED, OwnReport, Rules
from etl.storage.access import Readers


class Extent(NamedTuple):
    """One log's events on one day. The times are in epoch seconds."""

    events: int
    first: int
    last: int

    def plus(self, other: "Extent | None") -> "Extent":
        if other is None:
            return self
        first, last = min(self.first, other.first), max(self.last, other.last)
        return Extent(self.events + other.events, first, last)


class Day(BaseModel):
    events: int = 0
    revision: int = 0
    """The commit that last changed the day's events."""
    logs: dict[int, Extent] = {}
    lost: dict[int, Extent] = {}
    """The logs some of whose events are gone, as they were. The day is then never counted again."""
    missing_files: dict[str, int] = {}
    """The files that held those events, with their sizes, in case they come back."""
    is_loss_accepted: bool = False
    is_expired: bool = False
    """Its rows about people are gone, and its reports are final."""
    expired_events: int = 0

    @property
    def needs_a_person(self) -> bool:
        return bool(self.lost) and not self.is_loss_accepted


class Built(BaseModel):
    """How far an aggregated table has followed `events`."""

    revision: int = 0
    definition: str = ""


class OffsetPeriod(BaseModel):
    """The stretch of one UTC day that was logged with one offset, in epoch seconds."""

    first: int
    last: int
    log: int | None = Field(validation_alias=AliasChoices("log", "source"))
    """None once several logs share it. Format 1 called it `source`."""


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
    files: dict[str, dict[str, dict[str, int]]] = {}
    """The size of every stored file: by its table's folder, its partition and its name."""
    reports: dict[str, OwnReport] = {}
    """The user's own."""
    ledger_checksum: int | None = None
    secrets_checksum: int | None = None
    is_masked: bool = False
    readers: Readers = "everyone"
    """Who could read every log that was loaded, and so may read the tables that hold addresses."""
    last_seen_through: date | None = None
    """The last day that the `last_seen` table covers."""

    rejects: int = 0
    blank_lines: int = 0
    """Blank lines, comments and headers."""
    filled_columns: list[str] = []
    """The columns of `events` that hold a value in any row. Reports read no others."""
    unfinished: dict[int, date | None] = {}
    """The logs whose last line has no ending, and the day its row is in (None: `rejects`)."""

    offsets: dict[date, dict[int, OffsetPeriod]] = {}
    asset_referrers: dict[str, int] = {}
    readings: list[dict[str, Any]] = []
    """The custom formats that logs were read with, for later runs that are given none."""

    def today(self) -> date:
        """By the clock that the days are counted in, which may not be this machine's."""
        now = datetime.now(UTC)
        if self.rules.timezone != AS_LOGGED:
            return now.astimezone(ZoneInfo(self.rules.timezone)).date()
        past = [day for day, periods in self.offsets.items() if periods and day <= now.date()]
        if not past:
            return date.today()
        offset, _ = max(self.offsets[max(past)].items(), key=lambda each: each[1].last)
        return (now + timedelta(minutes=offset)).date()

    @property
    def events(self) -> int:
        return sum(day.events for day in self.days.values())

    @property
    def whole_days(self) -> set[date]:
        """Those that may be counted. A remnant's figures must not replace a whole day's."""
        return {when for when, day in self.days.items() if not (day.lost or day.is_expired)}

    @property
    def expired_days(self) -> set[date]:
        return {when for when, day in self.days.items() if day.is_expired}

    @property
    def reported_events(self) -> int:
        """Those that the reports count, whether or not they are still stored."""
        return sum(d.expired_events if d.is_expired else d.events for d in self.days.values())

    @property
    def lines(self) -> int:
        return self.reported_events + self.rejects + self.blank_lines
