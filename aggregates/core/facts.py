"""The frames that reports count. Each is worked out once, however many reports use it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from aggregates.core import periods
from aggregates.core.conversions import with_goals
from aggregates.core.counting import ROAMS, UNIQUE_KEYS
from aggregates.core.segmentation import MASK, each_segment, key_sets
from aggregates.core.sessionize import PAGE, doors_of, link, sessions_of, spells_of
from etl.events import EVENTS

IN_MEMORY = StorageLevel.MEMORY_AND_DISK_DESER


def is_on(days: Collection[date]) -> str:
    return f"day IN ({', '.join(f'DATE {day.isoformat()!r}' for day in days)})"


@dataclass(frozen=True)
class History:
    """What the warehouse already holds about other days."""

    key_sets: DataFrame
    tally: DataFrame


class Facts:
    def __init__(
        self,
        events: DataFrame,
        days: Collection[date],
        filled: Collection[str],
        goal_names: Sequence[str] = (),
        history: Callable[[], History | None] = lambda: None,
        as_one_day: bool = False,
    ) -> None:
        """`events` holds the `days` to report on, and the days beside them for sessions' sake.

        `filled` names its columns that are not all NULL.
        `as_one_day` counts all the days as the first, which makes any report a total.
        """
        self._events = events.selectExpr(
            *(
                f"`{c.name}`" if c.name in filled else f"CAST(NULL AS {c.type}) AS `{c.name}`"
                for c in EVENTS.columns
            )
        )
        # Uniques are counted by address. Where sessions can be too, one shuffle serves both.
        self._home = "trail" if {"visitor_cookie", "session_id"} & set(filled) else "address"
        self._marks = [f"true AS {ROAMS}"] * ("visitor_cookie" in filled)
        self._filled = filled
        self._days = sorted(days)
        self.goal_names = goal_names
        self._history = history
        self._as_one_day = as_one_day
        self._kept: list[DataFrame] = []

    def _keep(self, rows: DataFrame, level: StorageLevel = IN_MEMORY) -> DataFrame:
        self._kept.append(rows.persist(level))
        return rows

    def release(self) -> None:
        for rows in reversed(self._kept):
            rows.unpersist()

    def _on_our_days(self, rows: DataFrame) -> DataFrame:
        rows = rows.where(is_on(self._days))
        if self._as_one_day:
            no_instant = F.lit(None).cast("timestamp")
            return rows.withColumns({"day": F.lit(self._days[0]), "hour_start": no_instant})
        return rows

    @cached_property
    def events(self) -> DataFrame:
        return self._on_our_days(self._events)

    @cached_property
    def requests(self) -> DataFrame:
        """All events, counted. Only errors keep their `path`."""
        by = ["day", "kind", "status", "bot", "bot_category AS category"]
        by.append("if(status >= 400, path, NULL) AS path")
        counts = self.events.groupBy(*map(F.expr, by))
        return self._keep(counts.agg(F.count("*").alias("requests"), F.sum("bytes").alias("bytes")))

    @cached_property
    def views(self) -> DataFrame:
        """The events that are page views. Parquet reads only the columns that a report uses."""
        views = self.events.where("kind = 'page_view'")
        return views.selectExpr("*", "1 AS pv", *UNIQUE_KEYS, *self._marks)

    def views_by(self, column: str) -> DataFrame:
        """`views`, for counting by one column. If no log fills it, `audience` is less to count."""
        if column in self._filled:
            return self.views
        return self.audience.withColumn(column, F.lit(None))

    @cached_property
    def _linked(self) -> DataFrame:
        # It is large and is read only twice. In the heap it would slow every collection.
        return self._keep(link(self._events, self._home), StorageLevel.DISK_ONLY)

    @cached_property
    def _spells(self) -> DataFrame:
        spells = spells_of(self._linked, self._home).selectExpr("*", MASK)
        return self._keep(spells.repartition("address"))

    @cached_property
    def steps(self) -> DataFrame:
        """Page views, with the seconds until the same visitor's or logged session's next one."""
        steps = self._linked.selectExpr(*PAGE, "1 AS pv", "seconds_to_next", *self._marks)
        return self._on_our_days(steps)

    @cached_property
    def doors(self) -> DataFrame:
        """Sessions' `entries` and `exits`. An exit has the `seconds_away` until the next entry."""
        return self._on_our_days(doors_of(self._spells))

    @cached_property
    def audience(self) -> DataFrame:
        """Page views counted by hour, by who made them and by their session's source."""
        return self._on_our_days(self._spells.selectExpr("*", *self._marks))

    @cached_property
    def sessions(self) -> DataFrame:
        sessions = sessions_of(self._spells)
        if not self.goal_names:
            return self._on_our_days(sessions.selectExpr("*", "array_repeat('', 0) AS goals"))
        return self._keep(self._on_our_days(with_goals(sessions, self._events)))

    @cached_property
    def key_sets(self) -> DataFrame:
        return self._keep(key_sets(self.audience))

    @cached_property
    def tally(self) -> DataFrame:
        """The daily figures behind `periods`, for all of history."""
        first_day, keys = self._days[0], self.key_sets
        if history := self._history():
            other_days = history.key_sets.where(f"NOT {is_on(self._days)}")
            if not self._as_one_day:
                # Someone seen on these days is no longer making a first appearance on later ones.
                keys = keys.unionByName(other_days.where(F.col("day") > first_day))
            earlier = other_days.where(F.col("day") < first_day)
            keys = keys.unionByName(periods.recall(earlier, keys, first_day))
        firsts = periods.first_appearances(keys, first_day)
        counts = periods.daily_counts(self.audience, self.sessions)
        by_mask = periods.add_up(counts.unionByName(firsts, allowMissingColumns=True), "mask")
        tally = each_segment(by_mask)
        if history:
            still_right = history.tally.where(f"NOT {is_on(self._days)}").withColumns(
                {name: F.when(F.col("day") < first_day, F.col(name)) for name in periods.FIRSTS}
            )
            tally = tally.unionByName(still_right, allowMissingColumns=True)
        return self._keep(periods.add_up(tally, "dimension", "value"))

    @cached_property
    def periods(self) -> DataFrame:
        """The headline figures of every period and segment."""
        return self._keep(periods.headline_figures(self.tally))
