"""Every report against an independent recount, on real and on generated traffic."""

import json
import re
import shutil
from collections import defaultdict
from datetime import date, datetime
from pathlib import Path

import pytest

from tests.equality import query
from tests.recount import assert_equals_recount, judged, traffic

EXAMPLES = Path(__file__).parents[2] / "conf/examples"
BREAKDOWNS = "hourly provinces cities countries browsers systems devices pages topics hosts page_groups referrers sources campaigns"


@pytest.fixture(scope="module", params=["blog_warehouse", "demo_warehouse"])
def warehouse(request):
    return request.getfixturevalue(request.param)


def test_every_table_equals_the_recount(warehouse):
    assert_equals_recount(warehouse, ["cart", "order"] * ("demo" in str(warehouse.parent.name)))


@pytest.mark.parametrize("name", BREAKDOWNS.split())
def test_a_breakdown_adds_up_to_the_day(warehouse, name):
    days = query(warehouse, "SELECT start, pv FROM pv WHERE period = 'day' ORDER BY 1")
    assert query(warehouse, f"SELECT day, sum(pv) FROM {name} GROUP BY 1 ORDER BY 1") == days


@pytest.fixture(scope="module")
def demo_views(demo_warehouse):
    return [event for event in judged(demo_warehouse) if event.kind == "page_view"]


@pytest.mark.parametrize(
    ("name", "key"), [("pv", None), ("browsers", "browser"), ("hourly", "hour")]
)
def test_a_total_has_exact_uniques(footfall, demo_warehouse, demo_views, name, key):
    groups = defaultdict(list)
    for view in demo_views:
        if date(2026, 6, 3) <= view.day <= date(2026, 6, 12):
            groups[key and getattr(view, key)].append(view)
    options = ["--from", "2026-06-03", "--to", "2026-06-12", "--total", "--output", "json"]
    rows = json.loads(footfall("show", name, *options, "--warehouse", demo_warehouse).stdout)
    assert {row.get(key): (row["pv"], row["uv"], row["ips"]) for row in rows} == {
        value: traffic(views) for value, views in groups.items()
    }


def test_the_blog_is_read_whole_and_knows_its_own_hosts(blog_warehouse):
    assert query(blog_warehouse, "SELECT count(*) FROM events GROUP BY day ORDER BY day") == [
        (11347,),
        (3272,),
    ]
    assert query(
        blog_warehouse, "SELECT count(DISTINCT ip), count(*) - count(method) FROM events"
    ) == [(1050, 849)]
    assert query(blog_warehouse, "SELECT count(*) FROM rejects") == [(0,)]
    internal = query(
        blog_warehouse, "SELECT DISTINCT referrer_host FROM referrers WHERE channel = 'internal'"
    )
    assert {("blog.fens.me",), ("www.fens.me",)} <= set(internal)


@pytest.fixture
def blog_under(footfall, blog_warehouse, tmp_path):
    def rebuilt(settings):
        copy = shutil.copytree(blog_warehouse, tmp_path / "warehouse")
        footfall("rebuild", "--warehouse", copy, "--config", EXAMPLES / settings)
        return copy

    return rebuilt


def published(shared, name):
    return {
        tuple(line.split("\t")) for line in (shared / "logs/fensme" / name).read_text().splitlines()
    }


def test_the_published_php_pages(blog_under, shared):
    rows = query(
        blog_under("php-pages.toml"),
        "SELECT day::text, path, sum(pv)::text FROM pages GROUP BY 1, 2",
    )
    assert published(shared, "expected-php-pages.tsv") <= set(rows)
    assert (len(rows), sum(int(views) for *_, views in rows)) == (59, 581)


def test_the_published_allowlist(blog_under, shared):
    rows = query(
        blog_under("page-allowlist.toml"), "SELECT path, sum(pv)::text FROM pages GROUP BY 1"
    )
    assert set(rows) == published(shared, "expected-page-allowlist.tsv")


def test_every_request_as_a_view_equals_a_count_of_the_raw_lines(blog_under, blog_log):
    hours = defaultdict(list)
    for line in blog_log.read_text().splitlines():
        ip, time, agent = re.match(r'(\S+) .*?\[(\S+) .*"(.*)" ?$', line).groups()
        time = datetime.strptime(time, "%d/%b/%Y:%H:%M:%S")
        hours[time.date(), time.hour].append((ip, agent))
    expected = [
        (*hour, len(own), len(set(own)), len(dict(own))) for hour, own in sorted(hours.items())
    ]
    assert (
        query(
            blog_under("every-request.toml"),
            "SELECT day, hour, pv, uv, ips FROM hourly ORDER BY 1, 2",
        )
        == expected
    )


def test_the_tracking_log(footfall, shared, tmp_path):
    footfall("run", shared / "logs/tracking/trackinfo.data", "--warehouse", tmp_path)
    assert query(tmp_path, "SELECT province, page_id FROM events ORDER BY time") == [
        ("Shanghai", None),
        ("Shanghai", "19004"),
    ]
    assert query(tmp_path, "SELECT engine, term, pv FROM search_terms") == [("Baidu", "1号店", 1)]
