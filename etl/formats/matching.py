"""Chooses among the known formats that fit a sample."""

from itertools import compress
from typing import NamedTuple

import polars as pl

from etl.formats import delimited
from etl.formats.catalog import Catalog
from etl.formats.fitting import Fit, fit
from etl.formats.reader import Reader
from etl.formats.sample import Sample


class Match(NamedTuple):
    name: str
    fit: Fit
    doubt: str | None
    rivals: list[str]
    """Formats that fit as well, and read the lines differently."""


def worth_trying(name: str, texts: pl.Series, catalog: Catalog) -> pl.Series:
    """For each sample's text."""
    marker = None if catalog.is_users(name) else catalog.formats[name].marker
    return texts.str.contains(f"(?m){marker or ''}")


def matches(samples: dict[int, Sample], catalog: Catalog) -> dict[int, Match]:
    """The best known format for each sample that any fits."""
    fits: dict[int, dict[str, Fit]] = {}
    texts = pl.Series([sample.text for sample in samples.values()], dtype=pl.String)
    for name in catalog.candidates if samples else ():
        likely = dict(compress(samples.items(), worth_trying(name, texts, catalog)))
        for n, found in _fit(name, likely, catalog).items():
            fits.setdefault(n, {})[name] = found
    return {n: _match(found, catalog) for n, found in fits.items()}


def _fit(name: str, samples: dict[int, Sample], catalog: Catalog) -> dict[int, Fit]:
    is_own = name in catalog.own
    has_titles = bool(delimited.titles(catalog.formats[name]))
    groups: dict[Reader, dict[int, list[str]]] = {}
    for n, sample in samples.items():
        # What looks like chatter may be a row of a user's own format.
        lines = sample.lines if is_own else sample.without_chatter
        if reader := catalog.reader(name, lines if has_titles else (), alone=True):
            groups.setdefault(sample.dated(reader) if is_own else reader, {})[n] = lines
    return {n: found for reader, group in groups.items() for n, found in fit(reader, group).items()}


def _match(fits: dict[str, Fit], catalog: Catalog) -> Match:
    """Of the formats that fit most lines, the user's come first, then the more particular."""
    most = max(found.lines for found in fits.values())
    good = [name for name, found in fits.items() if found.lines * 2 >= most]
    doubts = {name: None if catalog.is_users(name) else fits[name].doubt for name in good}
    good = [name for name in good if not doubts[name]] or good
    refined = {general for name in good for general in catalog.formats[name].refines}
    # A file that names its own columns is in no other format.
    good = [name for name in good if name in catalog.own or catalog.formats[name].w3c] or good
    good = [n for n in good if n in catalog.own] or [n for n in good if n not in refined]
    # A format that names every field says more than one that takes whatever follows.
    good = [name for name in good if not catalog.formats[name].open_ended] or good
    most = max(fits[name].lines for name in good)
    name, *others = [name for name in good if fits[name].lines == most]
    rivals = [other for other in others if _disagree(name, other, fits, catalog)]
    return Match(name, fits[name], doubts[name], [] if doubts[name] else rivals)


def _disagree(one: str, other: str, fits: dict[str, Fit], catalog: Catalog) -> bool:
    """Members of a family that each take other lines do not: a reader has them all."""
    family = catalog.formats[one].family
    are_kin = family is not None and family == catalog.formats[other].family
    if are_kin and fits[one].which != fits[other].which:
        return False
    return fits[one].meaning != fits[other].meaning
