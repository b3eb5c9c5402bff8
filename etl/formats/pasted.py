"""Compiles what users paste from a server's configuration to layouts."""

import json
import re
from collections.abc import Iterator

from etl.errors import UsageError
from etl.formats.declaration import Format
from etl.formats.json_lines import JsonLayout, key_of
from etl.formats.layout import Dialect, Layout, literal
from etl.formats.pastes import apache, envoy, nginx, squid, wsgi, yaml_value
from etl.formats.pastes.translation import Translation
from etl.formats.quoted import QUOTED
from etl.formats.template import VARIABLE, compile_template
from etl.formats.variables import canonical

DECLARATION = re.compile(r"(?im)^[ \t]*(?:log_format|LogFormat)\s+[^=\s]")


def compile_pasted(text: str, name: str, declared: Format) -> tuple[Layout, ...]:
    text = re.sub(r"(?m)^[ \t]*#.*\n", "", text.replace("\r\n", "\n")).strip(" \n")
    if len(DECLARATION.findall(text)) > 1:
        raise UsageError("The log format has several directives. Paste the one that the log uses.")
    found = _translate(text)
    if not VARIABLE.search(found.template):
        raise UsageError(
            f"The log format '{text}' has no fields. Paste an nginx log_format or an Apache "
            "LogFormat, in single quotes so that the shell leaves its $ signs alone."
        )
    dialect = Dialect.of(name, declared, found.escape)
    dialect = dialect._replace(
        time_format=dialect.time_format or " ".join(found.time_parts) or None,
        timezone=dialect.timezone or found.timezone,
        missing_agent=dialect.missing_agent or found.missing_agent,
        ignore=dialect.ignore or found.ignore,
    )
    shapes = {f"time_part:{n}": _time_shape(part) for n, part in enumerate(found.time_parts)}
    exact = compile_template(found.template, dialect, shapes)
    keys = _json_keys(found.template)
    return (exact, JsonLayout.with_keys(dialect, keys)) if keys else (exact,)


def _translate(text: str) -> Translation:
    value = yaml_value.find(text)
    for sign, translate in (
        (envoy.SIGN, envoy.translate),
        (wsgi.GUNICORN_SIGN, wsgi.translate_gunicorn),
        (wsgi.UWSGI_SIGN, wsgi.translate_uwsgi),
        (squid.SIGN, squid.translate),
    ):
        if sign.search(value or text):
            return translate(value or text)
    if value:
        return nginx.from_template(value, yaml_value.nginx_escape(text))
    is_nginx = VARIABLE.search(text) and not apache.SIGN.search(text)
    return nginx.translate(text) if is_nginx else apache.translate(text)


def _json_keys(template: str) -> tuple[tuple[str, str], ...]:
    """For a template of JSON, each field and its key, so that keys may come in any order.

    Empty if it is not JSON, or if some field is only a part of a value.
    """

    def leaves(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from leaves(inner, (*path, key))
        else:
            yield str(value), key_of(path)

    def quoted(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith('"') else f'"{found[0]}"'

    try:
        record = json.loads(re.sub(f'"{QUOTED}"|{VARIABLE.pattern}', quoted, template))
    except (ValueError, RecursionError):
        return ()
    keys = []
    for value, key in leaves(record, ()):
        for found in VARIABLE.finditer(value):
            if canonical(name := (found[1] or found[2]).lower()):
                if found[0] != value or not key:
                    return ()
                keys.append((name, key))
    return () if "${time_part" in template else tuple(keys)


def _time_shape(pattern: str) -> str:
    known = {"%z": "(?:Z|[-+][0-9]{2}(?::?[0-9]{2})?)", "%.f": r"\.[0-9]+", "%Y": "[0-9]{4}"}
    return "".join(
        known.get(piece) or (" ?[0-9A-Za-z]+" if piece.startswith("%") else literal(piece))
        for piece in re.findall(r"%[.3]?.|[^%]+", pattern)
    )
