"""Who a request is from, and the integers that both engines count and order requests by.

Stored rows hold these, so they must come out the same in every release and on every machine.
"""

import hashlib
import zlib
from collections.abc import Iterable
from functools import cache

import numpy as np
import polars as pl

from etl.addresses import normalise
from etl.distinct import Memo

# The logged facts, besides the URL, referrer, address and agent, that show in a page view.
OTHER_CONTENT = (
    "host",
    "not_logged",
    "logged_keyword",
    "logged_country",
    "logged_province",
    "logged_city",
)


@cache
def _hasher(role: bytes) -> hashlib.blake2b:
    return hashlib.blake2b(digest_size=8, person=role)


def _digests(texts: Iterable[bytes], role: bytes) -> bytes:
    copy, digests = _hasher(role).copy, []  # Three times quicker than making each.
    for text in texts:
        (hasher := copy()).update(text)
        digests.append(hasher.digest())
    return b"".join(digests)


def stable_hash(text: str, role: bytes) -> int:
    return int.from_bytes(_digests([text.encode()], role))


def stable_hashes(texts: pl.Series, role: bytes) -> pl.Series:
    return pl.Series(
        "hash", np.frombuffer(_digests(texts.cast(pl.Binary).to_list(), role), ">u8").astype("=u8")
    )


def signed_hash(text: str, role: bytes) -> int:
    """As the tables store it."""
    return int.from_bytes(stable_hash(text, role).to_bytes(8), signed=True)


def address_key(address: str) -> int:
    return signed_hash(normalise(address), b"address")


def checksums(texts: pl.Series) -> pl.Series:
    return pl.Series(list(map(zlib.crc32, texts.cast(pl.Binary).to_list())), dtype=pl.UInt32)


def _hashes(role: bytes) -> Memo:
    return Memo(lambda texts: stable_hashes(texts, role).to_frame())


class Keys:
    def __init__(self) -> None:
        self._visitors, self._sessions = _hashes(b"visitor"), _hashes(b"session")
        self._others = Memo(lambda texts: checksums(texts).to_frame())

    def identify(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `visitor_id` and people's keys, to rows that have `ip_hash` and `agent_hash`."""
        # With no address to hash, all visitors would be one.
        session_alone = pl.when(pl.col("ip").is_null()).then("session_id")
        logged_visitor = rows.select(pl.coalesce("visitor_cookie", session_alone)).to_series()
        ip, agent = pl.col("ip_hash").fill_null(0), pl.col("agent_hash").fill_null(0)
        visitor = pl.coalesce(self._visitors(logged_visitor).to_series(), ip ^ agent)
        return rows.with_columns(
            logged_visitor=logged_visitor,
            visitor_id=pl.coalesce(logged_visitor, (ip ^ agent).cast(pl.String)),
            visitor_key=visitor.reinterpret(signed=True),
            ip_key=pl.col("ip_hash").reinterpret(signed=True),
            agent_key=pl.col("agent_hash").reinterpret(signed=True),
            session_id_key=self._sessions(rows["session_id"]).to_series().reinterpret(signed=True),
        )

    def with_content_key(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For rows that have the other keys, and each long field's checksum."""
        ip, visitor = (pl.col(n).reinterpret(signed=False) for n in ("ip_key", "visitor_key"))
        parts = [ip, pl.col("agent_hash"), visitor, pl.col("url_checksum")]
        parts += [pl.col("referrer_checksum")]
        parts += [pl.lit(self._others(rows[name]).to_series()) for name in OTHER_CONTENT]
        # Each part has its own weight, so that to swap two of them changes the sum.
        content = pl.sum_horizontal(p.cast(pl.UInt64) * (2 * n + 1) for n, p in enumerate(parts))
        return rows.with_columns(
            content_key=pl.when(pl.col("kind") == "page_view").then(content & 0x7FFFFFFF)
        )
