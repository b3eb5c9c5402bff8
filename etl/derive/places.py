"""One spelling for every place, whichever database or log it comes from."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple


class Place(NamedTuple):
    """An ISO 3166-1 alpha-2 code and English names. None means not known."""

    country: str | None = None
    province: str | None = None
    city: str | None = None


class Division(NamedTuple):
    """One of China's province-level divisions, with its ISO 3166-2 code."""

    name: str
    chinese: str
    code: str


DIVISIONS = (
    Division("Beijing", "北京", "CN-BJ"),
    Division("Tianjin", "天津", "CN-TJ"),
    Division("Hebei", "河北", "CN-HE"),
    Division("Shanxi", "山西", "CN-SX"),
    Division("Inner Mongolia", "内蒙古", "CN-NM"),
    Division("Liaoning", "辽宁", "CN-LN"),
    Division("Jilin", "吉林", "CN-JL"),
    Division("Heilongjiang", "黑龙江", "CN-HL"),
    Division("Shanghai", "上海", "CN-SH"),
    Division("Jiangsu", "江苏", "CN-JS"),
    Division("Zhejiang", "浙江", "CN-ZJ"),
    Division("Anhui", "安徽", "CN-AH"),
    Division("Fujian", "福建", "CN-FJ"),
    Division("Jiangxi", "江西", "CN-JX"),
    Division("Shandong", "山东", "CN-SD"),
    Division("Henan", "河南", "CN-HA"),
    Division("Hubei", "湖北", "CN-HB"),
    Division("Hunan", "湖南", "CN-HN"),
    Division("Guangdong", "广东", "CN-GD"),
    Division("Guangxi", "广西", "CN-GX"),
    Division("Hainan", "海南", "CN-HI"),
    Division("Chongqing", "重庆", "CN-CQ"),
    Division("Sichuan", "四川", "CN-SC"),
    Division("Guizhou", "贵州", "CN-GZ"),
    Division("Yunnan", "云南", "CN-YN"),
    Division("Tibet", "西藏", "CN-XZ"),
    Division("Shaanxi", "陕西", "CN-SN"),
    Division("Gansu", "甘肃", "CN-GS"),
    Division("Qinghai", "青海", "CN-QH"),
    Division("Ningxia", "宁夏", "CN-NX"),
    Division("Xinjiang", "新疆", "CN-XJ"),
    Division("Taiwan", "台湾", "CN-TW"),
    Division("Hong Kong", "香港", "CN-HK"),
    Division("Macao", "澳门", "CN-MO"),
)

_OTHER_SPELLINGS = {
    "Inner Mongolia": ["Nei Mongol", "Nei Menggu", "内蒙"],
    "Tibet": ["Xizang"],
    "Macao": ["Macau", "Aomen", "澳門"],
    "Hong Kong": ["Xianggang"],
    "Taiwan": ["台灣", "臺灣"],
}

# Divisions that ISO 3166-1 also lists, and which therefore keep a country code of their own.
_OWN_CODE = {"Hong Kong": "HK", "Macao": "MO", "Taiwan": "TW"}
_BY_OWN_CODE = {code: name for name, code in _OWN_CODE.items()}

# Divisions that are one city. What a database calls a city there is a district or a street.
_ONE_CITY = {"Beijing", "Tianjin", "Shanghai", "Chongqing", "Hong Kong", "Macao"}

_NOT_A_NAME = {
    "",
    "0",
    "xx",
    "zz",
    "null",
    "unknown",
    "未知",
    "全国",
    "局域网",
    "内网ip",
    "保留地址",
}

# What may follow a name without changing the place: its rank, and an autonomous region's people.
_RANK = re.compile(
    r"(?:(?:壮族|回族|维吾尔)?自治区|特别行政区|省|市|地区|盟"
    r"|(?: (?:zhuang|zhuangzu|hui|huizu|uygur|uyghur|uighur))? (?:autonomous region|zizhiqu)"
    r"| (?:province|sheng|municipality|city|shi|prefecture|sar|special administrative region))$"
)


