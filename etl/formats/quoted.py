"""A quicker way to read the many layouts in which most of a line stands between quotes.

The line is cut at its quotes, and only the pieces that have a shape go through an expression.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

QUOTED = r'(?:[^"\\]|\\.)*'
_QUOTE = r"\x22"
_ANY_TEXT = (f"({QUOTED})", '([^"]*)')


@dataclass
class Piece:
    pattern: str
    columns: list[str] = field(default_factory=list)


def cut_at_quotes(parts: Iterable[tuple[str, str, str | None]]) -> list[Piece]:
    """From each field's text before it, group and column. Empty if nothing would be gained."""
    pieces = [Piece("")]
    for before, group, column in parts:
        if _QUOTE in before and "(" in before:  # The quote may be optional.
            return []
        first, *others = before.split(_QUOTE)
        pieces[-1].pattern += first
        pieces += map(Piece, others)
        pieces[-1].pattern += group
        pieces[-1].columns += [column] if column else []
    return pieces if any(piece.pattern in _ANY_TEXT for piece in pieces[:-1]) else []


def read_pieces(lines: pl.Series, pieces: Sequence[Piece]) -> tuple[list[pl.Series], pl.Series]:
    """The fields, and which lines fit. A line with a backslash never does: it may hide a quote."""
    texts = lines.str.splitn('"', len(pieces)).struct.unnest()
    fields, fits = [], ~lines.str.contains("\\", literal=True)
    for text, piece in zip(texts, pieces, strict=True):
        pattern = f"(?s)^{piece.pattern}$"
        if piece.pattern in _ANY_TEXT and piece is not pieces[-1]:
            fields.append(text.alias(*piece.columns))
        elif piece.columns:
            groups = text.str.extract_groups(pattern).struct.rename_fields(piece.columns)
            fields.extend(groups.struct.unnest())
            fits &= fields[-1].is_not_null()
        else:
            fits &= text.str.contains(pattern)
    return fields, fits.fill_null(False)
