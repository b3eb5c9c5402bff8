"""Finds the logs that repeat each other's requests, as a joined, trimmed or filtered copy does.

Two servers can log the very same line, so one shared line proves nothing. What tells a copy from a
second server is how much of people's traffic two logs share while both were being written.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations
from typing import Any

import polars as pl

from etl.derive.deriver import NO_AGENT
from etl.storage.manifest import Extent
from etl.storage.parquet import scan_file
from etl.tables import DataFile

# Two rows are the same request if they agree on these.
REQUEST = ("time", "visitor_key", "ip_key", "method", "host", "url", "status", "bytes", "referrer")
EVIDENCE = ("visitor_key", "url", "kind", "bot", "bot_category")
KIND_OF_REQUEST = pl.struct("visitor_key", "url").hash()
# The sample is whole seconds: one in so many, each log's first minute, and all of a small log's.
ONE_SECOND_IN, FIRST_SECONDS, SMALL_LOG = 31, 60, 20_000
# A copy that had a few lines edited or deleted is still all but contained in its original.
CONTAINED = 0.98
FEWEST_LINES, FEWEST_KINDS_OF_REQUEST = 3, 5
COPY_SHARE, DOUBTFUL_SHARE = 0.5, 0.05


class Relation(IntEnum):
    SEPARATE = 0
    DOUBTFUL = 1
    COPY = 2


Pair = tuple[int, int]
"""Two logs, the lower number first."""


@dataclass(frozen=True)
class DayToCompare:
    stored: Sequence[DataFile]
    staged: Sequence[DataFile]
    stored_rows: pl.Expr
    """Leaves out the stored rows that this run replaces."""
    extents: Mapping[int, Extent]
    sizes: Mapping[int, int]
    """Each log's events on all days."""

    @property
    def files(self) -> list[DataFile]:
        return [*self.stored, *self.staged]

    def scan(self, columns: Sequence[str], logs: Collection[int], only: pl.Expr) -> pl.LazyFrame:
        """With `request`, a hash of `REQUEST` that means something only inside this process."""
        return pl.concat(
            scan_file(file)
            .with_row_index("row")
            .with_columns(is_staged=number >= len(self.stored))
            .filter(
                only, pl.col("source").is_in(list(logs)), pl.col("is_staged") | self.stored_rows
            )
            .select(
                *columns,
                "source",
                "row",
                "is_staged",
                file=pl.lit(number, pl.Int32),
                second=pl.col("time").dt.epoch("s"),
                request=pl.struct(REQUEST).hash(),
            )
            for number, file in enumerate(self.files)
        )


def overlapping(extents: Mapping[int, Extent], new: Collection[int]) -> set[int]:
    """The logs of one day that share some second with another, where one of the two is new."""
    found: set[int] = set()
    still_going: list[int] = []
    for log in sorted(extents, key=lambda log: extents[log].first):
        still_going = [other for other in still_going if extents[other].last >= extents[log].first]
        if partners := [other for other in still_going if log in new or other in new]:
            found |= {log, *partners}
        still_going.append(log)
    return found


def compare(day: DayToCompare) -> dict[Pair, Relation]:
    """The task: it judges one day by a sample. Pairs that it leaves out are separate."""
    second, logs = pl.col("time").dt.epoch("s"), day.extents.keys()
    seconds = [extent.first + n for extent in day.extents.values() for n in range(FIRST_SECONDS)]
    if small := [log for log, extent in day.extents.items() if extent.events < SMALL_LOG]:
        of_small = day.scan([], small, pl.lit(True)).select(pl.col("second").unique())
        seconds += of_small.collect().to_series().to_list()
    is_sampled = (second % ONE_SECOND_IN == 0) | second.is_in(seconds)
    return dict(judge(day.scan(EVIDENCE, logs, is_sampled).collect(), day.extents, day.sizes))


