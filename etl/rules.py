"""The settings that decide what a stored row means. A warehouse remembers them."""

import ipaddress
import os
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from etl.values import Host, OneOrMore, Pattern, Section, Words, as_list, zone_named

AS_LOGGED = "logged"
PAGE_PARAMETERS = (
    *("p", "page_id", "cat", "tag", "paged", "post_type", "attachment_id"),  # WordPress
    *("mod", "tid", "fid", "aid", "catid"),  # Discuz, DedeCMS and PHPCMS
    *("title", "curid"),  # MediaWiki
    *("id", "page", "option", "view", "route", "product_id", "topic", "board", "topicId"),
)


def _reporting_zone(name: str) -> str:
    return AS_LOGGED if name.lower() == AS_LOGGED else zone_named(name)


def _addresses(text: str) -> str:
    named = text.lower() in ("private", "cloudflare")
    return text.lower() if named else str(ipaddress.ip_network(text.strip(), strict=False))


def _is_any(values: Any) -> bool:
    words = [str(value).lower() for value in as_list(values)]
    if not words:
        raise ValueError('an empty list would admit nothing; name some, or write "any"')
    return "any" in words


def _statuses(values: Any) -> Any:
    """Expand ranges such as "200-299"."""
    if _is_any(values):
        return "any"
    statuses: list[int] = []
    for value in as_list(values):
        found = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{3}))?", str(value))
        named = range(int(found[1]), int(found[2] or found[1]) + 1) if found else ()
        if not named:
            raise ValueError(f"'{value}' is neither a status nor a range such as \"200-299\"")
        statuses += named
    return statuses


def _methods(values: Any) -> Any:
    if _is_any(values):
        return "any"
    for value in as_list(values):
        if not re.fullmatch(r"[A-Za-z_-]+", str(value)):
            raise ValueError(f'\'{value}\' is not a method; write a list such as ["GET", "POST"]')
    return [value.upper() for value in map(str, as_list(values))]


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _page_group(text: str) -> str:
    if not text.startswith(("/", "*")):
        raise ValueError(f"'{text}' is not a path such as \"/item/:id\"")
    return text


Addresses = Annotated[str, AfterValidator(_addresses)]
Anything = Literal["any"]


class PageViewRule(Section):
    methods: Annotated[tuple[str, ...] | Anything, BeforeValidator(_methods)] = ("GET",)
    statuses: Annotated[tuple[int, ...] | Anything, BeforeValidator(_statuses)] = (200, 304)
    bots: bool = False
    assets: bool = False
    calls: bool = False
    behaviour: bool = True
    include: Annotated[tuple[Pattern, ...], OneOrMore] = ()
    exclude: Annotated[tuple[Pattern, ...], OneOrMore] = ()


class Ignore(Section):
    ips: Annotated[tuple[Addresses, ...], OneOrMore] = ()
    agents: Annotated[tuple[Annotated[str, Field(min_length=1)], ...], OneOrMore] = ()
    referrers: Annotated[tuple[Host, ...], OneOrMore] = ()
    hosts: Annotated[tuple[Host, ...], OneOrMore] = ()


class OwnReport(Section):
    """A query whose answer is stored for every day. The aggregate stage checks its names."""

    by: Words = ()
    measures: Annotated[Words, Field(min_length=1)] = ("pv", "uv", "ips")
    where: dict[str, Any] | Words = ()


class Rules(Section):
    timezone: Annotated[str, AfterValidator(_reporting_zone)] = AS_LOGGED
    hosts: Annotated[tuple[Host, ...], OneOrMore] = ()
    trusted_proxies: Annotated[tuple[Addresses, ...], OneOrMore] = ("private", "cloudflare")
    geo: Annotated[str, AfterValidator(_absolute)] | None = None
    asn: Annotated[str, AfterValidator(_absolute)] | None = None
    page_parameters: Words = PAGE_PARAMETERS
    page_id_parameter: str = "topicId"
    search_parameters: Words = ("q", "s", "query", "search", "keyword", "keywords", "kw", "wd")
    secret_parameters: Words = ()
    page_views: PageViewRule = PageViewRule()
    ignore: Ignore = Ignore()
    goals: dict[str, Pattern] = {}
    page_groups: dict[str, Annotated[str, AfterValidator(_page_group)]] = {}

    @property
    def databases(self) -> dict[str, str]:
        """The user's own mmdb files, by setting."""
        return {name: path for name, path in (("geo", self.geo), ("asn", self.asn)) if path}
