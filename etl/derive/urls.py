"""What a URL says about a request: its path, its tags, and what sort of thing it asks for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import polars as pl

from etl.derive.resources import resource_of_url
from etl.derive.terms import among, decode_terms, parameter
from etl.distinct import Work, only_where, rewrite
from etl.formats.escapes import percent_decode
from etl.formats.layout import literal
from etl.rules import Rules

ORIGIN = r"^[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*/?"
# Google's names come first, then Matomo's and Baidu Tongji's.
CAMPAIGN_TAGS = {
    "utm_source": ("utm_source", "mtm_source", "pk_source", "hmsr"),
    "utm_medium": ("utm_medium", "mtm_medium", "pk_medium", "hmpl", "hmmd"),
    "utm_campaign": (
        *("utm_campaign", "mtm_campaign", "matomo_campaign", "pk_campaign", "piwik_campaign"),
        "hmcu",
    ),
}
UTM_TAGS = tuple(CAMPAIGN_TAGS)
# What advertising networks add to a link. Facebook adds its `fbclid` to unpaid links too.
CLICK_IDS = {
    "Google": ("gclid", "gbraid", "wbraid", "dclid"),
    "Bing": ("msclkid",),
    "Baidu": ("bd_vid",),
    "360": ("qhclickid",),
    "Tencent": ("gdt_vid", "qz_gdt"),
    "Yandex": ("yclid",),
    "TikTok": ("ttclid",),
    "X": ("twclid",),
    "LinkedIn": ("li_fat_id",),
}


def group_pattern(shape: str) -> str:
    """`:name` stands for one segment or part of one, and `*` for anything."""
    wildcards = {":": "[^/]+", "*": ".*"}
    pieces = re.findall(r":[A-Za-z_]\w*|\*|.", shape.rstrip("/"), re.ASCII)
    parts = (wildcards[p[0]] if p == "*" or len(p) > 1 else literal(p) for p in pieces)
    return f"^{''.join(parts)}/?$"


def describe_urls(urls: pl.Series, rules: Rules) -> pl.DataFrame:
    targets = urls.str.replace(ORIGIN, "/")
    raw_paths = targets.str.replace(r"(?s)[?#].*", "")
    paths = rewrite(raw_paths, raw_paths.str.contains("%", literal=True), percent_decode)
    path = pl.col("path")

    def matches(pattern: str) -> pl.Expr:
        return pl.col("url").str.contains(pattern) | pl.col("target").str.contains(pattern)

    groups = [
        pl.when(path.str.contains(group_pattern(shape))).then(pl.lit(name))
        for name, shape in rules.page_groups.items()
    ]
    goals = [
        pl.when(matches(pattern) | path.str.contains(pattern)).then(pl.lit(name))
        for name, pattern in sorted(rules.goals.items())
    ]
    reached = pl.concat_list(goals or pl.lit(None, pl.String)).list.drop_nulls()
    rows = pl.DataFrame({"url": urls, "target": targets, "path": paths})
    return rows.with_columns(_describe_queries(urls, rules)).select(
        *("path", "page_id", "site_search", "advertiser", *UTM_TAGS),
        page=pl.concat_str(path, "page_query", separator="?", ignore_nulls=True),
        page_group=pl.coalesce(groups or pl.lit(None, pl.String)),
        goals=pl.when(reached.list.len() > 0).then(reached),
        resource=resource_of_url(pl.col("url"), path),
    )


def _describe_queries(urls: pl.Series, rules: Rules) -> Iterator[pl.Series]:
    """Most URLs have none of the parameters, and then need no search for each."""
    readers: list[tuple[Iterable[str], Work]] = [
        ([rules.page_id_parameter], lambda some: _page_ids(some, rules.page_id_parameter)),
        (rules.search_parameters, lambda some: _searches(some, rules.search_parameters)),
        (rules.page_parameters, lambda some: _page_queries(some, rules.page_parameters)),
        (chain(*CAMPAIGN_TAGS.values(), *CLICK_IDS.values()), _tags),
    ]
    for names, read in readers:
        has_one = urls.str.contains(f"[?&#](?i:{'|'.join(map(literal, names))})=")
        yield from only_where(has_one, urls, read)


def _page_ids(urls: pl.Series, name: str) -> pl.DataFrame:
    return parameter(urls, [name], value="[0-9]+").to_frame("page_id")


def _searches(urls: pl.Series, names: Sequence[str]) -> pl.DataFrame:
    # Some frameworks route with ?s=/path, which nobody typed.
    return decode_terms(parameter(urls, names, "[^&#/][^&#]*"), urls).to_frame("site_search")


def _page_queries(urls: pl.Series, names: Sequence[str]) -> pl.DataFrame:
    values = {name: parameter(urls, [name]) for name in among(urls, sorted({*names}))}
    pairs = [f"{name}=" + value for name, value in values.items()]
    joined = pl.concat_str(urls.clear(len(urls)), *pairs, separator="&", ignore_nulls=True)
    query = pl.select(page_query=joined.replace("", None)).to_series()
    return rewrite(query, query.str.contains("%", literal=True), percent_decode).to_frame()


def _tags(urls: pl.Series) -> pl.DataFrame:
    advertisers = [
        pl.when(parameter(urls, ids).is_not_null()).then(pl.lit(name))
        for name, ids in CLICK_IDS.items()
    ]
    tags = [decode_terms(parameter(urls, it), urls).alias(tag) for tag, it in CAMPAIGN_TAGS.items()]
    return pl.select(*tags, advertiser=pl.coalesce(advertisers))
