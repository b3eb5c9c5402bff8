"""What each address under /api answers. docs/serve.md describes them."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import polars as pl

from aggregates.model.measures import MEASURES
from aggregates.model.query import Query
from aggregates.model.steps import literal
from footfall.ordering import in_order
from footfall.questions import journeys
from footfall.questions.changes import changes
from footfall.questions.funnels import GOAL, funnel, read_steps
from footfall.questions.listing import searched, sorted_by
from footfall.questions.question import Question, known_goal
from footfall.serve.parameters import QUESTION, SELECTION, Parameters
from footfall.serve.readers import CachingReader, is_aggregated

RECENT = timedelta(minutes=30)
DAYS_TO_FIND_SITES_IN = 31
LONGEST_SHIFT = 36_600


class Endpoint(NamedTuple):
    accepted: Collection[str]
    answer: Callable[[CachingReader, Parameters], str]
    """As JSON."""


def _page_of(rows: pl.DataFrame, question: Question, given: Parameters) -> pl.DataFrame:
    offset, limit = given.number("offset") or 0, given.number("limit")
    if sort := given.text("sort"):
        rows = sorted_by(rows, question.keys, sort, None if limit is None else offset + limit)
    else:
        rows = in_order(rows, question.measures[0])
    return rows.slice(offset, limit)


def _query(reader: CachingReader, given: Parameters) -> str:
    question = given.question(reader.manifest)
    rows = searched(question.answer(reader), question.keys, given.all("search"))
    return _page_of(rows, question, given).write_json()


def _table(reader: CachingReader, given: Parameters) -> str:
    """A query's rows, with what the page needs to know of those that it does not show."""
    question = given.question(reader.manifest)
    if shift := given.number("shift", most=LONGEST_SHIFT):
        question = question.moved(shift)
    rows = question.answer(reader)
    sums = [name for name in question.measures if name in MEASURES and MEASURES[name].adds_up]
    if sums and question.keys not in ([], ["goal"]):
        rows = rows.filter(pl.any_horizontal(pl.col(*question.measures) > 0))
    totals = json.dumps({name: rows[name].sum() for name in sums if rows[name].count()})
    rows = searched(rows, question.keys, given.all("search"))
    shown = _page_of(rows, question, given).write_json()
    return f'{{"count": {rows.height}, "totals": {totals}, "rows": {shown}}}'


def _changes(reader: CachingReader, given: Parameters) -> str:
    given.require("from", "to")
    shift = given.number("shift", 1, LONGEST_SHIFT) or 7
    return json.dumps(changes(reader, given.question(reader.manifest), shift), default=str)


def _funnel(reader: CachingReader, given: Parameters) -> str:
    texts = given.all("step")
    steps = read_steps(texts)
    for goal in (each.values[0] for each in steps if each.dimension is GOAL):
        known_goal(str(goal), reader.manifest)
    counts = funnel(reader, given.selection(reader.manifest), steps)
    return json.dumps(
        [{"step": s, "sessions": n} for s, n in zip([None, *texts], counts, strict=True)]
    )


def _paths(reader: CachingReader, given: Parameters) -> str:
    given.require("page")
    rows = journeys.paths(reader, given.selection(reader.manifest), str(given.text("page")))
    ranked = rows.sort("side", "pv", "page", descending=[True, True, False])
    ranked = ranked.with_columns(total=pl.sum("pv").over("side"))
    if (limit := given.number("limit")) is not None:
        place = pl.col("page").is_not_null().cum_sum().over("side")
        ranked = ranked.filter(pl.col("page").is_null() | (place <= limit))
    return ranked.write_json()


def _retention(reader: CachingReader, given: Parameters) -> str:
    return journeys.cohorts(reader, given.selection(reader.manifest)).write_json()


def _visits(reader: CachingReader, given: Parameters) -> str:
    limit = given.number("limit", most=10_000)
    return journeys.visits(
        reader, given.selection(reader.manifest), 50 if limit is None else limit
    ).write_json()


def _visit(reader: CachingReader, given: Parameters) -> str:
    given.require("from", "to", "session_key")
    key = given.number("session_key", -(2**63), 2**63 - 1) or 0
    return journeys.visit_steps(reader, given.selection(reader.manifest), key).write_json()


def _now(reader: CachingReader, given: Parameters) -> str:
    """The start is a whole minute, so that everyone who asks in one minute shares an answer."""
    now = datetime.now(UTC).replace(second=0, microsecond=0, tzinfo=None)
    selection = replace(
        given.selection(reader.manifest),
        first=now.date() - timedelta(1),
        last=now.date() + timedelta(1),
    )
    only = f"time BETWEEN {literal(now - RECENT)} AND {literal(now + RECENT)}"
    query = Query([MEASURES["uv"], MEASURES["pv"]], [], selection.filters, only).checked()
    return json.dumps(Question([query], selection).answer(reader).row(0, named=True))


def site_endpoint(funnels: Mapping[str, Sequence[str]], is_following: bool) -> Endpoint:
    def answer(reader: CachingReader, given: Parameters) -> str:
        own = {"funnels": funnels, "isFollowing": is_following, "sites": _sites(reader)}
        return json.dumps(reader.facts | own | {"isBehind": not is_aggregated(reader.warehouse)})

    return Endpoint((), answer)


def _sites(reader: CachingReader) -> list[Any]:
    days = sorted(reader.manifest.whole_days)[-DAYS_TO_FIND_SITES_IN:]
    if "host" not in reader.manifest.filled_columns or not days:
        return []
    rows = reader.fetch(Query.of(["sessions"], ["site"]).sql(reader.scope(days)))
    return in_order(rows.drop_nulls(), "sessions")["site"].head(200).to_list()


PAGING = ("search", "sort", "limit", "offset")
ENDPOINTS = {
    "query": Endpoint((*QUESTION, *PAGING), _query),
    "table": Endpoint((*QUESTION, *PAGING, "shift"), _table),
    "changes": Endpoint((*QUESTION, "shift"), _changes),
    "funnel": Endpoint((*SELECTION, "step"), _funnel),
    "paths": Endpoint((*SELECTION, "page", "limit"), _paths),
    "retention": Endpoint(SELECTION, _retention),
    "visits": Endpoint((*SELECTION, "limit"), _visits),
    "visit": Endpoint(("from", "to", "session_key"), _visit),
    "now": Endpoint(("where",), _now),
}
