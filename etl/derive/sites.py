"""Which site a request is for, where one log has several."""

from collections.abc import Sequence

import polars as pl

from etl.derive.keys import signed_hash
from etl.derive.referrers import domain_of
from etl.distinct import Memo, in_python


def sites(own_hosts: Sequence[str]) -> Memo:
    """Gives hosts their `site` and `site_key`. Those that the settings list are all one site."""
    own = {domain_of(host) for host in own_hosts}

    def describe(host: str) -> tuple[str, int]:
        site = domain_of(own_hosts[0] if domain_of(host) in own else host)
        return site, signed_hash(site, b"site")

    return Memo(in_python(describe, {"site": pl.String, "site_key": pl.Int64}))
