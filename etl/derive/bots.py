"""Recognises bots by user agent: our own table, then crawler-user-agents, then self-description."""

import json
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import ua_parser_rs


class Bot(NamedTuple):
    """A program that makes requests by itself, and what it makes them for."""

    name: str
    category: str


# Pattern, name, category: bots that crawler-user-agents lacks or names badly. These come first.
_OWN = [
    (r"kube-probe/", "kube-probe", "monitoring"),
    (r"ELB-HealthChecker", "ELB-HealthChecker", "monitoring"),
    (r"Route53-Health-Check", "Route 53 health check", "monitoring"),
    (r"GoogleHC/", "GoogleHC", "monitoring"),
    (r"SLBHealthCheck", "SLBHealthCheck", "monitoring"),
    (r"(?:clb|CLB)-healthcheck", "clb-healthcheck", "monitoring"),
    (r"Consul Health Check", "Consul", "monitoring"),
    (r"Envoy/HC", "Envoy", "monitoring"),
    (r"^Prometheus/", "Prometheus", "monitoring"),
    (r"DNSPod-Monitor", "DNSPod-Monitor", "monitoring"),
    (r"JianKongBao", "JianKongBao", "monitoring"),
    (r"\(internal dummy connection\)", "Apache dummy connection", "monitoring"),
    (r"^ApacheBench/", "ApacheBench", "monitoring"),
    (r"Edge Health Probe", "Azure Front Door", "monitoring"),
    (r"^AlwaysOn$", "Azure Always On", "monitoring"),
    (r"^WordPress/|verifying pingback|Incutio XML-RPC", "WordPress", "other"),
    (r"Sogou [\w ]*[Ss]pider|Sogou blog|Sogou-Test", "Sogou Spider", "search"),
    (r"360[Ss]pider|HaosouSpider", "360Spider", "search"),
    (r"baidu\.com/search/spider", "Baiduspider", "search"),
    (r"Sosospider|Sosoimagespider", "Sosospider", "search"),
    (r"YoudaoBot|YodaoBot", "YoudaoBot", "search"),
    (r"EasouSpider", "EasouSpider", "search"),
    (r"JikeSpider", "JikeSpider", "search"),
    (r"YandexBot/", "YandexBot", "search"),
    (r"RankSonic", "RankSonic", "seo"),
    (r"Bytespider", "Bytespider", "ai"),
    (r"Alibaba\.Security\.Heimdall", "Alibaba Heimdall", "scanner"),
    (r"^Java/|^Java-http-client/", "Java", "library"),
    (r"Jakarta Commons-HttpClient", "Apache-HttpClient", "library"),
    (r"^python-urllib3/", "urllib3", "library"),
    (r"^GRequests/", "GRequests", "library"),
    (r"^PycURL/", "PycURL", "library"),
    (r"^PHP/|^PHP$|^HTTP_Request2|^Zend_Http_Client", "PHP", "library"),
    (r"^GuzzleHttp/", "Guzzle", "library"),
    (r"^Ruby$|^Faraday v", "Ruby", "library"),
    (r"^node$|^undici", "Node.js", "library"),
    (r"^PostmanRuntime/", "Postman", "library"),
    (r"PowerShell/", "PowerShell", "library"),
]

# Patterns in crawler-user-agents that match people: the HTTP client of most Android apps, Sogou's
# browsers, an Android 15 build number, Facebook's in-app browser and the Kindle's browser.
_PEOPLE = {"okhttp", "Sogou", r"AP3A\.240617\.008", "MetaIAB Facebook", r"^Silk\/"}

# Names shared by a fetcher and by an app that people browse in. Only the app claims to be Mozilla.
_ALSO_APPS = {"WhatsApp", "Viber", "Sonic", "Fluid", r"Tumblr\/", r"Notion\/", r"Operator\/"}

_CATEGORIES = {
    "search-engine": "search",
    "ai-crawler": "ai",
    "seo": "seo",
    "monitoring": "monitoring",
    "scanner": "scanner",
    "feed-reader": "feed",
    "social-preview": "preview",
    "http-library": "library",
    "advertising": "ads",
    "archiver": "archive",
    "academic": "research",
    "browser-automation": "automation",
}

