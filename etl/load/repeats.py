"""Picks the new rows that are stored already, given which logs are copies of each other.

A copy does not store the lines that its own copies had first. So a log is matched against its
copies, and with care against its *relatives*: the rest of its kin. A relative may be one more
extract of the same log, or a second server whose log was merged with this one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import polars as pl

from etl.load.overlap import FEWEST_LINES, kin
from etl.logfiles.ledger import Period


def repeated_rows(
    rows: pl.DataFrame,
    in_order: Sequence[int],
    copies: Mapping[int, Collection[int]],
    periods: Mapping[int, Period],
) -> pl.DataFrame:
    """The staged rows that a copy has already. Equal lines are matched one for one."""

    def together(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat([rows.clear(), *parts])

    known, held = _by_log(rows), _by_log(rows.remove("is_staged"))
    present = {*known}
    repeated, request = _by_log(rows.clear()), pl.col("request")
    for log in in_order:
        own = known[log].filter("is_staged")
        in_copies = _during(together(known[copy] for copy in copies[log]), own)
        # What a server logs after the merge was made has nothing to do with that merge.
        relatives = (kin(copies, log) - {*copies[log]}) & present if in_copies.height else set()
        servers = _merged_servers(own, {it: known[it] for it in relatives}, in_copies)
        covered = (pl.col("second").is_between(*periods[it]) for it in copies[log] if it in periods)
        is_beyond = ~pl.any_horizontal(False, *covered)
        offered = {}
        for it in relatives:
            is_its_own = is_beyond & (not _goes_on_in(own, known[it], in_copies))
            offered[it] = held[it].remove(pl.col("is_routine") & is_its_own)
            if it in servers:
                offered[it] = _without_its_checks(offered[it], own)
        # A log whose copy came first holds only the rest, which may be too little to know it by.
        within = {it for it in relatives if _has_only(_during(offered[it], own), own)}
        holders = together([*(held[it] for it in copies[log]), *(offered[it] for it in within)])

        # A merge by `sort -u` has one line for all servers' health checks, and one has taken it.
        once = together(held[it] for it in (*copies[log], *relatives))
        once = once.remove("is_staged", pl.col("source").is_in(servers)).filter(request.is_unique())
        taken = together(repeated[it] for it in servers).filter("is_routine")
        holders = holders.join(taken.join(once, "request", "semi"), "request", "anti")

        rest, repeats = _match(own, holders)
        others = together(offered[it] for it in relatives - within)
        left, more = _match(rest, others)
        # If those have all that is left, this is one more extract, and not a server's own log.
        if more.height and _during(left, together([holders, others])).is_empty():
            rest, repeats = left, pl.concat([repeats, more])
        repeated[log], held[log] = repeats, pl.concat([held[log], rest])
    return together(repeated.values())


def _by_log(rows: pl.DataFrame) -> defaultdict[int, pl.DataFrame]:
    parts = rows.partition_by("source", as_dict=True)
    return defaultdict(rows.clear, {log: own for (log,), own in parts.items()})


def _merged_servers(
    own: pl.DataFrame, relatives: Mapping[int, pl.DataFrame], copies: pl.DataFrame
) -> set[int]:
    """Each has people's lines of its own, and their copies have no others."""
    during = {log: _during(rows, own) for log, rows in relatives.items()}
    theirs = {log: it.remove("is_routine") for log, it in during.items() if len(it) >= FEWEST_LINES}
    are_all = _has_only(copies.remove("is_routine"), pl.concat([own, *theirs.values()]))
    return {log for log, rows in theirs.items() if are_all and not _has_only(rows, own)}


def _without_its_checks(server: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """Servers get a health check equally often. If one log has it more often, that is a merge."""
    times = own["request"].value_counts()
    in_own = pl.col("request").replace_strict(*times, default=None)
    return server.filter(~pl.col("is_routine") | (pl.len().over("request") != in_own))


def _goes_on_in(own: pl.DataFrame, relative: pl.DataFrame, copies: pl.DataFrame) -> bool:
    """Whether the two may be one log, of which the copies have only the start or the end."""
    shared = relative.remove("is_routine").join(own, "request", "semi")
    return bool(shared.height) or _has_only(copies.remove("is_routine"), own)


def _match(own: pl.DataFrame, held: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that are new, and those that are held."""
    known = own.join(held["request"].value_counts(), "request", "left", maintain_order="left")
    is_repeat = pl.int_range(pl.len()).over("request") < pl.col("count").fill_null(0)
    return known.remove(is_repeat).drop("count"), known.filter(is_repeat).drop("count")


def _during(rows: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    seconds = other["second"]
    return rows.filter(pl.col("second").is_between(seconds.min(), seconds.max()))


def _has_only(rows: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether `other` has each of their requests."""
    return rows.join(other, "request", "anti").is_empty()
