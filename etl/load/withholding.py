"""Recognises the rows that must not be stored: those of erased people, and of expired days."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from etl.derive.keys import address_key, signed_hash
from etl.derive.masking import masked_key, masked_text
from etl.formats.shapes import IPV4
from etl.storage.manifest import Manifest
from etl.storage.state import Secrets

_WORD = rf"{IPV4}\b|[\w.:@=+-]+"


def user_key(user: str) -> int:
    return signed_hash(user, b"user")


def visitor_keys(visitor_id: str) -> list[int]:
    """The id is a cookie, or else it spells the key."""
    spells_one = visitor_id.isascii() and visitor_id.isdigit() and int(visitor_id[:21]) < 1 << 64
    spelt = [int.from_bytes(int(visitor_id).to_bytes(8), signed=True)] if spells_one else []
    return [signed_hash(visitor_id, b"visitor"), *spelt]


@dataclass(frozen=True)
class Withholding:
    erased: Mapping[int, int] = field(default_factory=dict)
    """For each key, the second of its erasure. Later requests may be someone else's."""
    expired: frozenset[date] = frozenset()
    masks: bool = False

    @classmethod
    def of(cls, manifest: Manifest, secrets: Secrets) -> "Withholding":
        erased = dict(secrets.erased)
        if secrets.mask:
            erased |= {masked_key(key, secrets.mask): when for key, when in erased.items()}
        return cls(erased, frozenset(manifest.expired_days), bool(secrets.mask))

    def covers(self, events: pl.DataFrame) -> pl.Series:
        found = self.is_erased(events)
        return found | events["day"].is_in(list(self.expired)) if self.expired else found

    def is_erased(self, events: pl.DataFrame) -> pl.Series:
        if not self.erased:
            return pl.repeat(False, events.height, eager=True)
        whens = [
            events[name].replace_strict(self.erased, default=None, return_dtype=pl.Int64)
            for name in ("ip_key", "visitor_key")
        ]
        whens.append(self._erasure(events["user_id"], lambda user: [user_key(user)]))
        whens.append(
            self._erasure(
                events["forwarded_for"],
                lambda hops: map(address_key, hops.replace(",", " ").split()),
            )
        )
        is_before = pl.col("time").dt.epoch("s") <= pl.max_horizontal(whens)
        return events.select(is_before.fill_null(False)).to_series()

    def mentions(self, rejects: pl.DataFrame) -> pl.Series:
        """Which rejects show an erased address, id or user."""
        if not self.erased:
            return pl.repeat(False, rejects.height, eager=True)
        return self._erasure(
            rejects["excerpt"].str.extract_all(_WORD).list.join(" "),
            lambda words: (
                key
                for word in words.split()
                for key in (address_key(word), user_key(word), signed_hash(word, b"visitor"))
            ),
        ).is_not_null()

    def safe_rejects(self, rejects: pl.DataFrame) -> pl.DataFrame:
        """The line still counts as unreadable."""
        excerpt = masked_text(rejects["excerpt"]) if self.masks else rejects["excerpt"]
        erased = pl.when(self.mentions(rejects)).then(pl.lit("ERASED"))
        return rejects.with_columns(excerpt=erased.otherwise(excerpt))

    def _erasure(self, texts: pl.Series, keys_of: Callable[[str], Iterable[int]]) -> pl.Series:
        found = {
            text: max(whens)
            for text in texts.drop_nulls().unique()
            if (whens := [self.erased[key] for key in keys_of(text) if key in self.erased])
        }
        if not found:
            return pl.repeat(None, len(texts), dtype=pl.Int64, eager=True)
        return texts.replace_strict(found, default=None, return_dtype=pl.Int64)
