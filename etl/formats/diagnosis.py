"""Says why a file cannot be read: what else it is, or where the nearest format stops matching."""

import re
from typing import NamedTuple

import polars as pl

from etl.formats import delimited
from etl.formats.catalog import Catalog
from etl.formats.inference.columns import Unclear
from etl.formats.matching import worth_trying
from etl.formats.reader import BAD_TIME, BLANK, Reader
from etl.formats.sample import Sample

PASTE = (
    "If the server has a format setting, paste that after --log-format. "
    "Else declare its columns under [formats] in the settings."
)
MAP_KEYS = "Keys with other names can be declared under [formats] in the settings."
SET_TIME_FORMAT = 'Give its pattern in the settings, as in time_format = "%d/%m/%Y %H:%M:%S".'
NOT_LOGS = {
    rb"(?:[^\0]\0){8}": "It is UTF-16 with no byte-order mark. Save it as UTF-8.",
    rb"(?s)PK\x03\x04.{0,4000}\[Content_Types\]": "It is a workbook. Save it as CSV.",
    rb"PK\x03\x04": "It is a workbook, or a zip archive that is damaged or inside another.",
    rb"PAR1": "It is a Parquet file.",
    rb"SEQ\x06": "It is a Hadoop SequenceFile. In Flume, set hdfs.fileType = DataStream.",
    rb"(?s).{257}ustar(?:\0|  \0)": "It is a tar archive inside another. Unpack it first.",
    rb"[^\n\r]*\r[^\n]+\Z": "Its lines end in a bare carriage return. Save it with LF or CRLF.",
    rb"\s*(?:\[\s*\{|\{\s*\n)": "It is one JSON document. Save it with one object a line.",
}
# The first rows may be a title and a header.
TELLING_LINE = 3
WHOLE_LINE = 1000


def has_content(line: str) -> bool:
    return not re.match(BLANK, line)


def other_kind_of_file(head: bytes) -> str | None:
    """No visitor can make a log begin in one of these ways."""
    return next((cause for start, cause in NOT_LOGS.items() if re.match(start, head)), None)


def advice(sample: Sample, catalog: Catalog) -> str:
    """What to do about a file that cannot be read."""
    is_json = sample.text.lstrip().startswith("{")
    for name, declared in catalog.formats.items():
        if declared.product and declared.marker and re.search(declared.marker, sample.text, re.M):
            if is_json:
                return f"If it is from {declared.product}, have it log what is missing. {MAP_KEYS}"
            return f"If it is from {declared.product}, it is not in the layout `{name}`."
    return MAP_KEYS if is_json else PASTE


def wrong_encoding(head: bytes, encoding: str) -> str | None:
    """A stray byte is a client's doing. Bad bytes in most lines are the file's."""
    if head.isascii():
        return None
    lines = head.decode(encoding, "surrogateescape").removesuffix("\n").split("\n")
    bad = sum(1 for line in lines if re.search("[\udc80-\udcff]", line))
    if bad < 2 or bad * 2 <= len(lines):
        return None
    return f'Most of its lines are not {encoding} text. Set its encoding, as in encoding = "gbk".'


class Attempt(NamedTuple):
    """How one format fails on the line that stands for the file."""

    format: str
    line: int
    reach: int
    reason: str
    excerpt: str

    def message(self, is_chosen: bool, unclear: Unclear | None, advice: str) -> str:
        fault = f"{self.line} {self.reason}: {self.excerpt}".removesuffix(": ")
        if self.reason == BAD_TIME:
            advice = SET_TIME_FORMAT
        if is_chosen:
            advice = f"\n  {advice}" if self.reason == BAD_TIME else ""
            return f"No line fits the format {self.format}. Line {fault}{advice}"
        why = f", and cannot be worked out: {unclear}" if unclear else ""
        return f"Its format is unknown{why}.\n  Read as {self.format}, line {fault}\n  {advice}"


def nearest(sample: Sample, catalog: Catalog) -> Attempt | None:
    """The format that gets furthest. None if there are only blank lines, comments and headings."""
    lines = sample.without_chatter if sample.filled else sample.lines
    numbers = [number for number, line in enumerate(lines, 1) if has_content(line)]
    if not numbers:
        return None
    text = pl.Series([sample.text])
    attempts = [
        _attempt(name, lines, numbers[:TELLING_LINE][-1], catalog)
        for name in catalog.candidates
        if catalog.formats[name].open_ended or worth_trying(name, text, catalog).item()
    ]
    return max(filter(None, attempts), key=lambda attempt: attempt.reach, default=None)


def _attempt(name: str, lines: list[str], number: int, catalog: Catalog) -> Attempt | None:
    reader = catalog.reader(name, lines, alone=True)
    if reader is None:
        titles = ", ".join(delimited.titles(catalog.formats[name]).values())
        return Attempt(name, number, 1, f"follows no header row with the titles {titles}", "")
    parsed = reader.parse(pl.Series(lines[:number], dtype=pl.String))
    if number - 1 in parsed.chatter:
        return Attempt(name, number, 0, "is no request", "")
    rejected = parsed.rejects.filter(pl.col("row") == number - 1)
    if rejected.is_empty():
        return None
    _, reason, excerpt = rejected.row(0)
    reach = _reach(reader, lines[:number]) + (WHOLE_LINE if reason == BAD_TIME else 0)
    return Attempt(name, number, reach, reason, excerpt)


def _reach(reader: Reader, lines: list[str]) -> int:
    """How many characters of the last line fit."""
    if reader.w3c:
        directive = delimited.W3C_DIRECTIVE.lower()
        return WHOLE_LINE if any(line.lower().startswith(directive) for line in lines) else 0
    last = pl.Series(lines[-1:])
    return max(int(layout.explain(last)["reach"][0]) for layout in reader.layouts)
