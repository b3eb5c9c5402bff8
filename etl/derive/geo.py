"""Finds where an address is, in the packaged database or in any City or Country mmdb file."""

import re
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import maxminddb
import polars as pl

from etl.derive.mmdb import identity_of, open_mmdb
from etl.derive.places import Place, respell
from etl.distinct import Memo, in_python, only_where
from etl.errors import UsageError

PACKAGED = "dbip-city-compact.mmdb"
PLACE = dict.fromkeys(Place._fields, pl.String)
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
DOTTED_QUAD = rf"^(?:{_OCTET}\.){{3}}{_OCTET}$"
BLOCK_PREFIX = 20
BLOCK_WIDTH = 2 ** (24 - BLOCK_PREFIX)
"""In values of an address's third number."""

_NOWHERE = Place()


class Geo:
    """An open geo database. Opening maps the file into memory and costs about a millisecond."""

    def __init__(self, path: Path | None) -> None:
        with as_file(path or files("etl.derive") / "data" / PACKAGED) as file:
            self._path = file
            # geoip2's own reader: its model classes cost more than the look-up itself, and refuse
            # the flat layout.
            self._reader = open_mmdb(
                file, "geo", "a City or Country", lambda record: place_of(record).country
            )
        self._blocks = Memo(in_python(self._block, {"is_one_place": pl.Boolean, **PLACE}))
        metadata = self._reader.metadata()
        self.identity = identity_of(self._reader)
        # The flat files do not name their source anywhere but in the file name.
        self.is_dbip = "dbip" in f"{metadata.database_type} {file.name}".lower().replace("-", "")

    def __call__(self, ips: pl.Series) -> pl.DataFrame:
        """The columns in `PLACE`. Most networks are larger than a block, and need one look-up."""
        *first, third, _ = ips.str.splitn(".", 4).struct.unnest()
        start = third.cast(pl.UInt8, strict=False) // BLOCK_WIDTH * BLOCK_WIDTH
        block = pl.when(ips.str.contains(DOTTED_QUAD)).then(pl.format("{}.{}.{}.0", *first, start))
        known = self._blocks(pl.select(block).to_series())
        is_alone = ~known["is_one_place"].fill_null(False)
        alone = only_where(is_alone, ips, in_python(self.locate, PLACE))
        return alone.select(pl.when(is_alone).then(name).otherwise(known[name]) for name in PLACE)

    def _block(self, first: str) -> tuple[object, ...]:
        place, prefix_length = self._look_up(first)
        return prefix_length <= BLOCK_PREFIX, *place

    def locate(self, ip: str) -> Place:
        """Where the address is. Host names and addresses the database lacks are nowhere."""
        if ":" in ip:
            return self._look_up(ip.removeprefix("::ffff:") if "." in ip else ip)[0]
        # The database's library would read the host name "1234" as the address 0.0.4.210.
        return self._look_up(ip)[0] if re.fullmatch(DOTTED_QUAD, ip) else _NOWHERE

    def _look_up(self, ip: str) -> tuple[Place, int]:
        """The place, and the length of its network's prefix."""
        try:
            record, prefix_length = self._reader.get_with_prefix_len(ip)
        except (ValueError, TypeError):  # Not an address, or IPv6 in an IPv4 database.
            return _NOWHERE, 128
        except maxminddb.InvalidDatabaseError as error:
            raise UsageError(f"The geo database {self._path} is damaged: {error}") from error
        return place_of(record), prefix_length


def place_of(record: Any) -> Place:
    """The place in a record of MaxMind's nested layout or of ip-location-db's flat one."""
    if not isinstance(record, dict):
        return _NOWHERE
    if "country_code" in record:
        return respell(record["country_code"], record.get("state1"), record.get("city"))
    country = record.get("country")
    if not isinstance(country, dict):
        return _NOWHERE
    provinces, city = record.get("subdivisions"), record.get("city")
    return respell(
        country.get("iso_code"),
        provinces[0].get("names", {}).get("en") if provinces else None,
        city.get("names", {}).get("en") if city else None,
    )
