import polars as pl
import pytest
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from etl.derive.networks import Networks
from etl.errors import UsageError
from scripts.build_networks import starts
from tests.logs import line

# The numbers are the regional registries'.
KNOWN = {
    "202.96.134.133": (4134, "China Telecom", "carrier"),
    "240e:0:1::1": (4134, "China Telecom", "carrier"),
    "123.125.81.6": (4808, "China Unicom", "carrier"),
    "211.136.192.6": (56040, "China Mobile", "carrier"),
    "166.111.4.100": (4538, "CERNET", "education"),
    "3.80.0.1": (14618, "Amazon.com, Inc.", "hosting"),
    "1.1.1.1": (13335, "Cloudflare, Inc.", "proxy"),
    "2606:4700::1111": (13335, "Cloudflare, Inc.", "proxy"),
    "73.65.0.1": (7922, "Comcast Cable Communications, LLC", "other"),
    "10.1.2.3": (None, None, "private"),
    "::1": (None, None, "private"),
    **dict.fromkeys(["192.0.2.1", "example.com", "1.2.3.4.5", "1.2.3.999", "2001:x"], (None,) * 3),
}


def test_the_packaged_networks():
    assert dict(zip(KNOWN, Networks(None)(pl.Series(list(KNOWN))).rows(), strict=True)) == KNOWN


@pytest.mark.parametrize(
    "record",
    [
        {"autonomous_system_number": 64500, "autonomous_system_organization": "CHINANET-BACKBONE"},
        {"asn": "AS64500", "as_name": "Chinanet"},
    ],
)
def test_any_asn_database(site, tmp_path, record):
    writer = MMDBWriter()
    writer.insert_network(IPSet(["192.0.2.0/24"]), record)
    writer.to_db_file(str(path := tmp_path / "asn.mmdb"))
    site.write("a.log", line() + line(ip="2001:db8::1"))
    site.clean(config=site.settings(f"asn = '{path}'"))
    assert site.query("SELECT asn, network FROM events ORDER BY ip") == [
        (64500, "China Telecom"),
        (None, None),
    ]


def test_another_kind_of_database_is_refused(shared):
    with pytest.raises(UsageError, match="is not an ASN database"):
        Networks(shared / "geo/GeoIP2-City-Test.mmdb")


def test_neighbours_are_merged_and_gaps_marked():
    schema = {"first": pl.UInt64, "last": pl.UInt64, "asn": pl.Int64}
    ranges = pl.DataFrame([(5, 9, 1), (10, 19, 1), (20, 29, 2), (40, 49, 2)], schema, orient="row")
    assert starts(ranges).rows() == [(0, None), (5, 1), (20, 2), (30, None), (40, 2), (50, None)]
