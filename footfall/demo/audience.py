"""Who comes to the demo shop: where they live and what they browse with."""

from random import Random
from typing import NamedTuple


class Client(NamedTuple):
    """A person's browser, or a bot."""

    ip: str
    agent: str
    is_mobile: bool = False


# Share of visitors, and /16 blocks that the packaged geo database places there.
REGIONS = {
    "Guangdong": (140, ["119.124", "113.90", "223.210", "125.94"]),
    "Zhejiang": (90, ["125.122", "223.95", "218.0", "220.188"]),
    "Jiangsu": (88, ["223.113", "221.227", "114.223"]),
    "Shanghai": (75, ["114.85", "58.25"]),
    "Beijing": (70, ["223.71", "42.218"]),
    "Shandong": (58, ["112.247", "220.154", "122.5"]),
    "Sichuan": (48, ["182.131", "223.129", "222.215"]),
    "Henan": (44, ["222.142", "221.14"]),
    "Hubei": (38, ["111.172", "171.46"]),
    "Fujian": (36, ["175.44", "222.79", "222.77"]),
    "Hunan": (32, ["223.159", "58.44"]),
    "Hebei": (31, ["222.222", "119.89"]),
    "Anhui": (29, ["220.180", "36.33"]),
    "Liaoning": (23, ["113.224", "123.185"]),
    "Shaanxi": (22, ["113.139", "113.132"]),
    "Chongqing": (21, ["119.85", "183.68"]),
    "Jiangxi": (19, ["220.177", "220.176"]),
    "Tianjin": (16, ["60.27"]),
    "Guangxi": (16, ["113.13"]),
    "Yunnan": (14, ["222.221"]),
    "Shanxi": (13, ["223.15"]),
    "Heilongjiang": (12, ["222.171"]),
    "Guizhou": (10, ["222.86"]),
    "Jilin": (10, ["221.8"]),
    "Inner Mongolia": (8, ["121.56"]),
    "Xinjiang": (6, ["222.80"]),
    "Gansu": (6, ["125.75"]),
    "Hainan": (5, ["112.66"]),
    "Ningxia": (3, ["119.60"]),
    "Qinghai": (2, ["223.221"]),
    "Tibet": (1, ["113.63"]),
    "Hong Kong": (9, ["221.124"]),
    "Taiwan": (6, ["223.200"]),
    "Macao": (1, ["60.246"]),
    "US": (14, ["73.65"]),
    "SG": (8, ["119.234"]),
    "JP": (7, ["114.181"]),
    "MY": (5, ["175.137"]),
    "AU": (4, ["120.145"]),
    "CA": (4, ["24.81"]),
    "GB": (3, ["86.11"]),
    "DE": (2, ["91.35"]),
}

_BLINK = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{chrome}.0.0.0"
_WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
_ANDROID = f"Mozilla/5.0 (Linux; Android 15; {{phone}}) {_BLINK} Mobile Safari/537.36"
_HARMONY = f"Mozilla/5.0 (Phone; OpenHarmony 5.0) {_BLINK} Safari/537.36 ArkWeb/4.1.6.1 Mobile"
_IPHONE = f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) {_WEBKIT}"
_IPAD = f"Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) {_WEBKIT}"
_WINDOWS = f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_BLINK} Safari/537.36"
_MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"
_PHONES = ["V2309A", "PJD110", "23127PN0CC", "SM-S9210", "PGT-AN10", "RMX3888"]

_AGENTS = {
    f"{_ANDROID} MicroMessenger/8.0.58": 17,
    f"{_IPHONE} Mobile/15E148 MicroMessenger/8.0.59": 11,
    f"{_IPHONE} Version/18.5 Mobile/15E148 Safari/604.1": 11,
    _ANDROID: 7,
    f"{_HARMONY} HuaweiBrowser/5.1.5.310": 6,
    f"{_ANDROID} Quark/7.12.0.810": 4,
    f"{_ANDROID} baiduboxapp/15.10.0.10": 4,
    f"{_ANDROID} MQQBrowser/19.1": 3,
    f"{_ANDROID} UCBrowser/17.6.2.1393": 2,
    f"{_IPAD} Version/18.5 Mobile/15E148 Safari/604.1": 4,
    _WINDOWS: 12,
    f"{_WINDOWS} Edg/{{chrome}}.0.0.0": 8,
    f"{_WINDOWS} QIHU 360SE": 3,
    f"{_WINDOWS} SE 2.X MetaSr 1.0": 1,
    f"{_MAC} {_BLINK} Safari/537.36": 3,
    f"{_MAC} {_WEBKIT} Version/18.5 Safari/605.1.15": 2,
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:139.0) Gecko/20100101 Firefox/139.0": 2,
}

_SHARE_RETURNING = 0.38
_SHARE_MOVING = 0.15  # Phones that have been given another address.
_SHARE_SHARING = 0.12  # Newcomers in the same home or office as someone else.
_CUSTOMERS_AT_START = 1200


class Audience:
    """The shop's visitors so far. Some of them come back."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._known = [self._stranger() for _ in range(_CUSTOMERS_AT_START)]

    def next_visitor(self) -> Client:
        """Someone new, or someone who has been here, likelier the more often they have."""
        is_returning = self._rng.random() < _SHARE_RETURNING
        visitor = self._rng.choice(self._known) if is_returning else self._stranger()
        if is_returning and visitor.is_mobile and self._rng.random() < _SHARE_MOVING:
            network = visitor.ip.rsplit(".", 2)[0]
            visitor = visitor._replace(ip=self._address(network))
        elif not is_returning and self._rng.random() < _SHARE_SHARING:
            visitor = visitor._replace(ip=self._rng.choice(self._known[-40:]).ip)
        self._known.append(visitor)
        return visitor

    def _address(self, block: str) -> str:
        return f"{block}.{self._rng.randrange(256)}.{self._rng.randrange(1, 255)}"

    def _stranger(self) -> Client:
        rng = self._rng
        regions = list(REGIONS.values())
        _, blocks = rng.choices(regions, [share for share, _ in regions])[0]
        ip = self._address(rng.choice(blocks))
        template = pick(rng, _AGENTS)
        agent = template.format(chrome=rng.randrange(132, 138), phone=rng.choice(_PHONES))
        return Client(ip, agent, is_mobile="Mobile" in agent and "iPad" not in agent)


def pick(rng: Random, weights: dict[str, int]) -> str:
    """One key, as likely as its weight."""
    return rng.choices(list(weights), list(weights.values()))[0]
