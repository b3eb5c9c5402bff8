import crawleruseragents
import pytest

from etl.derive.bots import find_bot


def android(model="V2309A", ending=""):
    engine = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36"
    return f"Mozilla/5.0 (Linux; Android 14; {model}) {engine} {ending}"


BOTS = {
    "a search engine": ("Mozilla/5.0 (compatible; Baiduspider/2.0)", "Baiduspider", "search"),
    "Sogou's crawler": ("Sogou inst spider/4.0", "Sogou Spider", "search"),
    "an AI crawler": ("Mozilla/5.0 (compatible; GPTBot/1.2)", "GPTBot", "ai"),
    "a crawler dressed as a phone": (android(ending="(Bytespider)"), "Bytespider", "ai"),
    "a command-line client": ("curl/8.5.0", "curl", "library"),
    "a library": ("python-requests/2.32.3", "python-requests", "library"),
    "a headless browser": ("Mozilla/5.0 HeadlessChrome/126.0", "HeadlessChrome", "automation"),
    "a Kubernetes probe": ("kube-probe/1.30", "kube-probe", "monitoring"),
    "a load balancer": ("ELB-HealthChecker/2.0", "ELB-HealthChecker", "monitoring"),
    "DNSPod": ("DNSPod-Monitor/2.0", "DNSPod-Monitor", "monitoring"),
    "a pingback": ("WordPress/6.5; https://example.org; verifying pingback", "WordPress", "other"),
    "WhatsApp's link preview": ("WhatsApp/2.24.10 A", "WhatsApp", "preview"),
    "unlisted, called a spider": ("Mozilla/5.0 (TeapotSpider/3)", "TeapotSpider", "other"),
    "unlisted, with an address": ("Teapot/3 (+https://example.org/about)", "Teapot", "other"),
    "unlisted, compatible": (
        "Mozilla/5.0 (compatible; Tea/3; +http://example.org)",
        "Tea",
        "other",
    ),
    "a library that no list has": ("GRequests/0.10", "GRequests", "library"),
    "a misspelt browser": (
        android().replace("Mozilla", "Mozlila"),
        "Imitation of a browser",
        "other",
    ),
    "compatible with nothing": ("Mozilla/5.0 (compatible)", "Imitation of a browser", "other"),
    "Azure's CDN": ("Edge Health Probe", "Azure Front Door", "monitoring"),
    "Azure's App Service": ("AlwaysOn", "Azure Always On", "monitoring"),
    "unlisted, with subscribers": ("Teapot 12 subscribers", "Teapot", "feed"),
}

PEOPLE = {
    "a CUBOT phone": android("CUBOT X50"),
    "a CUBOT named again by an app": android("X50", "[FBMF/Cubot;FBBD/Cubot]"),
    "a phone named like a crawler": android("zh-cn; HTC Butterfly Build/JRO03C"),
    "an Android build on the crawler list": android("CPH2557 Build/AP3A.240617.008; wv"),
    "Sogou's browser": android(ending="SogouMSE,SogouMobileBrowser/5.30.1"),
    "an Android app": "okhttp/4.12.0",
    "an in-app browser named like a fetcher": android(ending="Viber/22.6"),
    "Internet Explorer is compatible too": "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1)",
}


@pytest.mark.parametrize(("text", "name", "category"), BOTS.values(), ids=BOTS)
def test_bots(text, name, category):
    assert find_bot(text) == (name, category)


@pytest.mark.parametrize("text", PEOPLE.values(), ids=PEOPLE)
def test_people(text):
    assert find_bot(text) is None


def test_the_crawler_lists_own_examples_are_found():
    entries = crawleruseragents.CRAWLER_USER_AGENTS_DATA
    examples = [text for entry in entries for text in entry["instances"]]
    missed = [text for text in examples if find_bot(text) is None]
    # The few that we take for people are left out on purpose.
    assert len(missed) < 0.01 * len(examples), missed
