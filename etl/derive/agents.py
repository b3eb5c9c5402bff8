"""What a user agent says: browser, system and device for people, name and category for bots."""

import re
from functools import cache
from importlib.metadata import version
from operator import attrgetter
from typing import NamedTuple

from ua_parser import load_lazy_builtins
from ua_parser_rs import OSExtractor, UserAgentExtractor

from etl.derive.bots import find_bot


class Agent(NamedTuple):
    """None means not known. A bot has no browser, system or device, whatever it claims."""

    browser: str | None = None
    browser_version: str | None = None
    os: str | None = None
    device: str | None = None
    bot: str | None = None
    bot_category: str | None = None


# Real agents end long before this; the bound keeps the cost of a huge one flat.
_LONGEST = 1000

# Browsers and in-app browsers that ua-parser reports as the engine they embed. The first match
# wins, so an app stands before the browser whose token it also carries (WeChat and QQ's engine).
_BROWSERS = [
    ("WeCom", r"wxwork/([0-9]+)"),
    ("WeChat", r"MicroMessenger/?([0-9]*)"),
    ("DingTalk", r"DingTalk[/(]([0-9]+)"),
    ("Alipay", r"AlipayClient/([0-9]+)"),
    ("Taobao", r"AliApp\(TB/([0-9]+)"),
    ("Weibo", r"__weibo__([0-9]+)"),
    ("Douyin", r"aweme(?:_lite)?[_/]"),
    ("Xiaohongshu", r"xhsdiscover|XiaoHongShu"),
    ("Feishu", r"Lark/([0-9]+)"),
    ("Quark", r"Quark(?:PC)?/([0-9]+)"),
    ("QQ", r" QQ/([0-9]+)"),
    ("Baidu", r"baiduboxapp/([0-9]+)"),
    ("Sogou Browser", r"SogouMobileBrowser/([0-9]+)|SogouMSE|MetaSr"),
    ("360 Browser", r"(?:Qihoo|QH)Browser/([0-9]+)|360[SE]E|360 Aphone|360[Bb]rowser"),
    ("QQ Browser", r"QQBrowser/([0-9]+)"),
    ("Huawei Browser", r"HuaweiBrowser/([0-9]+)"),
]

# One name for a product on every device, since the device has a column of its own.
_NAMES = {
    "Chrome Mobile": "Chrome",
    "Chrome Mobile iOS": "Chrome",
    "Chrome Mobile WebView": "Android WebView",
    "Mobile Safari": "Safari",
    "MobileSafari": "Safari",
    "Mobile Safari UI/WKWebView": "iOS WebView",
    "Firefox Mobile": "Firefox",
    "Firefox iOS": "Firefox",
    "Edge Mobile": "Edge",
    "Opera Mobile": "Opera",
    "IE Mobile": "IE",
    "QQ Browser Mobile": "QQ Browser",
    "Sogou Explorer": "Sogou Browser",
    "MiuiBrowser": "Xiaomi Browser",
    "Mac OS X": "macOS",
    "Mac OS": "macOS",
}

# Python skips ahead quickly only if each choice begins with a letter.
_TELEVISION = re.compile(
    r"TV(?:\b(?<!\wTV)|(?<=SmartTV)|(?<=AppleTV)|(?<=GoogleTV)|(?<=HbbTV)|(?<=MiTV))"
    r"|AFT(?<!\wAFT)[A-Z]|CrKey|PlayStation|Xbox|Nintendo|Roku"
)
_TABLET = re.compile(
    r"iPad|Tablet(?! PC)|Kindle|Silk/|PlayBook|MatePad|MediaPad| Pad\b|SM-[TX][0-9]"
)
_MOBILE = re.compile(r"Mobi|Phone|iPod|Opera Mini|Symbian|MIDP|BlackBerry|UCWEB")
_DESKTOP = re.compile(r"Windows|Macintosh|X11|CrOS|\(PC;|Linux (?:x86|i686)")


def describe(user_agent: str) -> Agent:
    """Everything that this user agent says. Costs tens of microseconds: cache it per value."""
    text = user_agent[:_LONGEST]
    if bot := find_bot(text):
        return Agent(bot=bot.name, bot_category=bot.category)
    browsers, systems = _extractors()
    found, platform = browsers.extract(text), systems.extract(text)
    browser = _name(found.family) if found else None
    major = found.major if found and browser else None
    system = _name(platform.family) if platform else None
    if "HarmonyOS" in text or "OpenHarmony" in text:
        system = "HarmonyOS"
    return Agent(browser, major, system, _device(text, system))


def data_versions() -> dict[str, str]:
    """The versions of the two pattern collections, which decide what `describe` answers."""
    return {name: version(name) for name in ("ua-parser-builtins", "crawler-user-agents")}


@cache
def _extractors() -> tuple[UserAgentExtractor, OSExtractor]:
    """ua-parser's own engine. Its Python wrapper would cost as much again as the matching."""
    # The device patterns name makes and models, which we do not store. They would double the cost.
    browsers, systems, _ = load_lazy_builtins()
    rule = attrgetter("regex", "family", "major", "minor", "patch", "patch_minor")
    # It takes the version from the second group.
    own = [(f"({pattern})", name, None, None, None, None) for name, pattern in _BROWSERS]
    return UserAgentExtractor([*own, *map(rule, browsers)]), OSExtractor(map(rule, systems))


def _name(family: str) -> str | None:
    return None if family == "Other" else _NAMES.get(family, family)


def _device(text: str, system: str | None) -> str | None:
    if _TELEVISION.search(text):
        return None
    if _TABLET.search(text):
        return "tablet"
    if _MOBILE.search(text):
        return "mobile"
    if system == "Android":
        # Android browsers leave "Mobile" out on tablets only; apps never write it.
        return "tablet" if "Safari/" in text else "mobile"
    if system == "iOS":
        return "mobile"
    return "desktop" if _DESKTOP.search(text) else None
