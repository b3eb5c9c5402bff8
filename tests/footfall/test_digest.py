"""`footfall digest`, on a week of steady traffic and one day with a rush."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from footfall.dashboard.page import words
from footfall.status import PROBLEMS
from tests.logs import GOOGLEBOT, line
from tests.nights import Site

SHANGHAI = ZoneInfo("Asia/Shanghai")
TODAY = datetime.now(SHANGHAI).date()
YESTERDAY = TODAY - timedelta(1)
RUSH = "/sale<b>`[x](y)`/198.51.100.7"


def day_of(day, hours=24, rush=0):
    """A visitor every half hour. The rush comes from Baidu, and brings Googlebot."""
    stamp = day.strftime("%d/%b/%Y")
    lines = [
        line(ip=f"192.0.2.{n + 1}", day=stamp, time=f"{n // 2:02}:{n % 2 * 30 + 29}:00")
        for n in range(hours * 2)
    ]
    for n in range(rush):
        when = {"day": stamp, "time": f"12:{n:02}:00"}
        lines.append(
            line(RUSH, ip=f"124.79.172.{n + 1}", referrer="https://www.baidu.com/", **when)
        )
        lines.append(line(agent=GOOGLEBOT, **when))
    return "".join(lines)


@pytest.fixture(scope="module")
def shop(footfall, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("shop"), footfall)
    week = [day_of(TODAY - timedelta(back)) for back in range(8, 1, -1)]
    site.write("access.log", "".join([*week, day_of(YESTERDAY, rush=12), day_of(TODAY, hours=7)]))
    site.run("--config", site.settings("[page_views]\nbehaviour = false"))
    return site


def digest(shop, *options):
    return re.sub(" +", " ", shop.command("digest", *options).stdout)


def test_yesterday_against_the_same_weekday_with_what_changed(shop):
    text, before = digest(shop, "--day", YESTERDAY), YESTERDAY - timedelta(7)
    assert f"Against {before:%a} {before.day} {before:%b %Y}." in text
    assert "Page views 60 +25.0% (48)" in text
    assert "New visitors 12 -75.0% (48)" in text
    for cause in ("/sale<b>`[x](y)`/[address]", "Baidu · Search", "Shanghai", "Googlebot"):
        assert f"+12 {cause} (0 → 12)" in text
    assert "nothing that needs a person" in text
    assert digest(shop) == text or datetime.now(SHANGHAI).date() != TODAY


def test_an_unfinished_day_is_compared_hour_for_hour(shop):
    text = digest(shop, "--day", TODAY)
    assert "00:00 to 06:00" in text
    assert "Page views 12 0.0% (12)" in text
    assert "What changed" not in text


def test_days_that_cannot_be_compared_or_have_no_log(shop):
    assert "nothing is compared" in digest(shop, "--day", TODAY - timedelta(3))
    assert "no log for Tue 10 Mar 2020" in digest(shop, "--day", "2020-03-10")


def test_log_text_stays_text_in_markdown_and_html(shop):
    assert "`/sale%3Cb>%60[x](y)%60/[address]`" in digest(
        shop, "--day", YESTERDAY, "--output", "markdown"
    )
    html = digest(shop, "--day", YESTERDAY, "--output", "html")
    assert "/sale&lt;b&gt;" in html
    assert "198.51" not in html


def test_trouble_comes_first_in_either_language(shop):
    english, chinese = (
        digest(shop, "--day", YESTERDAY, "--max-age", "-48", "--language", each)
        for each in ("en", "zh")
    )
    assert english.index("Are logs still arriving?") < english.index("Page views")
    assert chinese.index("日志是否仍在产生") < chinese.index("浏览量 60 +25.0%")
    assert "上海" in chinese
    assert words("zh")["digest"]["problems"].keys() == PROBLEMS.keys() - {"other"}
