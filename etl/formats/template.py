"""Compiles a template in nginx's `log_format` language to a layout."""

import re

from etl.formats.layout import ANY_TEXT, Dialect, RegexLayout, Step, literal
from etl.formats.quoted import QUOTED
from etl.formats.times import ANY_TIME
from etl.formats.variables import canonical

VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|(\w+))")
# gunicorn escapes a quote, but not a backslash.
LOOSELY_QUOTED = rf'{QUOTED}|(?:\\"|[^"])*'
IN_BRACKETS = r"(?:[^\]]|\]+[^ \]])*\]*"
STATUS = r"[0-9]{1,3}|-1?|"
NUMBER = r"[-+]?[0-9]*(?:\.[0-9]+)?"
# With a fraction it is no size, but a duration that stands in a size's place.
SIZE = r"[-+]?[0-9]*(?:\.0)?"
# A comma takes the next character with it, so the spaces inside a list do not end it.
LIST = r"(?:[^ ,]|,.)+"
ADDRESS_LIST = r'(?:"[^"]*"|(?:[0-9A-Fa-f.:\[\]-]|unknown|,.)+)'

# Variables whose text has a known shape, whatever surrounds it.
SHAPES = {
    "time_local": r"[0-9]{1,2}/[A-Za-z]{3}/[0-9]{4}:[0-9:.]+ [-+][0-9]{4}",
    "time_iso8601": r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(?:Z|[-+][0-9]{2}:?[0-9]{2})?",
    "datetime": ANY_TIME,
    "padding": " *",
    "status": STATUS,
    "original_status": STATUS,
    "addresses": LIST,
    "forwarded_addresses": ADDRESS_LIST,
    "is_args": r"\??",
    "extra_fields": r"(?:[ \t][^\r]*)?",
    "more_fields": r"(?:[ \t][^\r]*)?",
    "unquoted_fields": r'(?:[ \t](?:[^"\r][^\r]*)?)?',
    "more": r"[^\r]*",
    "via": r"(?:via [a-z]+\(\) )?",
}
SIZES = ("bytes", "request_length", "request_count")
ONE_WORD = ("ip", "address_and_port", "host", "method")
WORDS = ("skipped", "server_port", "server_protocol", "scheme", "request_id")
ADDRESSES = r"[0-9A-Fa-f.:\[\]]+(?:%[0-9a-z]+)?(?::[0-9]+)?|[^ ,]*(?:, [^ ,]*)+"
# A visitor may send any name, but HTTP ends it at a colon, and servers escape its quotes.
USER = r'[^ ]*:[^ ]*|""|(?:[^:"\\]|\\.)*?'
# What a visitor sends, and so may hold any character.
FREE_TEXT = ("url", "uri_and_args", "path", "query", "referrer", "user_agent", "keyword")
AGENT_START = r"(?:[A-Za-z][^ /]*|[A-Z][A-Za-z ]*)/v?[0-9]"
AGENT_END = r"(?:[0-9)\]]|/[^ ]+|Gecko|Safari|Mobile)"
# The usual shapes of unquoted fields that hold their own separator, by field and separator.
AROUND_SEPARATOR = {
    ("request", " "): r"[A-Z]+ [^ ]+ HTTP/[0-9.]+",
    ("user_agent", " "): f"[^ ]*|{AGENT_START}.*?{AGENT_END}",
    ("user_agent", ","): r"(?:[^,(]|\([^()]*\))*",
    ("user_agent", ";"): r"(?:[^;(]|\([^()]*\))*",
    ("forwarded_for", " "): f"{LIST}|",
    ("forwarded_for", ","): r"(?:[^,]|, )*",
}
# The character that begins a variable, for when another runs straight into it.
BEGINS_WITH = {"url": "/", "uri_and_args": "/", "path": "/", "query": "?", "is_args": "?"}


