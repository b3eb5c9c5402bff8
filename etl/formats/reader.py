"""Reads lines with one file's layouts, and accounts for every one of them."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from etl.formats import envelopes
from etl.formats.chatter import is_chatter
from etl.formats.declaration import Reading
from etl.formats.delimited import W3C_DIRECTIVE, by_directive
from etl.formats.escapes import to_text
from etl.formats.facts import Fields, logged_facts
from etl.formats.json_lines import JsonLayout
from etl.formats.layout import Dialect, Layout
from etl.formats.redaction import safe_excerpt

MAX_LINE_BYTES = 1 << 20
MAX_AGENT_BYTES = 16 << 10
# A spreadsheet saves an empty row as its separators.
BLANK = r'^(?:[\s,;|"]*$|#)'
BAD_TIME = "has a time that cannot be read (field: time)"
NO_DIRECTIVE = "follows no #Fields line with date, time and c-ip"
LONG_LINE = f"is longer than {MAX_LINE_BYTES >> 20} MiB"
LONG_AGENT = f"has a user agent longer than {MAX_AGENT_BYTES >> 10} KiB"
AMBIGUOUS = "can be read in two ways, as a field holds the separator"
EXCUSED = (LONG_LINE, LONG_AGENT, AMBIGUOUS)
"""Rejects that a visitor can cause. They do not count against the file."""
REJECT_SCHEMA = pl.Schema({"row": pl.UInt32, "reason": pl.String, "excerpt": pl.String})
# What can be wrong with a line that fits its layout.
FAULTS = {
    BAD_TIME: pl.col("time").is_null(),
    "has a status that is not a number (field: status)": pl.col("has_bad_status"),
    LONG_AGENT: pl.col("user_agent").str.len_bytes().fill_null(0) > MAX_AGENT_BYTES,
}


def split_lines(content: bytes, encoding: str) -> pl.Series:
    """Only a line feed ends a line. Byte-order marks and a crash's NULs before a line go."""
    if not content.isascii():
        content = to_text(content, encoding).replace("\ufeff", "").encode()
    # With a line in front, Polars cannot take the content for a compressed file.
    front = b"" if content[:1].isdigit() else b"\n"
    lines = pl.read_lines(front + content).to_series()[len(front) :].rechunk()
    if b"\0" in content:
        lines = lines.str.strip_chars_start("\0").str.replace_all("\0", "%00", literal=True)
    return lines.str.strip_chars_end("\r") if b"\r" in content else lines


class Parsed(NamedTuple):
    """Each line is in one of the three by its position, `row`.

    Any other is blank, a comment, or an early part of a line that a container stored in parts.
    """

    facts: pl.DataFrame | None
    rejects: pl.DataFrame
    chatter: pl.Series


@dataclass
class _Sorted:
    """The lines of one batch, as they are sorted out."""

    facts: list[pl.DataFrame] = field(default_factory=list)
    rejects: list[pl.DataFrame] = field(default_factory=list)
    chatter: pl.Series = field(default_factory=lambda: pl.Series("row", [], pl.UInt32))

    def take_chatter(self, rows: pl.DataFrame, condition: pl.Expr) -> pl.DataFrame:
        found = rows.select(condition).to_series()
        self.chatter.append(rows["row"].filter(found))
        return rows.filter(~found)


