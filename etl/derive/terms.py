"""Reads a value that a person typed, such as a search term, out of a query string."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote_to_bytes

import polars as pl

from etl.formats.escapes import to_text
from etl.formats.layout import literal

CHINESE = "gb18030"
# The parameters in which an engine says how the term is encoded.
DECLARED_CHARSET = (
    r"(?i-u)[?&](?:ie|ei|enc|encoding|charset)="
    r"(gbk|gb2312|gb18030|big5|sjis|shift_jis|euc-(?:kr|jp)|iso-8859-[1-9]|windows-125[0-8]|koi8-r)\b"
)
OLD_JAVASCRIPT_ESCAPE = re.compile(r"%u((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})")
CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def among(urls: pl.Series, names: Sequence[str]) -> list[str]:
    """The names that some URL may have. One search for them all spares most their own."""
    if len(names) < 2:
        return list(names)
    texts = [f"{start}{name}=" for name in names for start in "?&#"]
    found = urls.str.extract_many(texts, ascii_case_insensitive=True)
    present = {text[1:].lower() for text in found.explode().drop_nulls().unique()}
    return [name for name in names if f"{name.lower()}=" in present]


def parameter(urls: pl.Series, names: Sequence[str], value: str = "[^&#]+") -> pl.Series:
    """The still encoded value of the first of `names` that each URL has."""
    found = [urls.str.extract(f"[?&#](?i:{literal(n)})=({value})") for n in among(urls, names)]
    return pl.select(pl.coalesce([*found, urls.clear(len(urls))])).to_series()


def _decode(content: bytes, charsets: Sequence[str]) -> str:
    for charset in charsets:
        with suppress(UnicodeDecodeError):
            return content.decode(charset)
    return to_text(content)


def _decode_term(value: str, declared: str | None, usual: str) -> str | None:
    # A declared charset wins, as short GBK text can be valid UTF-8 too.
    first = declared.lower().replace("gb2312", CHINESE) if declared and value.isascii() else "utf-8"
    term = _decode(unquote_to_bytes(value.replace("+", " ")), (first, "utf-8", usual))
    term = OLD_JAVASCRIPT_ESCAPE.sub(lambda code: chr(int(code[1], 16)), term)
    return " ".join(CONTROL.sub(" ", term).split()) or None


def decode_terms(values: pl.Series, urls: pl.Series, charset: str = CHINESE) -> pl.Series:
    """`charset` is for values that are not UTF-8, in URLs that do not say what they are."""
    is_encoded = values.str.contains("[%+ ]").fill_null(False)
    if not is_encoded.any():
        return values
    declared = urls.filter(is_encoded).str.extract(DECLARED_CHARSET)
    pairs = zip(values.filter(is_encoded).to_list(), declared.to_list(), strict=True)
    decoded = pl.Series([_decode_term(*pair, charset) for pair in pairs], dtype=pl.String)
    return values.clone().scatter(is_encoded.arg_true(), decoded)