# Phones are called anything (CUBOT, HTC Butterfly, Wiko Fever), so the model is never evidence.
_PHONE_MODEL = re.compile(
    r"(?<=Android)[ 0-9.]*;(?: ?(?:U|[a-z]{2}[-_][A-Za-z]{2}|HarmonyOS);)*[^;()]*|(?i:cubot)"
)

# The words with which unlisted bots describe themselves, tried last.
_SELF_DESCRIBED = [
    (r"[\w-]*(?:[Hh]ealth-?[Cc]heck)[A-Za-z]*", "monitoring"),
    (r"[\w-]*(?:Feed[Ff]etcher|Feed[Pp]arser|RSS ?Reader)", "feed"),
    (r"^.*[0-9] [Ss]ubscriber", "feed"),
    (r"[\w-]+(?:[Bb]ot|[Ss]pider|[Cc]rawler|[Ss]craper|Fetcher)\b", "other"),
    # No browser leaves a contact address.
    (r"compatible; ?[A-Za-z][^()]*https?://", "other"),
    (r"^[A-Za-z].*[(+ ]https?://", "other"),
    (r"\b(?:[Bb]ot|BOT|[Ss]pider|[Cc]rawler|[Ss]craper)\b", "other"),
]

# Agents that try to pass for a browser's, and that no browser sends.
_IMITATIONS = [
    r"Mozlila|Bulid/|Moblie|^Mozilla/[0-9.]+ \(compatible;?\)$",
    r"""^["']Mozilla|^User-Agent:""",
]

_LONGEST_NAME = 40


class _Rule(NamedTuple):
    pattern: str
    name: str | None  # None takes the name from the text that matched.
    category: str


def find_bot(user_agent: str) -> Bot | None:
    """The bot that sends this user agent, or None for a person."""
    rules, matcher = _rules()
    text = _PHONE_MODEL.sub("", user_agent)
    found = matcher.extract(text)
    if found is None:
        return None
    rule = rules[int(found.family)]
    return Bot(rule.name or _tidy(found.major or ""), rule.category)


_LISTED = "crawleruseragents/crawler-user-agents.json"


@cache
def _rules() -> tuple[list[_Rule], ua_parser_rs.UserAgentExtractor]:
    rules = [_Rule(*row) for row in _OWN]
    # Importing the package would read this file in the locale's encoding, and fail under GBK.
    listed = distribution("crawler-user-agents").locate_file(_LISTED)
    for entry in json.loads(Path(str(listed)).read_bytes()):
        pattern = entry["pattern"]
        if pattern in _PEOPLE:
            continue
        tags = [_CATEGORIES[tag] for tag in entry.get("tags", []) if tag in _CATEGORIES]
        category = tags[0] if tags else "other"
        rules.append(_Rule(f"^{pattern}" if pattern in _ALSO_APPS else pattern, None, category))
    rules += [_Rule(pattern, None, category) for pattern, category in _SELF_DESCRIBED]
    rules += [_Rule(pattern, "Imitation of a browser", "other") for pattern in _IMITATIONS]
    # ua-parser's engine picks the few candidate patterns by their literal text in one scan, which
    # costs microseconds where the package's own matcher tries all 1,500. It reports the first
    # match as a browser: here the family is the rule's number and the version is the matched text.
    matcher = ua_parser_rs.UserAgentExtractor(
        (f"(({rule.pattern}))", str(number), None, None, None, None)
        for number, rule in enumerate(rules)
    )
    return rules, matcher


def _tidy(matched: str) -> str:
    """The name alone: no version, address scheme or punctuation."""
    text = re.sub(r"^(?:compatible|https://|www\.|[ ;(])+", "", matched)
    name = re.split(r"[/(;+]| v?[0-9]| https?:", text)[0].strip(" -_)")[:_LONGEST_NAME]
    return "unnamed" if name in ("", "Mozilla") else name
