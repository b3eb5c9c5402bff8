"""Makes log text fit to be mailed: no addresses, no visitor ids, and a bounded length."""

import hmac
import ipaddress
import re

LONGEST = 300
ADDRESS = "[address]"

# Each pattern below needs one of these, and most labels have none.
_WORTH_A_LOOK = re.compile(r"[:%=]|[0-9][.-][0-9]")
# Only the word before it tells a four-part version number from an address.
_IPV4 = re.compile(
    r"(?P<version>\bv|\b(?:versions?|releases?)[-/_= ])?(?<![0-9])[0-9]+(?:\.[0-9]+){3,}",
    re.IGNORECASE,
)
_LIKE_IPV6 = re.compile(r"(?<![0-9a-f])[0-9a-f]*(?:(?::|%3a)[0-9a-f]*){2,}", re.IGNORECASE)
# As in ec2-192-0-2-1.example.com. Without the domain after it, this would hide dates in paths.
_IN_HOST_NAME = re.compile(
    r"(?<![0-9])[0-9]{1,3}(?:-[0-9]{1,3}){3,7}(?=[a-z0-9-]{0,63}(?:\.[a-z0-9-]+){2})", re.IGNORECASE
)
_NAMED_ID = re.compile(
    r"((?:sess(?:ion)?|visitor|client)[_-]?id=|\b(?:sid|vid|uid|guid)=)[^;&/?#\s]+", re.IGNORECASE
)


def label(text: str, secret: str | None = None) -> str:
    """With a `secret`, a label that hides anything ends in a tag, so that it stays its own row.

    The secret keeps anyone from trying every address until one gives that tag.
    """
    shown = text
    if _WORTH_A_LOOK.search(text):
        shown = _LIKE_IPV6.sub(_without_ipv6, _IPV4.sub(_without_ipv4, text))
        shown = _NAMED_ID.sub(r"\1[id]", _IN_HOST_NAME.sub(ADDRESS, shown))
    if len(shown) > LONGEST:
        shown = f"{shown[:LONGEST]}…"
    if shown == text or secret is None:
        return shown
    return f"{shown} #{hmac.digest(secret.encode(), text.encode(), 'sha256').hex()[:6]}"


def _without_ipv4(found: re.Match[str]) -> str:
    return found[0] if found["version"] else ADDRESS


def _without_ipv6(found: re.Match[str]) -> str:
    text = found[0].lower().replace("%3a", ":")
    # A port may follow it, or a word that ends in a hex digit and a colon may come before it.
    readings = (text, text.rpartition(":")[0], text.partition(":")[2])
    # Names in source code, such as Face::add, have the same shape but no digit.
    has_digit = any(character.isdigit() for character in text)
    return ADDRESS if has_digit and any(map(_is_ipv6, readings)) else found[0]


def _is_ipv6(text: str) -> bool:
    try:
        ipaddress.IPv6Address(text)
    except ValueError:
        return False
    return True