@lru_cache(maxsize=65_536)
def respell(country: str | None, province: str | None, city: str | None) -> Place:
    """The same place in our spelling. Outside China, provinces and cities keep their names."""
    country, province, city = _named(country), _named(province), _named(city)
    code = _countries().get(_key(country)) if country else None
    if code is None and country and not province:
        # Chinese address libraries put the province where the country belongs.
        province, country = (country, None) if _division(country)[0] else (None, country)
    if code in _BY_OWN_CODE:
        return _in_division(_BY_OWN_CODE[code], city)
    if code != "CN" and country is not None:
        return Place(code, province, city)

    division, rest = _division(province) if province else (None, None)
    if division is None and code == "CN":
        division = _division_by_code(province) or _division_of(city)
    if division is not None:
        return _in_division(division, city or rest)
    return Place(code, None if code == "CN" else province, city)


def chinese_cities() -> dict[str, str]:
    """By `province/city`, since two cities can share an English name."""
    rows = _rows("etl.derive", "data", "cities.tsv")
    return {f"{province}/{city}": chinese for province, city, chinese, *_ in rows}


def _in_division(division: str, city: str | None) -> Place:
    if division in _ONE_CITY:
        city = division
    elif city is not None:
        cities, key = _cities()[division], _key(city)
        # "Taiyuanshi" is Taiyuan, but Huangshi is itself; prefectures add their peoples' names.
        long_form = next((cities[short] for short in cities if key.startswith(short)), None)
        city = (
            cities.get(key)
            or cities.get(key.removesuffix("shi"))
            or (long_form if key.endswith("州") else None)
            or city
        )
    return Place(_OWN_CODE.get(division, "CN"), division, city)


def _division(text: str) -> tuple[str | None, str | None]:
    """The division that the text names, and the city after it, as in 广东省/深圳市."""
    if division := _divisions().get(_key(text)):
        return division, None
    for candidate in DIVISIONS:
        if text.startswith(candidate.chinese):
            rest = re.sub(r"^(?:省|市|.{0,3}自治区)?[/| ]*", "", text[len(candidate.chinese) :])
            return candidate.name, rest or None
    return None, None


def _division_by_code(text: str | None) -> str | None:
    return next((each.name for each in DIVISIONS if text in (each.code, each.code[3:])), None)


def _division_of(city: str | None) -> str | None:
    """The division of a city, unless two of them have one of that name."""
    key = _key(city or "")
    matches = [division for division, cities in _cities().items() if key in cities]
    return matches[0] if len(matches) == 1 else None


def _named(text: str | None) -> str | None:
    """The name without a district in brackets, or None for a placeholder."""
    name = re.split(r"[(\uff08]", text or "")[0].strip()
    return None if name.strip("-").lower() in _NOT_A_NAME else name


def _key(name: str) -> str:
    """What all spellings of a name share: no rank, case, accents, spaces or punctuation."""
    bare = _RANK.sub("", name.lower())
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", bare)))


def _rows(package: str, *path: str) -> Iterator[list[str]]:
    for line in files(package).joinpath(*path).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            yield line.split("\t")


@cache
def _countries() -> dict[str, str]:
    # The time zone database lists every code with an English name; our file adds other names.
    rows = [
        *_rows("tzdata", "zoneinfo", "iso3166.tab"),
        *_rows("etl.derive", "data", "countries.tsv"),
    ]
    return {_key(name): row[0] for row in rows for name in row}


@cache
def _divisions() -> dict[str, str]:
    return {
        _key(spelling): name
        for name, chinese, _ in DIVISIONS
        for spelling in (name, chinese, *_OTHER_SPELLINGS.get(name, []))
    }


@cache
def _cities() -> dict[str, dict[str, str]]:
    """By division, since Suzhou, Fuzhou, Taizhou, Yichun and Yulin each name two cities."""
    cities = {
        name: {_key(name): name, _key(zh): name} if name in _ONE_CITY else {}
        for name, zh, _ in DIVISIONS
    }
    for division, name, *spellings in _rows("etl.derive", "data", "cities.tsv"):
        cities[division].update({_key(spelling): name for spelling in (name, *spellings)})
    return cities
