"""A layout splits lines into fields. Templates and delimited formats both compile to this one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import polars as pl

from etl.formats.declaration import Escape, Format
from etl.formats.quoted import Piece, cut_at_quotes, read_pieces
from etl.formats.times import as_strftime
from etl.formats.variables import TIME_FIELDS, canonical, is_body_or_cookie, may_be_private

EXCERPT_LENGTH = 200
MOST_EXPLAINED_STEPS = 70  # The regex engine limits nesting.
MOST_EXPLAINED_CHARACTERS = 1 << 16
ANY_TEXT = ".*?"
MANY_LINES = 1000
"""Fewer are read before the expressions of their pieces would be compiled."""


class Dialect(NamedTuple):
    """How to interpret the fields that a layout finds."""

    name: str
    escape: Escape
    nulls: tuple[str, ...]
    time_format: str | None
    timezone: str | None
    tracked: bool
    missing_agent: str | None
    ignore: str | None
    dash_for_no_query: bool = False
    """A URL with no query ends in a dash that is not part of it."""

    @classmethod
    def of(cls, name: str, declared: Format, escape: Escape) -> "Dialect":
        return cls(
            name,
            declared.escape or escape,
            declared.nulls,
            declared.time_format and as_strftime(declared.time_format),
            declared.timezone,
            declared.tracked,
            declared.missing_agent,
            declared.ignore,
        )


class Layout(Protocol):
    @property
    def dialect(self) -> Dialect: ...

    def split(self, lines: pl.Series) -> pl.DataFrame:
        """The lines that fit: each one's position as `row`, and a `name#n` column per field.

        A column `is_ambiguous` marks any lines that fit in more than one way.
        """

    def with_dialect(self, dialect: Dialect) -> "Layout": ...

    def explain(self, lines: pl.Series) -> pl.DataFrame:
        """For each line: `reason`, `reach` (how far it fits) and the `excerpt` that is safe."""


class Step(NamedTuple):
    """One field and the text before it, as regular expressions."""

    before: str
    name: str
    quick: str
    """Needs no backtracking, which makes the whole expression three times faster."""
    thorough: str
    greedy: str | None = None
    """For a field that may hold its separator: as `thorough`, but taking all that it can."""


def literal(text: str) -> str:
    return "".join(c if c.isalnum() or ord(c) > 127 else rf"\x{ord(c):02X}" for c in text)


@dataclass(frozen=True)
class RegexLayout:
    dialect: Dialect
    steps: tuple[Step, ...]
    end: str = ""

    @cached_property
    def _columns(self) -> dict[int, str]:
        return {n: f"{s.name}#{n}" for n, s in enumerate(self.steps) if canonical(s.name)}

    def _parts(self, fields: list[str]) -> Iterator[tuple[str, str, str | None]]:
        for n, (step, field) in enumerate(zip(self.steps, fields, strict=True)):
            yield (
                step.before,
                f"({'' if n in self._columns else '?:'}{field})",
                self._columns.get(n),
            )
        yield self.end, "", None

    def _pattern(self, fields: list[str]) -> str:
        return f"(?s)^{''.join(before + group for before, group, _ in self._parts(fields))}$"

    @cached_property
    def _pieces(self) -> list[Piece]:
        return cut_at_quotes(self._parts([step.quick for step in self.steps]))

    @cached_property
    def _patterns(self) -> list[str]:
        quick, thorough = [s.quick for s in self.steps], [s.thorough for s in self.steps]
        return list(dict.fromkeys([self._pattern(quick), self._pattern(thorough)]))

    @cached_property
    def _greedy(self) -> str | None:
        """If two fields may hold anything: the pattern that gives all it can to the first."""
        if sum(1 for step in self.steps if step.greedy) < 2:
            return None
        return self._pattern([step.greedy or step.thorough for step in self.steps])

    def with_dialect(self, dialect: Dialect) -> "RegexLayout":
        return replace(self, dialect=dialect)

    def split(self, lines: pl.Series) -> pl.DataFrame:
        names = list(self._columns.values())
        pending, found = lines.to_frame("line").with_row_index("row"), []
        if len(lines) >= MANY_LINES and self._pieces:
            columns, fits = read_pieces(lines, self._pieces)
            found.append(pl.DataFrame([*columns, pending["row"]]).filter(fits))
            pending = pending.filter(~fits)
        for pattern in self._patterns:
            if found and pending.is_empty():
                break
            fields = pending["line"].str.extract_groups(pattern).struct.rename_fields(names)
            fits = fields.struct.field(names[0]).is_not_null()
            rows = fields.struct.unnest().with_columns(pending["row"]).filter(fits)
            if self._greedy and pattern != self._patterns[0] and rows.height:
                other = pending["line"].filter(fits).str.extract_groups(self._greedy)
                differs = other.struct.rename_fields(names) != fields.filter(fits)
                rows = rows.with_columns(is_ambiguous=differs)
            found.append(rows)
            pending = pending.filter(~fits)
        return pl.concat(found, how="diagonal")

    def explain(self, lines: pl.Series) -> pl.DataFrame:
        steps = self.steps[:MOST_EXPLAINED_STEPS]
        # A field counts as matched only with the text that ends it.
        ends = [step.before for step in self.steps[1 : len(steps) + 1]]
        ends = [*ends, f"{self.end}$"][: len(steps)]
        nested = "".join(
            f"(?:((?:{step.quick}|{_short(step.thorough)}){end})"
            for step, end in zip(steps, ends, strict=True)
        )
        pattern = f"(?s)^(?:({steps[0].before}){nested}{')?' * len(steps)})?"
        head = lines.str.head(MOST_EXPLAINED_CHARACTERS)
        groups = head.str.extract_groups(pattern).struct.unnest().with_columns(line=head)
        parts = [pl.col(name) for name in groups.columns[:-1]]
        matched = pl.sum_horizontal(part.is_not_null() for part in parts[1:])
        reach = pl.sum_horizontal(part.str.len_chars() for part in parts)
        reasons = {n: f"stops matching at field {n + 1} ({s.name})" for n, s in enumerate(steps)}
        safe_length = _safe_length(steps, parts, matched, reach)
        return groups.select(
            reason=matched.replace_strict(reasons, default="does not end as the format does"),
            reach=reach.cast(pl.Int64),
            excerpt=pl.col("line").str.head(pl.min_horizontal(safe_length, EXCERPT_LENGTH)),
        )


def _safe_length(
    steps: Sequence[Step], parts: list[pl.Expr], matched: pl.Expr, reach: pl.Expr
) -> pl.Expr:
    """How much of a broken line may be kept: the open fields that matched, and the next word."""
    names = [step.name for step in steps]
    next_word = pl.col("line").str.slice(reach).str.extract(r"^([0-9A-Za-z./:\[\]+-]{0,40})")
    length = reach + next_word.str.len_chars()
    if any(map(is_body_or_cookie, names)):
        # Either may have slipped to where the match stops, or to the front of a headless line.
        times = [n for n, name in enumerate(names) if canonical(name) in TIME_FIELDS]
        length = pl.when(matched > min(times, default=0)).then(reach).otherwise(0)
    first_private = next((n for n, name in enumerate(names) if may_be_private(name)), None)
    if first_private is None:
        return length
    before_it = pl.sum_horizontal(part.str.len_chars() for part in parts[: first_private + 1])
    return (
        pl.when(matched >= first_private)
        .then(pl.min_horizontal(before_it, length))
        .otherwise(length)
    )


def _short(pattern: str) -> str:
    """A field that may hold anything would run over a broken neighbour and hide it."""
    return "[^\t]*?" if pattern == ANY_TEXT else pattern