@dataclass(frozen=True)
class Reader:
    layouts: tuple[Layout, ...]
    """Tried in order on each line."""
    reading: Reading
    secrets: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()
    """Title and header rows, which count as comments."""
    w3c: Dialect | None = None
    """Set if the layouts come from `#Fields` lines instead."""
    envelopes: tuple[str, ...] = ()
    """What is around each line, from the outside in."""
    is_stream: bool = False
    """The file holds all that a program says, so any line unlike a request is chatter."""

    @property
    def dialect(self) -> Dialect:
        return self.w3c or self.layouts[0].dialect

    @property
    def name(self) -> str:
        return self.dialect.name

    @property
    def has_parts(self) -> bool:
        return bool(self.envelopes) and envelopes.ENVELOPES[self.envelopes[0]].has_parts

    def with_dialect(self, **changes: Any) -> "Reader":
        layouts = tuple(
            each.with_dialect(each.dialect._replace(**changes)) for each in self.layouts
        )
        return replace(self, layouts=layouts, w3c=self.w3c and self.w3c._replace(**changes))

    def open_parts(self, before: bytes) -> str:
        """What `parse` must be told of the lines before a stretch, if the reader `has_parts`."""
        return envelopes.open_parts(self.envelopes[0], split_lines(before, self.reading.encoding))

    def parse(
        self, lines: pl.Series, directives: pl.Series | None = None, explain: bool = True
    ) -> Parsed:
        """Where a new stretch of a log begins, `directives` has what came before it and still
        holds: the `#Fields` line, or the `open_parts`. Elsewhere it is NULL.

        Without `explain`, lines that fit no layout are left out of `rejects`.
        """
        rows = envelopes.peel(self.envelopes, lines, directives)
        line, found = pl.col("line"), _Sorted()
        if self.w3c:
            own = pl.when(line.str.starts_with(W3C_DIRECTIVE)).then(line)
            given = pl.lit(None, pl.String) if directives is None else directives[rows["row"]]
            rows = rows.with_columns(directive=pl.coalesce(own, given).forward_fill().fill_null(""))
        rows = rows.filter(~line.str.contains(BLANK))
        rows = rows.filter(~line.is_in(self.headings)) if self.headings else rows
        is_long = line.str.len_bytes() > MAX_LINE_BYTES
        found.rejects.append(_rejects(rows.filter(is_long), LONG_LINE))
        rows = rows.filter(~is_long)
        if self.dialect.ignore:
            rows = found.take_chatter(rows, line.str.contains(self.dialect.ignore))
        if self.w3c:
            for (directive,), group in rows.partition_by("directive", as_dict=True).items():
                if layouts := _w3c_layouts(self.w3c, str(directive)):
                    self._parse_with(layouts, group, found, explain)
                else:
                    found.rejects.append(_rejects(group, NO_DIRECTIVE))
        elif rows.height:
            self._parse_with(self.layouts, rows, found, explain)
        facts = pl.concat(found.facts) if found.facts else None
        return Parsed(facts, pl.concat(found.rejects), found.chatter)

    def _parse_with(
        self, layouts: tuple[Layout, ...], pending: pl.DataFrame, found: _Sorted, explain: bool
    ) -> None:
        for layout in layouts:
            fitting = layout.split(pending["line"])
            if fitting.is_empty():
                continue
            self._read(layout, fitting, pending, found)
            if fitting.height == pending.height:
                return
            pending = pending.filter(~pl.row_index().is_in(fitting["row"].implode()))
        if explain:
            pending = found.take_chatter(pending, is_chatter(pl.col("line"), self.is_stream))
        if explain and pending.height:
            found.rejects.append(self._explain(layouts, pending))

    def _read(
        self, layout: Layout, fitting: pl.DataFrame, lines: pl.DataFrame, found: _Sorted
    ) -> None:
        """`fitting` has the fields of some of the `lines`."""
        if "is_ambiguous" in fitting:
            # No excerpt, as nothing says where a private field begins.
            is_ambiguous = fitting["is_ambiguous"].fill_null(False)
            found.rejects.append(_rejects(lines[fitting["row"].filter(is_ambiguous)], AMBIGUOUS))
            fitting = fitting.filter(~is_ambiguous)
            if fitting.is_empty():
                return
        if "host" in lines:
            fitting = fitting.with_columns(server_name=lines["host"].gather(fitting["row"]))
        is_json = isinstance(layout, JsonLayout)
        dialect = layout.dialect
        if dialect.escape == "default" and not is_json and not _has_backslash(lines["line"]):
            dialect = dialect._replace(escape="none")  # One search spares each field its own.
        fields = Fields(fitting, dialect, self.reading.encoding, is_json)
        read = logged_facts(fields, layout.dialect, self.reading, self.secrets)
        for reason, is_faulty in FAULTS.items():
            if (faulty := read.filter(is_faulty)).height:
                explained = self._explain((layout,), lines[faulty["row"]])
                found.rejects.append(explained.with_columns(reason=pl.lit(reason)))
                read = read.filter(~is_faulty)
        rows = lines["row"].gather(read["row"])
        found.facts.append(read.drop("has_bad_status").with_columns(rows))

    def _explain(self, layouts: tuple[Layout, ...], rows: pl.DataFrame) -> pl.DataFrame:
        """Of the layouts of the file's own format, the one that a line gets furthest in speaks."""
        own = [layout for layout in layouts if layout.dialect.name == layouts[0].dialect.name]
        attempts = pl.concat(
            layout.explain(rows["line"]).with_columns(rows["row"]) for layout in own
        )
        best = attempts.sort("reach", descending=True, maintain_order=True).unique(
            "row", keep="first"
        )
        return best.select("row", "reason", excerpt=safe_excerpt(best["excerpt"], self.secrets))


_w3c_layouts = lru_cache(maxsize=64)(by_directive)


def _has_backslash(lines: pl.Series) -> bool:
    return lines.str.contains("\\", literal=True).any()


def _rejects(rows: pl.DataFrame, reason: str) -> pl.DataFrame:
    return (
        rows.select("row")
        .with_columns(reason=pl.lit(reason), excerpt=pl.lit(""))
        .cast(REJECT_SCHEMA)
    )
