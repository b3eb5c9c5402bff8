"""What shoppers request from the demo shop."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple
from urllib.parse import quote

from footfall.demo.audience import Client, pick

SITE = "https://shop.example.com"


class Hit(NamedTuple):
    """One request. `second` counts from the first day's midnight."""

    second: int
    client: Client
    method: str
    url: str
    status: int
    size: int
    referrer: str
    duration: float


_CATEGORIES = {
    "phones": 9,
    "clothing": 8,
    "home": 6,
    "beauty": 5,
    "sports": 4,
    "tea": 3,
    "books": 2,
}
_TERMS = {
    "蓝牙耳机": 14,
    "连衣裙": 12,
    "防晒霜": 11,
    "空气炸锅": 8,
    "跑步鞋": 7,
    "龙井茶": 6,
    "机械键盘": 5,
    "手机壳": 5,
    "露营帐篷": 4,
    "保温杯": 3,
    "iphone 17": 3,
    "父亲节礼物": 2,
}
_TOPICS = {"19004": 8, "20118": 5, "20342": 3, "21007": 2, "21560": 1}
_SALE_TOPIC = "/cms/view.do?topicId=20618"
_SALE_TAGS = "utm_source=sms&utm_medium=message&utm_campaign=618-sale"
_FILES = {"size-guide.pdf": 3, "warranty.pdf": 1}
_RETIRED = ["/item/99", "/promo/spring", "/category/toys"]

# A referrer, or the tags of a campaign's link.
_SOURCES = {
    "-": 30,
    "https://www.baidu.com/s?ie=utf-8&wd={term}": 19,
    "https://www.sogou.com/web?query={term}": 4,
    "https://cn.bing.com/": 5,
    "https://www.google.com/": 3,
    "https://www.xiaohongshu.com/": 9,
    "https://weibo.com/": 3,
    "https://www.zhihu.com/": 2,
    "https://www.doubao.com/": 4,
    "https://chat.deepseek.com/": 3,
    "https://deals.example.org/today": 4,
    "utm_source=douyin&utm_medium=cpc&utm_campaign=summer-new": 5,
    "bd_vid=816352": 3,
    "utm_source=newsletter&utm_medium=email&utm_campaign=weekly-picks": 3,
}
_WECHAT_SOURCES = {
    "-": 4,
    "https://mp.weixin.qq.com/": 4,
    "utm_source=wechat&utm_medium=social&utm_campaign=member-day": 2,
}

_FIRST_PAGES = {"home": 32, "item": 40, "category": 15, "topic": 12, "retired": 1}
_LATER_PAGES = {
    "item": 50,
    "category": 20,
    "search": 14,
    "topic": 6,
    "home": 6,
    "help": 3,
    "retired": 1,
}


def shopping_visit(rng: Random, client: Client, start: int, is_sale: bool) -> Iterator[Hit]:
    """One person's session: pages with their assets and API calls, and perhaps an order."""
    second = start
    url = page_url(rng, pick(rng, _FIRST_PAGES))
    source = pick(rng, _WECHAT_SOURCES if "MicroMessenger" in client.agent else _SOURCES)
    if is_sale and rng.random() < 0.35:
        url, source = _SALE_TOPIC, _SALE_TAGS
    if source.startswith(("utm_", "bd_vid")):
        url, source = f"{url}{'&' if '?' in url else '?'}{source}", "-"
    referrer = source.format(term=quote(pick(rng, _TERMS)))

    def hit(method: str, target: str, status: int, size: int, usual_duration: float) -> Hit:
        duration = usual_duration * rng.lognormvariate(0, 0.6) * (1.8 if is_sale else 1)
        return Hit(second, client, method, target, status, size, referrer, duration)

    buys = rng.random() < (0.05 if client.is_mobile else 0.01)
    fills_cart = buys or rng.random() < 0.08
    bounces = not fills_cart and rng.random() < 0.38
    urls = [url]
    if not bounces:
        urls += [
            page_url(rng, pick(rng, _LATER_PAGES)) for _ in range(1 + int(rng.expovariate(0.35)))
        ]
    if fills_cart:
        urls += [page_url(rng, "item"), "/cart"]
    if buys:
        urls += ["/checkout", "/order/done"]

    if rng.random() < 0.04:
        yield hit("GET", "/index.html", 301, 162, 0.001)
    for number, url in enumerate(urls):
        if url == "/cart":
            yield hit("POST", "/cart/add", 200, 96, 0.06)
        elif url == "/order/done":
            yield hit("POST", "/order/submit", 200, 184, 0.42)
        if url.partition("?")[0] in _RETIRED:
            yield hit("GET", url, 404, 1320, 0.008)
        elif rng.random() < (0.025 if is_sale else 0.002):
            yield hit("GET", url, rng.choice([500, 502, 502, 504]), 552, 1.5)
        else:
            slowness = 0.19 if url.startswith("/search") else 0.045
            yield hit("GET", url, 200, rng.randrange(14_000, 52_000), slowness)
            referrer = SITE + url
            for target, size in _subrequests(rng, url, is_first=number == 0):
                is_api = target.startswith("/api/")
                if not is_api and rng.random() < 0.25:
                    yield hit("GET", target, 304, 0, 0.001)
                else:
                    yield hit("GET", target, 200, size, 0.03 if is_api else 0.004)
        if url.startswith("/item/") and rng.random() < 0.02:
            file = f"/files/{pick(rng, _FILES)}"
            for _ in range(rng.randrange(1, 5)):  # A viewer fetches it in parts.
                yield hit("GET", file, 206, 262_144, 0.05)
        second += 3 + min(int(rng.lognormvariate(3.4, 0.9)), 900)


def page_url(rng: Random, kind: str) -> str:
    match kind:
        case "item":
            # A few best sellers and a long tail.
            return f"/item/{98 + int(3 * 150 ** rng.random())}"
        case "category":
            return f"/category/{pick(rng, _CATEGORIES)}"
        case "topic":
            return f"/cms/view.do?topicId={pick(rng, _TOPICS)}"
        case "search":
            return f"/search?q={quote(pick(rng, _TERMS))}"
        case "help":
            return rng.choice(["/help/shipping", "/help/returns"])
        case "retired":
            return rng.choice(_RETIRED)
        case _:
            return "/"


def _subrequests(rng: Random, url: str, is_first: bool) -> Iterator[tuple[str, int]]:
    """What the browser fetches for a page, with sizes."""
    if is_first:
        yield "/static/shop.css", 38_412
        yield "/static/shop.js", 142_870
    if url.startswith("/item/"):
        item = url.removeprefix("/item/").partition("?")[0]
        yield f"/images/{item}.webp", 40_000 + 97 * int(item)
        if rng.random() < 0.6:
            yield f"/api/stock?item={item}", 74
