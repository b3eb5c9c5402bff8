"""Cuts lines of text into cells, and finds the punctuation that most of them share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from etl.formats.inference.columns import Column
from etl.formats.inference.names import meaning
from etl.formats.quoted import QUOTED
from etl.formats.shapes import METHODS
from etl.formats.times import ANY_TIME

SEPARATORS = ("\t", "\x01", " | ", "|", ";", ",", " ")
MOST_CELLS = 100
WRAPPED = {'"': QUOTED, "[": r"(?:[^\[\]]|\[[^\[\]]*\])*", "(": "[^()]*", "'": "[^']*"}
CLOSERS = {'"': '"', "[": "]", "(": ")", "'": "'"}
LABEL = r"([A-Za-z_@][\w-]*)(?:=|: ?)(?!//)"
LABEL_IN_BRACKETS = r"\[([A-Za-z-]+) "
ITEM = r"(?:unknown|[0-9A-Fa-f.:\[\]]++)"
# Values that hold spaces though nothing is around them.
WITH_SPACES = (
    ANY_TIME,
    rf"(?:{METHODS}) /[^ ]* HTTP/[0-9.]+",
    f"{ITEM}(?:(?:, | : ){ITEM})+",
    r"Mozilla/[0-9.]+(?: \((?:[^()]|\([^()]*\))*\)| (?!HTTP/|TLS)[A-Za-z][\w.-]*/[\w.+-]+"
    r"| Mobile| Safari| like Gecko)+",
)


class Table(NamedTuple):
    texts: tuple[str, ...]
    """What stands before each column, and after the last."""
    columns: list[Column]


class _Cell(NamedTuple):
    label: str
    opener: str
    start: int
    end: int


def separators(lines: Sequence[str]) -> list[str]:
    """Those that most lines have several of, outside quotes and brackets."""
    bare = [re.sub(rf'"{QUOTED}"?|\([^()]*\)|\[[^\[\]]*\]', "", line) for line in lines[:50]]
    return [s for s in SEPARATORS if sum(line.count(s) > 1 for line in bare) * 2 > len(bare)]


def tabulate(lines: Sequence[str], separator: str) -> Table | None:
    """The columns of the lines that have the commonest punctuation."""
    labels = _labels(lines, separator)
    groups: dict[tuple[str, ...], list[list[str]]] = {}
    heads: dict[tuple[str, ...], list[_Cell]] = {}
    for line in lines:
        cells = list(_cells(line, separator, labels))
        is_cut = any(not c.opener and line.startswith('"', c.start, c.end) for c in cells)
        if len(cells) <= MOST_CELLS and not is_cut:
            ends, starts = [0, *(c.end for c in cells)], [*(c.start for c in cells), len(line)]
            texts = tuple(line[end:start] for end, start in zip(ends, starts, strict=True))
            groups.setdefault(texts, []).append([line[c.start : c.end] for c in cells])
            heads[texts] = cells
    if not groups:
        return None
    texts = max(groups, key=lambda texts: len(groups[texts]))
    columns = [
        Column(n, [row[n] for row in groups[texts]], (cell.label,) * bool(cell.label), cell.opener)
        for n, cell in enumerate(heads[texts])
    ]
    return Table(texts, columns)


def _labels(lines: Sequence[str], separator: str) -> set[str]:
    """A label is on nearly every line. `web1:80` and `fe80::1` only look as if they had one."""
    counts: Counter[str] = Counter()
    pattern = re.compile(rf"(?:^|[ \t]|{re.escape(separator)})(?:{LABEL}|{LABEL_IN_BRACKETS})")
    for line in lines:
        bare = re.sub(f'"{QUOTED}"?', '""', line)
        counts.update(
            {
                found[1] or found[2]
                for found in pattern.finditer(bare)
                if found[0].endswith("=")
                or bare[found.end() :].startswith('"')
                or any(meaning([found[1] or found[2]]))
            }
        )
    return {label for label, count in counts.items() if count >= 0.9 * len(lines)}


@cache
def _patterns(separator: str) -> tuple[re.Pattern[str], dict[str, re.Pattern[str]]]:
    """What parts cells, and a cell's value by what it opens with."""
    between = "[ \t]" if separator == " " else f"{re.escape(separator)} ?"
    end = f"(?={between}|$)"
    if separator == " ":
        bare = f"(?:{'|'.join(WITH_SPACES)}){end}|[^ \t]*"
    else:
        # A comma or a semicolon in brackets is a user agent's. One before a space is a list's.
        own = r"\([^()]*\)|, (?=[0-9])|" if separator in ",;" else ""
        bare = f"(?:{own}(?!{between}).)*"
    values = {
        opener: re.compile(f'(?:{inside})(?={re.escape(CLOSERS[opener])}(?:{between}|$|[\\["]))')
        for opener, inside in WRAPPED.items()
    }
    return re.compile(between), {**values, "": re.compile(bare)}


def _cells(line: str, separator: str, labels: set[str]) -> Iterator[_Cell]:
    between, values = _patterns(separator)
    at = 0
    for _ in range(MOST_CELLS + 1):
        label = ""
        if labels and (found := re.compile(LABEL).match(line, at)) and found[1] in labels:
            label, at = found[1], found.end()
        opener = line[at : at + 1]
        value = values[opener].match(line, at + 1) if opener in WRAPPED else None
        if value is None:
            opener, value = "", values[""].match(line, at)
        assert value
        start = value.start()
        inner = opener == "[" and re.compile(LABEL_IN_BRACKETS).match(line, at)
        if inner and inner[1] in labels:
            label, start = inner[1], inner.end()
        yield _Cell(label, opener, start, value.end())
        at = value.end() + len(opener)
        if at == len(line):
            return
        if gap := between.match(line, at):
            at = gap.end()
