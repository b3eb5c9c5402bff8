"""Compiles delimited formats to layouts: columns by position, by header row or by `#Fields`."""

import csv
from collections.abc import Sequence

from etl.formats.declaration import SKIPPED_COLUMN, Escape, Format
from etl.formats.layout import Dialect, RegexLayout, Step, literal
from etl.formats.variables import CLIENT_FIELDS, canonical

W3C_DIRECTIVE = "#Fields:"
MOST_W3C_FIELDS = 200
W3C_FIELDS = {
    "date": "date",
    "time": "time",
    "timestamp": "timestamp",
    "timestamp(ms)": "msec",
    "c-ip": "ip",
    "cs-username": "user",
    "cs-method": "method",
    "cs-uri": "url",
    "cs-uri-stem": "path",
    "cs-uri-query": "query",
    "x-host-header": "host",
    "cs-host": "host",
    "cs(host)": "http_host",
    "sc-status": "status",
    "sc-content-type": "content_type",
    "sc-bytes": "bytes",
    "bytes": "bytes",
    "time-taken": "time_taken",
    "cs(referer)": "referrer",
    "cs(user-agent)": "user_agent",
    "cs(cookie)": "cookies",
    "x-forwarded-for": "forwarded_for",
    "x-real-ip": "real_ip",
    "cs(x-forwarded-for)": "forwarded_for",
}
CLOUDFRONT_ONLY = ("x-edge-", "timestamp(ms)", "x-host-header")
# With no status or method to go by, a tracked row is known by the shape of its address.
ADDRESS = r'[-0-9A-Za-z.:%\[\]\\"]*'


def _layout(
    names: Sequence[str], separator: str, dialect: Dialect, open_ended: bool
) -> RegexLayout:
    between = " +" if separator == " " else literal(separator)
    plain = f"[^{literal(separator)}]*" if len(separator) == 1 else ".*?"
    steps = []
    for position, name in enumerate(names):
        quick = thorough = plain
        if separator == " " and canonical(name) == "time" and "date" not in names:
            quick = thorough = '"[^"]*"|[0-9][^ ]*(?: [0-9]{1,2}:[0-9:.]+)?'
        elif dialect.tracked and canonical(name) == "ip":
            quick = thorough = ADDRESS
        elif dialect.escape == "csv" and len(separator) == 1:
            quick = f'(?:"[^"]*")+|[^"{literal(separator)}]{plain}|'
            thorough = f"{quick}|{plain}"
        label = "skipped" if name == SKIPPED_COLUMN else name.lower()
        steps.append(Step(between if position else "", label, quick, thorough))
    # Spreadsheets pad rows with empty cells.
    end = f"(?:{between}.*)?" if open_ended else f"(?:{between})*"
    return RegexLayout(dialect, tuple(steps), end)


def by_position(name: str, declared: Format) -> list[RegexLayout]:
    columns, widths = declared.columns, declared.widths
    if isinstance(columns, dict):
        fields = {int(position): field for field, position in columns.items()}
        length = max(*widths, 0, max(fields) + 1)
        columns = tuple(fields.get(position, SKIPPED_COLUMN) for position in range(length))
    open_ended = isinstance(declared.columns, dict) and not widths
    dialect = Dialect.of(name, declared, "csv")
    return [
        _layout(columns[:width], separator, dialect, open_ended)
        for separator in declared.separator
        for width in widths or [len(columns)]
    ]


def titles(declared: Format) -> dict[str, str]:
    """Each field's title in the header row. Empty for a format that needs no header."""
    columns = declared.columns.items() if isinstance(declared.columns, dict) else ()
    return {field: title for field, title in columns if isinstance(title, str)}


def by_header(name: str, declared: Format, line: str) -> RegexLayout | None:
    """The layout that a header row gives, if the line is one."""
    fields = {_plain(title): field for field, title in titles(declared).items()}
    for separator in declared.separator:
        header = [_plain(cell) for cell in cells(line, separator)]
        if set(fields) <= set(header):
            last = max(header.index(title) for title in fields)
            names = [fields.get(title, SKIPPED_COLUMN) for title in header[: last + 1]]
            return _layout(names, separator, Dialect.of(name, declared, "csv"), open_ended=True)
    return None


def _plain(title: str) -> str:
    return " ".join(title.replace("_", " ").casefold().split())


def cells(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()].replace("\r", "")
    if len(separator) > 1 or separator == '"':
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator), [])


def by_directive(dialect: Dialect, directive: str) -> tuple[RegexLayout, ...]:
    """The layouts that a W3C `#Fields` line gives, if it names enough to count by."""
    fields = directive.lower().split()[1:]
    names = [W3C_FIELDS.get(field, f"({field})") for field in fields]
    if {"timestamp", "msec"} & set(names):
        names = [f"({name})" if name in ("date", "time") else name for name in names]
    elif not {"date", "time"} <= set(names):
        return ()
    if not CLIENT_FIELDS & set(names) or len(names) > MOST_W3C_FIELDS:
        return ()

    def layout(escape: Escape, between: str, quick: str, thorough: str) -> RegexLayout:
        steps = [Step(between * bool(n), name, quick, thorough) for n, name in enumerate(names)]
        return RegexLayout(dialect._replace(escape=escape), tuple(steps), f"{between}*")

    tabbed = layout("cloudfront", "\t", "[^\t]*", "[^\t]*")
    if any(field.startswith(CLOUDFRONT_ONLY) for field in fields):
        return (tabbed,)
    return layout("iis", " ", "[^ \t]+", '(?:"[^"]*")+|[^ \t]+'), tabbed
