"""How believable a user agent is. None of this makes a bot by itself."""

import re

import polars as pl

OUTDATED_AFTER_YEARS = 4
_MALFORMED = re.compile(
    r"^Mozilla/[0-9.]+(?: \([^()]*\)(?: AppleWebKit/537\.36)?)?$"
    r"|^Mozilla/[0-9.]+ (?:[^(]|\(.*Mozilla/)|Chrome/[0-9]+\.[0-9]+\.[0-9]+ "
    r"|\((?!KHTML, like Gecko)KHTML|AppleWebKit/(?!537\.36).* Chrome/(?:[3-9]|1[0-9])[0-9]\."
)
# The last versions for Windows 7 and for older Macs, which many people cannot leave.
_STILL_USED = {("Chrome", 109), ("Edge", 109), ("Firefox", 115)}


def type_of(user_agent: str, browser: str | None) -> str:
    if not user_agent.startswith(("Mozilla/", "Opera/")):
        return "app"
    # Internet Explorer and the browsers of feature phones wrote whatever they liked.
    is_free_form = browser == "IE" or re.search("MIDP|UCWEB|Opera", user_agent[:500])
    return "malformed" if _MALFORMED.search(user_agent[:500]) and not is_free_form else "browser"


def released(browser: str | None, version: str | None) -> float | None:
    """The year, for the browsers that update themselves. It errs on the late side."""
    major = int(version) if version and version.isascii() and version.isdigit() else 0
    if not 0 < major < 1000 or (browser, major) in _STILL_USED:
        return None
    match browser:
        case "Edge" if major < 79:
            return 2019
        case "Chrome" | "Edge":
            return 2010.1 + major / 8 if major < 94 else 2021.8 + (major - 94) / 12
        case "Firefox":
            return 2010.7 + major / 7.7 if major < 72 else 2020.1 + (major - 72) / 12
        case "Safari":
            return 2007 + major if major < 26 else 2000 + major
        case "Yandex Browser":
            return 2001 + major if major > 12 else 2013
        case "IE":
            return 2016 if major < 11 else 2020
        case "Android":
            return 2015
    return None


def type_when_logged() -> pl.Expr:
    year = 1970 + pl.col("day").cast(pl.Int32) / 365.25
    is_outdated = (year - pl.col("released") > OUTDATED_AFTER_YEARS) & (
        pl.col("agent_type") == "browser"
    )
    return pl.when(is_outdated).then(pl.lit("outdated")).otherwise("agent_type")
