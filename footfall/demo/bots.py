"""What programs request from the demo shop: those that say so, and those that pass for people."""

from collections.abc import Iterator
from random import Random

from footfall.demo.audience import Client
from footfall.demo.visits import Hit, page_url

# Requests a day, the start of the address, and the agent.
_CRAWLERS = [
    (110, "220.181.108", "Baiduspider/2.0; +http://www.baidu.com/search/spider.html"),
    (55, "66.249.66", "Googlebot/2.1; +http://www.google.com/bot.html"),
    (30, "157.55.39", "bingbot/2.0; +http://www.bing.com/bingbot.htm"),
    (70, "110.249.201", "Bytespider; spider-feedback@bytedance.com"),
    (35, "20.171.207", "GPTBot/1.2; +https://openai.com/gptbot"),
    (20, "216.73.216", "ClaudeBot/1.0; +claudebot@anthropic.com"),
    (15, "51.222.253", "AhrefsBot/7.0; +http://ahrefs.com/robot/"),
]
_CHROME = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 "
    "Safari/537.36"
)
_FIREFOX = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0"
_MISSING = ("/.", "/wp-", "/admin", "/phpmyadmin")
_DAY_SECONDS = 86_400


def bot_hits(rng: Random, midnight: int) -> Iterator[Hit]:
    for client, url, second, referrer in [*_declared(rng), *_disguised(rng)]:
        size = 214 if url == "/robots.txt" else rng.randrange(14_000, 52_000)
        status, size = (404, 1320) if url.startswith(_MISSING) else (200, size)
        duration = rng.uniform(0.01, 0.09)
        yield Hit(midnight + second, client, "GET", url, status, size, referrer, duration)


def _declared(rng: Random) -> Iterator[tuple[Client, str, int, str]]:
    """A day's crawling and uptime checks."""
    for requests, network, name in _CRAWLERS:
        client = Client(f"{network}.{rng.randrange(1, 255)}", f"Mozilla/5.0 (compatible; {name})")
        count = round(requests * rng.uniform(0.6, 1.4))
        pages = [page_url(rng, rng.choice(["item", "item", "category"])) for _ in range(count)]
        yield from ((client, u, rng.randrange(_DAY_SECONDS), "-") for u in ["/robots.txt", *pages])
    for second in range(7, _DAY_SECONDS, 1800):
        yield Client("119.29.29.80", "DNSPod-Monitor/2.0"), "/", second, "-"


def _disguised(rng: Random) -> Iterator[tuple[Client, str, int, str]]:
    def visit(
        block: str, urls: list[str], agent: str = _CHROME, referrer: str = "-"
    ) -> Iterator[tuple[Client, str, int, str]]:
        client = Client(f"{block}.{rng.randrange(256)}.{rng.randrange(1, 255)}", agent)
        start = rng.randrange(_DAY_SECONDS - len(urls))
        return ((client, url, start + n, referrer) for n, url in enumerate(urls))

    yield from visit("45.148", ["/", "/.env", "/.git/config"])
    yield from visit("103.152", ["/", "/wp-login.php", "/admin/", "/phpmyadmin/"])
    yield from visit("95.24", ["/robots.txt", "/", page_url(rng, "category")])
    yield from visit("177.32", ["/"], referrer="http://buttons-for-website.example/")
    yield from visit("91.35", ["/"], agent=_FIREFOX.format(64))
    for _ in range(rng.randrange(4, 12)):
        yield from visit(rng.choice(["47.96", "3.80", "159.89"]), [page_url(rng, "item")])
    if rng.random() < 0.15:  # A rival reads every price.
        yield from visit("36.33", [f"/item/{number}" for number in range(101, 341)])
    if rng.random() < 0.1:  # Home computers that someone has hired.
        for _ in range(70):
            yield from visit(rng.choice(["114.85", "125.122"]), ["/"], agent=_FIREFOX.format(135))
