"""Finds the requests that are stored twice because two extracts of one log came before it.

Extracts that share few lines look like two servers. The log that they came from shows otherwise: it
holds both, and has each shared request once. So does `sort -u` of two servers' logs, though.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import polars as pl

from etl.load.overlap import CONTAINED, Pair, kin, sharing_pairs, with_routine


class Extracts(NamedTuple):
    whole: int
    """The new log that holds both."""
    pair: Pair
    is_certain: bool
    are_copies: bool = True
    """If not, they are two servers' logs, and one has a few of the other's lines joined to it."""


def find_extracts(rows: pl.DataFrame, copies: Mapping[int, Collection[int]]) -> Iterator[Extracts]:
    """`rows` are all of one day's, from the logs that have copies."""
    for log, own, held in _wholes(rows, copies):
        shared = with_routine(held).filter("is_shared")
        surplus = _surplus(shared, own)["request"].implode()
        twice = own.filter(pl.col("request").is_duplicated())["request"].implode()
        for one, other in sharing_pairs(shared):
            both = shared.filter(pl.col("source").is_in([one, other]))
            both = both.filter(pl.col("source").n_unique().over("request") > 1)
            short = both.filter(pl.col("request").is_in(surplus))
            if other in copies[one] or short.is_empty():
                continue
            if short.height < both.height:
                if short["request"].is_in(twice).all():
                    yield Extracts(log, (one, other), is_certain=True, are_copies=False)
                continue
            are_people = not both["is_routine"].all()
            # No merge of the two has lines of its own meanwhile, and `sort -u` leaves none twice.
            has_own_lines = not _while_both_ran(own, rows, (one, other)).is_empty()
            is_certain = has_own_lines or (are_people and own["request"].is_duplicated().any())
            if is_certain or are_people:
                yield Extracts(log, (one, other), is_certain)


def doubled_rows(
    rows: pl.DataFrame, copies: Mapping[int, Collection[int]], found: Collection[Extracts]
) -> pl.DataFrame:
    """The stored rows that the whole log has no line for, though it has their request."""
    doubled = [rows.clear()]
    for log, own, held in _wholes(rows, copies):
        extracts = [each for extracts in found if extracts.whole == log for each in extracts.pair]
        held = held.filter(pl.col("source").is_in(extracts))
        doubled.append(_surplus(held.filter(pl.col("source").n_unique().over("request") > 1), own))
    return pl.concat(doubled).unique(["file", "row"])


def _wholes(
    rows: pl.DataFrame, copies: Mapping[int, Collection[int]]
) -> Iterator[tuple[int, pl.DataFrame, pl.DataFrame]]:
    """Each new log, its rows, and the stored rows of the logs that lie within it."""
    stored = rows.remove("is_staged")
    for (log,), own in rows.filter("is_staged").partition_by("source", as_dict=True).items():
        meanwhile = pl.col("second").is_between(own["second"].min(), own["second"].max())
        held = stored.filter(pl.col("source").is_in(kin(copies, log)), meanwhile)
        is_in_it = pl.col("request").is_in(own["request"].implode())
        yield log, own, held.filter(is_in_it.mean().over("source") >= CONTAINED, is_in_it)


def _surplus(held: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """The earlier log keeps its rows."""
    known = held.sort("source").join(
        own["request"].value_counts(), "request", maintain_order="left"
    )
    return known.filter(pl.int_range(pl.len()).over("request") >= pl.col("count")).drop("count")


def _while_both_ran(own: pl.DataFrame, rows: pl.DataFrame, pair: Pair) -> pl.DataFrame:
    """The rows of `own` from that time which no stored log has."""
    stored = rows.remove("is_staged")
    seconds = [stored.filter(source=log)["second"].to_numpy() for log in pair]
    first, last = max(each.min() for each in seconds), min(each.max() for each in seconds)
    return own.filter(pl.col("second").is_between(first, last, "none")).join(
        stored, "request", "anti"
    )