def judge(
    sample: pl.DataFrame, extents: Mapping[int, Extent], sizes: Mapping[int, int]
) -> Iterator[tuple[Pair, Relation]]:
    rows = (
        with_routine(sample)
        .with_columns(
            kind_of_request=KIND_OF_REQUEST,
            is_new=pl.col("is_staged").any().over("request"),
        )
        .remove("is_routine")
    )
    # Two stored logs were judged when the later came. Beside a log that holds both, all their rows
    # would seem shared.
    new = set(sample.filter("is_staged")["source"].unique())
    pairs = [pair for pair in sharing_pairs(rows.filter("is_shared", "is_new")) if new & {*pair}]
    by_log = rows.partition_by("source", as_dict=True) if pairs else {}
    all_requests = sample.partition_by("source", as_dict=True) if pairs else {}
    for pair in pairs:
        first = max(extents[log].first for log in pair)
        last = min(extents[log].last for log in pair)
        one, other = (by_log[log,].filter(pl.col("second").is_between(first, last)) for log in pair)
        is_whole = any(
            _is_all_in(log, it, all_requests, sizes[log]) for log, it in (pair, pair[::-1])
        )
        # Two servers' logs both lie within their merge, which says nothing of the two.
        merges = [
            log
            for (log,), held in by_log.items()
            if log not in pair and _is_within(one, held) and _is_within(other, held)
        ]
        if merges:
            rest = rows.remove(pl.col("source").is_in(merges))
            shared = rest.filter(pl.col("source").n_unique().over("request") > 1)["request"]
            is_shared = pl.col("request").is_in(shared.implode())
            one, other = (each.with_columns(is_shared=is_shared) for each in (one, other))
        yield pair, Relation.COPY if is_whole else _relation(one, other)


def _is_all_in(log: int, other: int, rows: Mapping[Any, pl.DataFrame], size: int) -> bool:
    """A few lines may be held by several copies, of which none has enough to know them by."""
    others = rows.keys() - {(log,)} if size <= FEWEST_KINDS_OF_REQUEST else [(other,)]
    held = pl.concat(rows[it]["request"] for it in others)
    return rows[log,]["request"].is_in(held.implode()).sum() == size


def _is_within(rows: pl.DataFrame, other: pl.DataFrame) -> bool:
    return rows.join(other, "request", "semi").height >= CONTAINED * rows.height


def kin(copies: Mapping[int, Collection[int]], log: int) -> set[int]:
    """Its copies, theirs, and so on. A log that left most lines to a copy is known only by that."""
    found, reached = {log}, {log}
    while reached := {copy for it in reached for copy in copies[it]} - found:
        found |= reached
    return found - {log}


def sharing_pairs(rows: pl.DataFrame) -> list[Pair]:
    groups = rows.group_by("request").agg(pl.col("source").unique())["source"].list.sort().unique()
    return sorted({pair for logs in groups for pair in combinations(logs, 2)})


def with_routine(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `is_shared`, and `is_routine`: health checks reach every server in the same second."""
    rows = rows.with_columns(is_shared=pl.col("source").n_unique().over("request") > 1)
    is_probe = (pl.col("bot_category") == "monitoring") | (pl.col("bot") == NO_AGENT)
    recurrences = pl.col("second").filter("is_shared").n_unique().over(KIND_OF_REQUEST)
    recurs = (pl.col("kind") != "page_view") & (recurrences >= FEWEST_LINES)
    return rows.with_columns(is_routine=is_probe.fill_null(False) | recurs)


def _relation(one: pl.DataFrame, other: pl.DataFrame) -> Relation:
    """From each log's rows in the time that both cover."""
    shared = one.join(other, "request", how="semi")
    kinds = shared["kind_of_request"].n_unique()
    # A merged log's other lines are shared too, but with a third log.
    is_contained = any(rows["is_shared"].sum() >= CONTAINED * rows.height for rows in (one, other))
    if is_contained and shared["request"].n_unique() >= FEWEST_LINES:
        return Relation.COPY
    if kinds < FEWEST_LINES:
        return Relation.SEPARATE
    share = kinds / min(rows["kind_of_request"].n_unique() for rows in (one, other))
    if share >= COPY_SHARE and kinds >= FEWEST_KINDS_OF_REQUEST:
        return Relation.COPY
    return Relation.DOUBTFUL if share >= DOUBTFUL_SHARE else Relation.SEPARATE
