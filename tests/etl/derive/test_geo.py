import json
import random
from importlib.resources import files

import geoip2.database
import maxminddb
import polars as pl
import pytest
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from etl.derive.geo import PACKAGED, Geo, place_of
from etl.errors import UsageError

NOWHERE = (None, None, None)
SHANGHAI = ("CN", "Shanghai", "Shanghai")

ADDRESSES = {
    "Shanghai Telecom": ("124.79.172.1", SHANGHAI),
    "another of its ranges": ("101.85.27.1", SHANGHAI),
    "IPv4 written as IPv6": ("::ffff:101.85.27.1", SHANGHAI),
    "abroad has only a country": ("8.8.8.8", ("US", None, None)),
    "private": ("10.0.0.5", NOWHERE),
    "loopback": ("::1", NOWHERE),
    "reserved for documentation": ("192.0.2.1", NOWHERE),
    "a host name": ("www.shop.example.com", NOWHERE),
    "a number that C reads as 8.8.8.8": ("134744072", NOWHERE),
    "empty": ("", NOWHERE),
    "a NUL": ("8.8.8.8\0", NOWHERE),
}

LAYOUTS = {
    "flat": ({"country_code": "CN", "state1": "Shanghai", "city": "Xuhui"}, SHANGHAI),
    "flat, countries only": ({"country_code": "JP"}, ("JP", None, None)),
    "nested, countries only": ({"country": {"iso_code": "JP"}}, ("JP", None, None)),
    "nested, respelled": (
        {"country": {"iso_code": "CN"}, "subdivisions": [{"names": {"en": "Shanghai Shi"}}]},
        SHANGHAI,
    ),
}


def database(path, record, kind="Test-City"):
    writer = MMDBWriter(database_type=kind)
    writer.insert_network(IPSet(["198.51.100.0/24"]), record)
    writer.to_db_file(str(path))
    return path


@pytest.mark.parametrize(("ip", "expected"), ADDRESSES.values(), ids=ADDRESSES)
def test_packaged_database(ip, expected):
    assert Geo(None).locate(ip) == expected


def test_packaged_database_has_ipv6():
    assert Geo(None).locate("2001:da8::1").country == "CN"  # CERNET


def test_packaged_database_opens_in_geoip2():
    with geoip2.database.Reader(str(files("etl.derive") / "data" / PACKAGED)) as reader:
        found = reader.city("124.79.172.1")
    assert (found.country.iso_code, found.subdivisions[0].iso_code) == ("CN", "SH")


@pytest.mark.parametrize(("record", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(tmp_path, record, expected):
    geo = Geo(database(tmp_path / "own.mmdb", record))
    assert geo.locate("198.51.100.7") == expected
    assert geo.locate("198.51.101.7") == geo.locate("2001:db8::7") == NOWHERE


def test_identity_and_credit_follow_the_file(tmp_path):
    own = Geo(database(tmp_path / "own.mmdb", {"country_code": "JP"}))
    flat = Geo(database(tmp_path / "dbip-city-ipv4.mmdb", {"country_code": "JP"}, "city ipv4"))
    assert own.identity == Geo(tmp_path / "own.mmdb").identity != Geo(None).identity
    assert (Geo(None).is_dbip, flat.is_dbip, own.is_dbip) == (True, True, False)


BAD_FILES = {
    "missing": (lambda path: None, "does not exist"),
    "empty": (lambda path: path.touch(), "not a readable mmdb"),
    "text": (lambda path: path.write_text("1.0.0.0,AU\n"), "not a readable mmdb"),
    "a folder": (lambda path: path.mkdir(), "not a readable mmdb"),
    "another kind": (lambda path: database(path, {"asn": 64500}), "not a City or Country"),
}


@pytest.mark.parametrize(("make", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_named(tmp_path, make, message):
    make(tmp_path / "bad.mmdb")
    with pytest.raises(UsageError, match=f"bad.mmdb.* {message}"):
        Geo(tmp_path / "bad.mmdb")


def test_maxminds_test_database_agrees_with_its_source(shared):
    geo = Geo(shared / "geo/GeoIP2-City-Test.mmdb")
    source = json.loads((shared / "geo/GeoIP2-City-Test.json").read_text(encoding="utf-8"))
    records = [pair for entry in source for pair in entry.items() if "country" in pair[1]]
    assert len(records) > 100
    for network, record in records:
        place = geo.locate(network.partition("/")[0])
        assert place.country == record["country"]["iso_code"], network
        if place.country in ("GB", "SE", "US") and "city" in record:
            assert place.city == record["city"]["names"]["en"], network


def test_remembered_blocks_give_what_the_database_does():
    rng, geo = random.Random(1), Geo(None)
    with maxminddb.open_database(files("etl.derive") / "data" / PACKAGED) as database:
        for _ in range(2):
            ips = [
                f"{rng.choice([1, 58, 103, 124])}.{rng.randrange(40)}.{rng.randrange(256)}.{rng.randrange(256)}"
                for _ in range(10_000)
            ] + ["2001:da8::1"]
            assert geo(pl.Series(ips)).rows() == [place_of(database.get(ip)) for ip in ips]


def test_what_is_no_address_is_nowhere():
    texts = ["1234", "example.com", "58.1.1", "58.01.1.1", "58.1.1.256", "58.1.1.1.example.com", ""]
    assert Geo(None)(pl.Series(texts)).rows() == [NOWHERE] * len(texts)
