"""The kinds of value that settings take, read as people type them."""

import math
import re
import zoneinfo
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

import polars as pl
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from etl.errors import UsageError
from etl.tables import Column

Named = TypeVar("Named")

NOT_ZONES = {"localtime", "Factory"}


def suggest(word: str, known: list[str]) -> str:
    nearest = get_close_matches(word.lower(), known, n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def known(name: str, among: Mapping[str, Named], what: str) -> Named:
    """Look a name up as people type it."""
    plain = name.strip().lower().replace("-", "_")
    if plain in among:
        return among[plain]
    hint = suggest(name, list(among)) or "."
    raise UsageError(f"There is no {what} '{name}'{hint} The {what}s are {', '.join(among)}.")


def read_day(value: object, name: str, today: date | None = None) -> date:
    """Given `today`, it also takes that word and `yesterday`."""
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    text = str(value).strip().lower()
    if today and text in ("today", "yesterday"):
        return today - timedelta(text == "yesterday")
    parts = re.fullmatch(r"([0-9]{4})[-/.]?([0-9]{1,2})[-/.]?([0-9]{1,2})", text)
    with suppress(ValueError):
        if parts and len(text) >= 8:
            return date(*map(int, parts.groups()))
    raise UsageError(f"{name} takes a date such as 2026-03-10, and '{value}' is not one.")


def read_value(value: object, column: Column) -> object:
    """A value to compare a column with. Nothing stands for unknown."""
    if value is None or value == "":
        return None
    if column.type == "date":
        return read_day(value, column.name)
    if column.type == "string":
        return str(value).encode(errors="replace").decode()
    with suppress(ValueError):
        if column.type == "timestamp":
            instant = datetime.fromisoformat(str(value))
            return instant.replace(tzinfo=instant.tzinfo or UTC).astimezone(UTC)
        if column.type in ("int", "bigint") and abs(whole := int(str(value))) < 1 << 63:
            return whole
        if column.type == "double" and math.isfinite(number := float(str(value))):
            return number
    raise UsageError(f"{column.name} is of type {column.type}, and cannot be '{value}'.")


class Section(BaseModel):
    """A table of the settings file."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, values: Any) -> Any:
        known = list(cls.model_fields)
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                hint = suggest(key, known) or f"; the keys here are {', '.join(known)}"
                raise ValueError(f"unknown key '{key}'{hint}")
        return values


def _pattern(text: str) -> str:
    try:
        pl.Series([""]).str.contains(text)
    except pl.exceptions.PolarsError as error:
        cause = re.findall(r"^error: (.*)", str(error), re.MULTILINE) or [str(error)]
        raise ValueError(f"'{text}' is not a regular expression: {cause[0]}") from None
    return text


def zone_named(name: str) -> str:
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones() - NOT_ZONES}
    if name.lower() not in zones:
        cities = [zone for key, zone in zones.items() if key.endswith(f"/{name.lower()}")]
        nearest = cities or get_close_matches(name, list(zones.values()), n=1) or ["Asia/Shanghai"]
        raise ValueError(f"unknown time zone '{name}'; use a name such as '{nearest[0]}'")
    return zones[name.lower()]


def _host(text: str) -> str:
    found = re.fullmatch(r"(?:\w+://)?(?:\*?\.)?([^/:\s]+)(?::[0-9]+)?/?", text.strip().lower())
    if not found:
        raise ValueError(f"'{text}' is not a host name")
    return found[1]


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple | set) else [value]


OneOrMore = BeforeValidator(as_list)
Pattern = Annotated[str, AfterValidator(_pattern)]
Zone = Annotated[str, AfterValidator(zone_named)]
Host = Annotated[str, AfterValidator(_host)]
Words = Annotated[tuple[str, ...], OneOrMore]
