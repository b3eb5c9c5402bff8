"""Where a visitor came from: the referrer's host and domain, its channel, and any search term."""

import tomllib
from functools import cache, lru_cache
from importlib import resources
from typing import Any, NamedTuple

import polars as pl
from publicsuffixlist import PublicSuffixList

from etl.derive.terms import CHINESE, decode_terms, parameter
from etl.distinct import in_python, per_distinct

# Some clients leave the scheme out.
LABEL = r"[-_0-9A-Za-z[:^ascii:]]+"
HOST = (
    rf"^(?:[A-Za-z][A-Za-z0-9+.-]*://(?:[^/?#@]*@)?(\[[0-9A-Fa-f:.]+\]|{LABEL}(?:\.{LABEL})*\.?)"
    rf"|({LABEL}(?:\.{LABEL})+))(?::[0-9]*)?(?:[/?#]|$)"
)

# A redirect, as in google.com/url?q=https://..., has the target where a search has the term.
LINK_AS_TERM = r"(?i)/url\?(?:.*&)?q=https?(?::|%3A)"


class Site(NamedTuple):
    channel: str
    name: str
    terms: tuple[str, ...]
    charset: str
    subdomains: list[str] | None
    """If there is a list, a host under any other name is one of the company's other services."""


@cache
def _sites() -> dict[str, Site]:
    listed = tomllib.loads(
        resources.files("etl.derive").joinpath("data/sites.toml").read_text("utf-8")
    )
    return {
        host: Site(
            *(channel, name, tuple(site.get("terms", ())), site.get("charset", CHINESE)),
            site.get("subdomains"),
        )
        for channel, sites in listed.items()
        for name, site in sites.items()
        for host in site["hosts"]
    }


@cache
def _suffixes() -> Any:
    return PublicSuffixList()


@lru_cache(maxsize=1 << 14)
def domain_of(host: str) -> str:
    """The part of a host name that its owner registered: example.com.cn for www.example.com.cn."""
    is_address = host.startswith("[") or host.rpartition(".")[2].isdigit()
    return host if is_address else _suffixes().privatesuffix(host) or host


def known_site(host: str) -> Site | None:
    labels = host.split(".")
    suffix_length = domain_of(host).count(".")
    for start in range(max(0, len(labels) - 8), len(labels) - 1):
        any_suffix = ".".join([*labels[start : len(labels) - suffix_length], "*"])
        if site := _sites().get(".".join(labels[start:])):
            return site
        # google.github.io is not Google, though github.io is a suffix of sorts.
        if (site := _sites().get(any_suffix)) and _is_country_or_com(labels[-suffix_length:]):
            is_other = start and site.subdomains is not None and labels[0] not in site.subdomains
            return site._replace(channel="referral") if is_other else site
    return None


def _is_country_or_com(suffix: list[str]) -> bool:
    return len(suffix) == 1 or suffix[0] in ("com", "co")


@lru_cache(maxsize=1 << 14)
def _describe_host(host: str) -> tuple[str, str | None, str | None]:
    site = known_site(host)
    if site is None:
        return domain_of(host), None, None
    return domain_of(host), site.channel, None if site.channel == "referral" else site.name


describe_hosts = in_python(
    _describe_host, dict.fromkeys(("domain", "site_channel", "referrer_name"), pl.String)
)


def describe_referrers(referrers: pl.Series) -> pl.DataFrame:
    spellings = referrers.str.extract_groups(HOST).struct.unnest()
    hosts = spellings.select(pl.coalesce(pl.all()).str.to_lowercase().str.strip_chars_end("."))
    rows = per_distinct(hosts.to_series(), describe_hosts)
    rows = rows.with_columns(referrer_host=hosts.to_series())
    return rows.with_columns(engine_term=_engine_terms(rows.with_columns(url=referrers)))


def _engine_terms(rows: pl.DataFrame) -> pl.Series:
    terms = rows["url"].clear(rows.height)
    searches = rows.with_row_index().filter(
        pl.col("site_channel") == "search",
        pl.col("url").str.contains("=", literal=True),
        ~pl.col("url").str.contains(LINK_AS_TERM),
    )
    for group in searches.partition_by("referrer_name"):
        engine = known_site(group["referrer_host"][0])
        assert engine
        typed = parameter(group["url"], engine.terms)
        terms.scatter(group["index"], decode_terms(typed, group["url"], engine.charset))
    return terms
