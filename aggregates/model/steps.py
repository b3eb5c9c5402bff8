"""Reads the SQL steps in `aggregates/sql`, and spells values for them."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from importlib.resources import files
from string import Template


def step(name: str, **inputs: str) -> str:
    """The step's text, with a table or a list for each `${input}`."""
    text = files("aggregates").joinpath("sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")
    return Template(text).substitute(inputs)


def literal(value: object) -> str:
    """Text that could end its quotes or hold an escape travels as hex, so it stays a value."""
    if isinstance(value, date):
        return f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'"
    if not isinstance(value, str):
        return str(value)
    is_plain = value.isprintable() and not re.search(r"['\\]", value)
    return f"'{value}'" if is_plain else f"decode(unhex('{value.encode().hex()}'), 'UTF-8')"


def is_on(days: Iterable[date], column: str = "day") -> str:
    listed = ", ".join(map(literal, sorted(days)))
    return f"{column} IN ({listed})" if listed else "false"
