"""The kinds of value that settings take, read as people type them."""

import re
import zoneinfo
from difflib import get_close_matches
from typing import Annotated, Any

import polars as pl
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

NOT_ZONES = {"localtime", "Factory"}


def suggest(word: str, known: list[str]) -> str:
    nearest = get_close_matches(word.lower(), known, n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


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
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = BeforeValidator(as_list)
Pattern = Annotated[str, AfterValidator(_pattern)]
Zone = Annotated[str, AfterValidator(zone_named)]
Host = Annotated[str, AfterValidator(_host)]
Words = Annotated[tuple[str, ...], OneOrMore]
