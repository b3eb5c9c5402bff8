"""Expires days: every row about people goes, and the day's reports stay as they are."""

from collections.abc import Collection
from datetime import date, timedelta

import polars as pl

from aggregates.core.periods import LAST_SEEN, VISITOR_DAYS
from aggregates.model.tables import BOT_VISITORS, PAGE_VIEWS, SESSIONS
from etl.engine.base import Engine
from etl.events import EVENTS, REJECTS
from etl.load.rewriting import delete_rows
from etl.load.strays import discard_strays
from etl.progress import counted
from etl.run import Run
from etl.storage.commit import Commit
from etl.storage.manifest import Day
from etl.tables import WHOLE


def keep_days(run: Run) -> None:
    """The reports must be up to date."""
    manifest, keep = run.warehouse.manifest, run.settings.privacy.keep_days
    days = {
        when
        for when, day in manifest.days.items()
        if (day.events if day.is_expired else keep and (date.today() - when).days > keep)
    }
    if manifest.is_masked:  # What is left of such a day was never counted again, with masks.
        days |= {when for when, day in manifest.days.items() if day.lost and day.is_loss_accepted}
    if keep:
        discard_strays(run, through=date.today() - timedelta(keep + 1))
    if not days:
        return
    commit = Commit(run.warehouse)
    events = expire(run.engine, commit, days)
    commit.apply()
    run.progress.notice(
        f"Expired {counted(events, 'event')} of {counted(len(days), 'day')}, up to {max(days)}. "
        "Their reports stay."
    )


def expire(engine: Engine, commit: Commit, days: Collection[date]) -> int:
    """Returns how many events went."""
    manifest = commit.manifest
    logs = [log for when in days for log in manifest.days[when].logs]
    events = sum(manifest.days[when].events for when in days)
    for table in (EVENTS, BOT_VISITORS, PAGE_VIEWS, SESSIONS, VISITOR_DAYS):
        commit.replace(table, map(str, days), [])
    for when in days:
        day = manifest.days[when]
        counted_events = day.expired_events if day.is_expired else day.events
        manifest.days[when] = Day(
            revision=day.revision, is_expired=True, expired_events=counted_events
        )
    manifest.unfinished = {log: day for log, day in manifest.unfinished.items() if day not in days}

    # A line that could not be read has no day, so it goes with its log's oldest.
    is_theirs = pl.col("source").is_in(logs) & ~pl.col("unfinished")
    manifest.rejects -= delete_rows(engine, commit, REJECTS, commit.data_files(REJECTS), is_theirs)
    if all(day.is_expired for when, day in manifest.days.items() if when < max(days)):
        is_old = pl.col("day") <= max(days)
        delete_rows(engine, commit, LAST_SEEN, commit.data_files(LAST_SEEN), is_old)
    else:
        manifest.last_seen_through = None
        commit.replace(LAST_SEEN, [WHOLE], [])
    return events
