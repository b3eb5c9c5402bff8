"""Shortens addresses to their network, and ties the keys made from them to a secret."""

import hashlib
import ipaddress

import polars as pl

from etl.addresses import normalise
from etl.derive.networks import NETWORK
from etl.derive.places import Place
from etl.distinct import Memo, in_python

SETTLED = ("ip", "ip_key", "visitor_id", "visitor_key", *Place._fields, *NETWORK)
"""What came from the whole address, and so cannot be derived again from a masked row."""

# Looser than the shapes that formats go by, since a reject may be cut anywhere.
_IPV4 = r"\b((?:[0-9]{1,3}\.){3})[0-9]{1,3}\b"
# A logged time, as in 2026:12:00:00, has too few colons to match.
_IPV6 = r"(?i)\b(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|\b[0-9a-f][0-9a-f:]*::[0-9a-f:]+"


def network_of(logged: str) -> str | None:
    """A /24 or a /48. A host name, which often spells the address out, has none."""
    try:
        address = ipaddress.ip_address(normalise(logged))
    except ValueError:
        return None
    hidden = 8 if address.version == 4 else 80
    return str(type(address)(int(address) >> hidden << hidden))


def masked_text(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(_IPV4, "${1}0").str.replace_all(_IPV6, "::")


def masked_key(key: int, secret: str) -> int:
    """An IPv4 address's plain hash is undone by trying all of its network's addresses."""
    digest = hashlib.blake2b(key.to_bytes(8, signed=True), key=secret.encode(), digest_size=8)
    return int.from_bytes(digest.digest(), signed=True)


class Mask:
    def __init__(self, secret: str) -> None:
        self._networks = Memo(in_python(lambda text: [network_of(text)], {"it": pl.String}))
        self._keys = Memo(in_python(lambda key: [masked_key(int(key), secret)], {"it": pl.Int64}))

    def __call__(self, rows: pl.DataFrame) -> pl.DataFrame:
        keys = {n: self._keys(rows[n].cast(pl.String))["it"] for n in ("ip_key", "visitor_key")}
        from_key = keys["visitor_key"].reinterpret(signed=False).cast(pl.String)
        return rows.with_columns(
            **keys,
            **{name: self._networks(rows[name])["it"] for name in ("ip", "peer")},
            forwarded_for=pl.lit(None, pl.String),
            visitor_id=pl.coalesce("logged_visitor", from_key),
        )
