"""Finds where an address is, in the packaged database or in any City or Country mmdb file."""

import socket
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import maxminddb

from etl.derive.mmdb import identity_of, open_mmdb
from etl.derive.places import Place, respell
from etl.errors import UsageError

PACKAGED = "dbip-city-compact.mmdb"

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
        self._blocks: dict[int, dict[int, Place]] = {16: {}, 20: {}}
        metadata = self._reader.metadata()
        self.identity = identity_of(self._reader)
        # The flat files do not name their source anywhere but in the file name.
        self.is_dbip = "dbip" in f"{metadata.database_type} {file.name}".lower().replace("-", "")

    def locate(self, ip: str) -> Place:
        """Where the address is. Host names and addresses the database lacks are nowhere."""
        if ":" in ip:
            return self._look_up(ip.removeprefix("::ffff:") if "." in ip else ip)[0]
        try:
            # The database's library would read the host name "1234" as the address 0.0.4.210.
            number = int.from_bytes(socket.inet_pton(socket.AF_INET, ip))
        except (OSError, ValueError):
            return _NOWHERE
        # Most networks are far larger than these blocks, so most addresses need no look-up.
        if place := self._blocks[16].get(number >> 16) or self._blocks[20].get(number >> 12):
            return place
        place, prefix_length = self._look_up(ip)
        if length := next((length for length in self._blocks if prefix_length <= length), None):
            self._blocks[length][number >> 32 - length] = place
        return place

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
