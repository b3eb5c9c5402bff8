"""Finds an address's network, in the packaged tables or in any ASN mmdb file."""

import socket
import tomllib
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl

from etl.derive.mmdb import identity_of, open_mmdb
from etl.distinct import Memo, in_python
from etl.formats.shapes import PRIVATE_IP

NETWORK = ("asn", "network", "network_type")
_DATA = files("etl.derive") / "data"


class Networks:
    def __init__(self, path: Path | None) -> None:
        self._reader = path and open_mmdb(
            path, "network", "an ASN", lambda record: _network_in(record)[0]
        )
        self._packaged = Memo(lambda asns: _classify(self._names(asns)))

    @cached_property
    def identity(self) -> str:
        if self._reader:
            return identity_of(self._reader)
        return (_DATA / "networks.txt").read_text("utf-8").split("version ")[1].partition(",")[0]

    def __call__(self, ips: pl.Series) -> pl.DataFrame:
        """The columns in `NETWORK`. A host name has none."""
        is_private = pl.lit(ips.str.contains(f"^{PRIVATE_IP}$"))
        kind = pl.when(is_private).then(pl.lit("private")).otherwise("network_type")
        return self._find(ips).with_columns(network_type=kind)

    def _find(self, ips: pl.Series) -> pl.DataFrame:
        if self._reader:
            return _classify(in_python(self._look_up, {"asn": pl.Int64, "name": pl.String})(ips))
        if ips.is_empty():
            return self._packaged(ips)
        ranges = _table("ranges")
        places = ranges["first"].search_sorted(_numbers(ips).fill_null(0), side="right") - 1
        return self._packaged(ranges["asn"].gather(places).cast(pl.String))

    @staticmethod
    def _names(asns: pl.Series) -> pl.DataFrame:
        rows = asns.cast(pl.Int64).to_frame("asn")
        if rows.is_empty():
            return rows.with_columns(name=pl.lit(None, pl.String))
        return _table("names")[_table("names")["asn"].search_sorted(rows["asn"])]

    def _look_up(self, ip: str) -> tuple[int | None, str | None]:
        assert self._reader
        try:
            # The library would read the host name "1234" as an address.
            return _network_in(None if ip.isdigit() else self._reader.get(ip))
        except ValueError:
            return None, None


@cache
def _table(name: str) -> pl.DataFrame:
    return pl.read_parquet((_DATA / f"network-{name}.parquet").read_bytes())


def _numbers(ips: pl.Series) -> pl.Series:
    """An IPv4 address's number, or that of an IPv6 address's first 64 bits."""
    parts = ips.str.splitn(".", 4).struct.unnest().cast(pl.UInt8, strict=False).cast(pl.UInt64)
    numbers = ((parts[:, 0] * 256 + parts[:, 1]) * 256 + parts[:, 2]) * 256 + parts[:, 3]
    is_ipv6 = ips.str.contains("^[23][0-9a-f]{3}:").fill_null(False)
    halves = pl.Series([*map(_first_half, ips.filter(is_ipv6))], dtype=pl.UInt64)
    return numbers.scatter(is_ipv6.arg_true(), halves)


def _first_half(ip: str) -> int | None:
    try:
        return int.from_bytes(socket.inet_pton(socket.AF_INET6, ip)[:8])
    except (OSError, ValueError):
        return None


@cache
def _entries() -> list[tuple[dict[str, Any], pl.Expr]]:
    entries = tomllib.loads((_DATA / "networks.toml").read_text("utf-8"))["networks"]
    asn, name = pl.col("asn"), pl.col("name")
    return [
        (it, asn.is_in(it.get("numbers", [])) | name.str.contains(f"(?i){'|'.join(it['names'])}"))
        for it in entries
    ]


def _classify(rows: pl.DataFrame) -> pl.DataFrame:
    """A carrier's data centres keep the carrier's name, and are hosting all the same."""
    names = [pl.when(fits).then(pl.lit(it["name"])) for it, fits in _entries() if "name" in it]
    types = [pl.when(fits).then(pl.lit(it["type"])) for it, fits in _entries()]
    other = pl.when(pl.col("asn").is_not_null()).then(pl.lit("other"))
    return rows.select(
        "asn", network=pl.coalesce(*names, "name"), network_type=pl.coalesce(*types, other)
    )


def _network_in(record: Any) -> tuple[int | None, str | None]:
    """In the layout of MaxMind and DB-IP, or in IPinfo's."""
    if not isinstance(record, dict):
        return None, None
    number = str(record.get("autonomous_system_number", record.get("asn"))).removeprefix("AS")
    names = (record.get(key) for key in ("autonomous_system_organization", "as_name", "name"))
    return (int(number), next(filter(None, names), None)) if number.isdigit() else (None, None)
