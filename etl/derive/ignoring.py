"""Recognises the traffic that the settings' `[ignore]` table names."""

import ipaddress
from collections.abc import Sequence

import polars as pl

from etl.addresses import Ranges
from etl.derive.keys import address_key
from etl.derive.masking import masked_key, network_of
from etl.distinct import Memo, in_python
from etl.formats.layout import literal
from etl.rules import Ignore

MOST_LISTED_ADDRESSES = 256


def is_under(host: pl.Expr, domains: Sequence[str]) -> pl.Expr:
    """The host is one of the domains, or under one."""
    names = "|".join(literal(domain.removeprefix("www.")) for domain in domains)
    return host.str.contains(rf"(?:^|\.)(?:{names})$") if domains else pl.lit(False)


class Ignoring:
    def __init__(self, ignore: Ignore, mask_secret: str) -> None:
        self._ignore = ignore
        ranges = Ranges(ignore.ips)
        self._addresses = Memo(in_python(lambda ip: [ip in ranges], {"it": pl.Boolean}))
        # A masked row no longer has its address, but a few addresses can be known by their keys.
        networks = [ipaddress.ip_network(each) for each in ignore.ips if "/" in each]
        self._masked_keys = [
            masked_key(address_key(str(address)), mask_secret)
            for network in networks
            if mask_secret and network.num_addresses <= MOST_LISTED_ADDRESSES
            for address in network
        ]
        wide = [network for network in networks if network.num_addresses >= MOST_LISTED_ADDRESSES]
        masked = Ranges([*map(str, wide), *(str(network_of(str(each[0]))) for each in wide)])
        self._masked = Memo(in_python(lambda ip: [ip in masked], {"it": pl.Boolean}))

    def __call__(self, rows: pl.DataFrame, is_masked: bool) -> pl.Expr:
        ignore = self._ignore
        signs = [is_under(pl.col("host"), ignore.hosts)]
        signs.append(is_under(pl.col("referrer_host"), ignore.referrers))
        if ignore.agents:
            agent = pl.col("user_agent")
            signs.append(agent.str.contains_any(list(ignore.agents), ascii_case_insensitive=True))
        if ignore.ips:
            signs.append(pl.lit((self._masked if is_masked else self._addresses)(rows["ip"])["it"]))
        if ignore.ips and is_masked:
            signs.append(pl.col("ip_key").is_in(self._masked_keys))
        return pl.any_horizontal(signs).fill_null(False)
