"""Puts page views into sessions, with one shuffle.

A *trail* is one logged session id's page views, or else one visitor's. A *run* is an unbroken
stretch of a trail. A run is one session, except that a run which has crossed midnight is cut at
noon. So a day's sessions depend only on that day and the two beside it, whenever they arrive.

A window costs by the row and by the column. So a view's details travel packed in one column, and
only the first window sees every view. The second sees the first and last of each *spell*, which is
one person's consecutive views within one clock hour and one session.
"""

from pyspark.sql import DataFrame

from aggregates.core.counting import UNIQUE_KEYS

GAP_SECONDS = 30 * 60

TRAIL = "if(session_id IS NULL, xxhash64(visitor_id), xxhash64(session_id, 'session')) AS trail"
WHO = ["browser", "os", "device", "country", "province", "city"]
SOURCE = ["channel", "source", "utm_source", "utm_medium", "utm_campaign"]
PAGE = ["day", "host", "path", "visitor", "address"]


def _times_out(first: str, second: str) -> str:
    return f"can_time_out AND unix_micros({second}) - unix_micros({first}) > {GAP_SECONDS}000000"


def _views(events: DataFrame) -> DataFrame:
    details = ["visitor_id", "session_id", "hour", "hour_start", *WHO, *SOURCE]
    return (
        events.where("kind = 'page_view'")
        .drop("source")  # That is the log. From here on it is where the visitor came from.
        .selectExpr("*", "coalesce(utm_source, referrer_name, referrer_host) AS source")
        .selectExpr(
            *(TRAIL, "time", "day", "host", "path", *UNIQUE_KEYS),
            "session_id IS NULL AS can_time_out",
            "channel <=> 'internal' AS from_this_site",
            "unix_date(day) * 2 + int(hour >= 12) AS half_day",
            f"xxhash64(day, hour_start, host, visitor_id, ip, {', '.join(WHO)}) AS spell",
            f"xxhash64({', '.join(SOURCE)}) AS source_hash",
            f"struct({', '.join(details)}) AS details",
        )
    )


def link(events: DataFrame, home: str) -> DataFrame:
    """Each page view's place in its trail. `edge` is NULL in the middle of a spell.

    `home` is the column to shuffle by. It has one value in each trail.
    """
    # Views of one instant go by content. One from another site comes before those it led to.
    by_time = (
        f"OVER (PARTITION BY {home}, trail ORDER BY time, from_this_site, path, spell, source_hash)"
    )
    # A logged session has no time-out, but it passes midnight only from afternoon to morning.
    lapsed = "half_day DIV 2 > previous_half_day DIV 2 AND half_day - previous_half_day > 1"
    edge = "struct(time, starts_run, passes_noon, starts_spell, ends_spell, details)"
    return (
        _views(events)
        .repartition(home)
        .selectExpr(
            "*",
            f"row_number() {by_time} AS position",
            *(f"lag({n}) {by_time} AS previous_{n}" for n in ("time", "spell", "half_day")),
            *(f"lead({n}) {by_time} AS next_{n}" for n in ("time", "spell")),
        )
        .selectExpr(
            "*",
            f"position = 1 OR {_times_out('previous_time', 'time')} OR {lapsed} AS starts_run",
            "half_day % 2 = 1 AND half_day > previous_half_day AS passes_noon",
            f"NOT spell <=> next_spell OR {_times_out('time', 'next_time')} AS ends_spell",
        )
        .selectExpr("*", "starts_run OR spell != previous_spell AS starts_spell")
        .selectExpr(
            *("trail", "position", *PAGE),
            "unix_seconds(next_time) - unix_seconds(time) AS seconds_to_next",
            f"if(starts_spell OR ends_spell, {edge}, NULL) AS edge",
        )
    )


def spells_of(linked: DataFrame, home: str) -> DataFrame:
    """The last view of each spell, with its session's source. An exit has the session's `entry`."""
    in_order = f"OVER (PARTITION BY {home}, trail ORDER BY position)"
    so_far = in_order.replace(")", " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)")
    view = "struct(day, time, position, host, path, details)"
    return (
        linked.where("edge IS NOT NULL")
        .selectExpr("trail", "position", *PAGE, "seconds_to_next", "edge.*")
        .selectExpr(
            "*",
            f"last(if(starts_run, {view}, NULL), true) {so_far} AS run",
            f"last(if(passes_noon, {view}, NULL), true) {so_far} AS noon",
            f"lag(position) {in_order} AS previous_edge",
            f"lead(starts_run, 1, true) {in_order} AS ends_run",
            f"lead(if(passes_noon, day, NULL)) {in_order} AS next_noon",
        )
        .where("ends_spell")
        .selectExpr(
            "*",
            "if(noon.position > run.position AND noon.day > run.day, noon, run) AS entry",
            "ends_run OR next_noon > run.day AS is_exit",
        )
        .selectExpr(
            *("trail", "position", "time", *PAGE, "seconds_to_next"),
            "if(starts_spell, 1, position - previous_edge + 1) AS pv",
            *(f"details.{name}" for name in ["hour", "hour_start", *WHO]),
            *(f"entry.details.{name}" for name in SOURCE),
            "if(is_exit, entry, NULL) AS entry",
        )
    )


def sessions_of(spells: DataFrame) -> DataFrame:
    """One row per session. Its last spell knows all about it."""
    return spells.where("entry IS NOT NULL").selectExpr(
        "trail",
        "entry.day",
        *(f"entry.details.{name}" for name in ["visitor_id", "session_id", *WHO]),
        *SOURCE,
        "entry.time AS start",
        "time AS end",
        "unix_seconds(time) - unix_seconds(entry.time) AS duration_s",
        "position - entry.position + 1 AS views",
        "entry.path AS entry_page",
        "path AS exit_page",
    )


def doors_of(spells: DataFrame) -> DataFrame:
    """Two rows per session: the page that it came in by, and the page that it left by."""
    return spells.where("entry IS NOT NULL").selectExpr(
        """stack(2,
            entry.day, entry.host, entry.path, 1, 0, CAST(NULL AS bigint),
            day, host, path, 0, 1, seconds_to_next
        ) AS (day, host, path, entries, exits, seconds_away)"""
    )
