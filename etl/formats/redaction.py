"""Takes passwords, tokens and keys out of URLs before anything is stored."""

from collections.abc import Sequence

import polars as pl

from etl.formats.layout import literal


def _encoded(characters: str) -> str:
    """Any of the characters, percent-encoded once or more, or escaped as JSON may."""
    codes = "|".join(f"{ord(character):02X}" for character in characters)
    return rf"(?:%(?:25)*|\\u00|\\x)(?:{codes})"


def _in_any_spelling(characters: str) -> str:
    return f"(?:[{literal(characters)}]|{_encoded(characters)})"


ANYWHERE_IN_A_NAME = (
    *("token", "passw", "passphrase", "pwd", "secret", "secrect", "signature", "credential"),
    *("authorization", "jwt", "sessid", "sessionid"),
    f"(?:api|app|access|auth|private|session|client|license){_in_any_spelling('_.-')}?key",
)
AS_A_WHOLE_NAME = ("key", "pass", "auth", "sig", "otp")
_REST_OF_A_NAME = f"(?:[0-9a-z]|{_in_any_spelling('_.[]-')})*"
_QUOTE = rf"""\\?{_in_any_spelling('"')}"""
_JSON_COLON = f"{_QUOTE}{_in_any_spelling(':')}"
# OAuth calls its secret `code`, as shops do their products. The secret is the longer by far.
_CODE, _LONG_VALUE = "[?&#]code=", "(?:[0-9a-z._~/-]|%2F){20}[^&#]*"
_UP_TO_AN_ENCODED_AMPERSAND = "(?:[^&#%]|%[^2&#]|%2[^6&#])+"


def redact(urls: pl.Series, also: Sequence[str] = ()) -> pl.Series:
    """`also` holds more parameter names."""
    whole = "|".join([*AS_A_WHOLE_NAME, *map(literal, also)])
    name = (
        f"(?:(?:{'|'.join(ANYWHERE_IN_A_NAME)}){_REST_OF_A_NAME}"
        f"|{_in_any_spelling('?&;#')}(?:{whole}))"
    )
    distinct = urls.unique()
    has_secret = f"(?i){name}(?:{_in_any_spelling('=')}|{_JSON_COLON})|://[^/]*@"
    secret = distinct.filter(distinct.str.contains(f"{has_secret}|{_CODE}"))
    if secret.is_empty():
        return urls
    before_and_value = (
        # A parameter in the path, as in /a;jsessionid=1?b=2, ends where the query begins.
        f"^([^?=]*{name}=)[^?&#]+|({name}=)[^&#]+",
        # A URL inside a URL has its `=` and `&` encoded.
        f"({name}{_encoded('=')}){_UP_TO_AN_ENCODED_AMPERSAND}",
        # JSON inside a URL is cut from the secret on, as its end is hard to be sure of.
        f"({name}{_JSON_COLON})[^&#]+",
        f"({_CODE}){_LONG_VALUE}",
    )
    redacted = secret
    for pattern in before_and_value:
        redacted = redacted.str.replace_all(f"(?i){pattern}", "${1}${2}REDACTED")
    redacted = redacted.str.replace_all(r"(://[^/?#@: ]*:)[^/?# ]+@", "${1}REDACTED@")
    return urls.replace(secret, redacted)


def safe_excerpt(starts: pl.Series, also: Sequence[str] = ()) -> pl.Series:
    """Redact the starts of broken lines, and stop at anything like a form, a header or JSON."""
    in_query = r'\?[^ \t"]*'
    before_a_form = redact(starts, also).str.extract(rf"(?s)^(\{{?(?:{in_query}|[^={{])*)")
    header = "|".join([*ANYWHERE_IN_A_NAME, "cookie"])
    return before_a_form.str.replace(f"(?is)((?:{header})[a-z_-]*[:'\"]).*", "${1}")