def compile_template(template: str, dialect: Dialect, shapes: dict[str, str]) -> RegexLayout:
    """`shapes` holds the expressions of any variables that were made up for this template."""
    pieces = VARIABLE.split(template)
    texts = pieces[0::3]
    names = [(a or b).lower() for a, b in zip(pieces[1::3], pieces[2::3], strict=True)]
    steps = []
    for n, name in enumerate(names):
        in_quotes = "".join(texts[: n + 1]).count('"') % 2 == 1
        stops = _stops(names, texts, n)
        quick, thorough = _patterns(name, stops, in_quotes, dialect)
        if not stops and quick == ".*" and _ends_at_separator(name, texts[n][-1:]):
            # If it took all the rest, it would take the end of a field that holds the separator.
            quick, thorough = _patterns(name, texts[n][-1], in_quotes, dialect)[0], ANY_TEXT
        if thorough == ANY_TEXT and texts[n + 1].startswith("] "):
            thorough = f"{IN_BRACKETS}|{ANY_TEXT}"
        if n and names[n - 1] == "padding" and quick in (NUMBER, SIZE):
            quick = "[0-9]+"  # If it could be empty, the padding could end at any space.
        if shape := shapes.get(name):
            name, quick, thorough = name.rpartition(":")[0], shape, shape
        greedy = thorough.removesuffix("?") if thorough.endswith((ANY_TEXT, USER)) else None
        steps.append(Step(literal(texts[n]), name, quick, thorough, greedy))
    return RegexLayout(dialect, tuple(steps), literal(texts[-1]) + "[ \t]*" * bool(texts[-1]))


def _ends_at_separator(last: str, separator: str) -> bool:
    """A variable that we do not know may well have spaces."""
    if separator == " ":
        return bool(canonical(last)) or last in WORDS
    return separator in ("\t", "|", ",", ";")


def _stops(names: list[str], texts: list[str], n: int) -> str:
    """The characters that can come right after variable `n`."""
    if texts[n + 1] or n + 1 == len(names):
        return texts[n + 1][:1]
    following = canonical(names[n + 1]) or names[n + 1]
    own = " \t" if following.endswith("_fields") else BEGINS_WITH.get(following, "")
    return own + _stops(names, texts, n + 1)


def _patterns(name: str, stops: str, in_quotes: bool, dialect: Dialect) -> tuple[str, str]:
    field = canonical(name) or name
    if field.startswith("duration_") and not stops[:1].isalpha():
        return NUMBER, f"{NUMBER}(?:[mµun]?s)?"
    if field.startswith("duration_"):
        return NUMBER, NUMBER
    if shape := SHAPES.get(name) or (field.startswith(SIZES) and SIZE):
        return shape, shape
    if name == "remote_ident":
        # Only a dash shows where a name with spaces begins. Else the line has a field in front.
        return f"[^{literal(stops + ' ')}]*", "-"
    if field in ONE_WORD and not (field == "host" and in_quotes and stops == '"'):
        word = f"[^{literal(stops + ' ,' if field == 'host' else stops + ' ')}]*"
        # An IPv6 address holds the colon or bracket that may also end it. A proxy may log a list.
        return word, word if field in ("host", "method") else f"{word}|{ADDRESSES}"
    if stops == '"' and dialect.escape in ("none", "haproxy"):
        return '[^"]*', ANY_TEXT if dialect.escape == "none" else '[^"]*'
    if stops == '"':
        return QUOTED, LOOSELY_QUOTED if dialect.escape == "default" else QUOTED
    quick = f"[^{literal(stops)}]*" if stops else ".*"
    if in_quotes:
        return quick, ANY_TEXT if dialect.escape == "none" else f"{QUOTED}?"
    if field == "user":
        return quick, USER
    if name.startswith(("upstream_", "skipped")) and stops == " ":
        # One value for each upstream that was tried.
        return f"{LIST}|", ANY_TEXT if name == "skipped" else r"[^ ]*(?:(?:, | : )[^ ]+)*"
    is_text = field in FREE_TEXT or name.startswith(("http_", "sent_http_", "cookie", "time"))
    is_text |= name in ("request", "request_body", "skipped")
    return AROUND_SEPARATOR.get((field, stops), quick), ANY_TEXT if is_text else quick
