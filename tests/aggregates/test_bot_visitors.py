"""Made-up people and bots of every kind, judged by the pipeline. Each is known by its address."""

import random
from itertools import count

import pytest

from tests.equality import tables
from tests.logs import CHROME, IPHONE, line
from tests.nights import Site

HOME, AMAZON, CLOUDFLARE, AKAMAI, TELECOM = "73.65", "3.80", "172.71", "172.225", "114.85"
UNROUTED = "240.1"
SITE, GOOGLE = "https://example.com/", "https://www.google.com/"
FIREFOX = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0"
NOKIA = "Nokia6300/2.0 (05.00) Profile/MIDP-2.0 Configuration/CLDC-1.1"


class Traffic:
    def __init__(self, day=10):
        self.lines, self.expected, self._numbers, self.day = [], {}, count(1), day

    def visitor(self, reason, urls, block=HOME, pause=20, ip=None, referrer="-", follows=False, **how):  # fmt: skip
        number = next(self._numbers)
        ip = ip or f"{block}.{number // 200}.{number % 200 + 1}"
        self.expected[ip, how.get("agent", CHROME)] = reason
        for n, url in enumerate(urls):
            second = 3600 + number + int(n * pause)
            clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
            is_from_site = n and (follows or url.endswith(".css"))
            status = 404 if url.startswith(("/.", "/admin")) else 200
            fields = {"status": status, "referrer": SITE if is_from_site else referrer} | how
            self.lines.append(line(url, ip=ip, time=clock, day=f"{self.day}/Mar/2026", **fields))

    def readers(self, how_many=12, **how):
        for _ in range(how_many):
            self.visitor(None, ["/", "/a.css", "/b"], follows=True, referrer=GOOGLE, **how)
        return self


def pages(how_many):
    return [f"/p{number}" for number in range(how_many)]


def own_assets():
    traffic = Traffic().readers(20)
    bot = person = traffic.visitor
    bot("secrets", ["/", "/a.css", "/.env"], ip="73.65.200.1")
    bot("admin_pages", ["/", "/wp-login.php"])
    bot("admin_pages", ["/", "/admin/", "/admin.php", "/administrator/"])
    bot("robots_txt", ["/robots.txt", "/", "/b"], follows=True)
    bot("rate", pages(90), pause=0.5, follows=True)
    bot("rate", [*pages(700), "/a.css"], pause=0.1)
    bot("referrer_spam", ["/"], referrer="http://semalt.com/")
    bot("hosting", ["/"], AMAZON)
    bot("malformed_agent", ["/"], agent="Mozilla/5.0")
    bot("outdated_browser", ["/"], agent=FIREFOX.format(64))
    for _ in range(12):
        bot("referrer_spam", ["/"], referrer="http://cheap-pills.example/")
    for _ in range(250):
        bot("crowd", ["/"], agent=FIREFOX.format(140))
    for number in range(30):  # A network that no list has.
        bot("hosting", ["/"], "86.11", agent=FIREFOX.format(120 + number % 9))
    bot("secrets", ["/", "/.env"], UNROUTED)

    for number in range(30):  # Addresses of no known network are not one network.
        person(None, ["/"], UNROUTED, agent=FIREFOX.format(120 + number % 9))
    person(None, ["/", "/a.css"], ip="73.65.200.1", agent=IPHONE)  # Beside the one who probes.
    person(None, ["/", "/a.css"], AMAZON)  # A VPN.
    person(None, ["/", "/b"], AMAZON, follows=True)  # With a warm cache too.
    person(None, ["/"], AMAZON, status=304)
    person(None, ["/"], AKAMAI, agent=IPHONE)  # iCloud Private Relay.
    person(None, ["/"])  # A warm cache.
    person(None, ["/"], agent=NOKIA)
    person(None, ["/", "/a.css"], agent=FIREFOX.format(64))
    person(None, ["/"], TELECOM, agent=CHROME.replace("126.0.0.0", "86.0.4240.198"))
    person(None, ["/", "/wp-login.php", "/wp-admin/"], follows=True)  # The owner.
    person(None, ["/", "/a.css", "/robots.txt"])
    person(None, ["/a.css", *pages(900)], pause=1, follows=True)  # A school.
    for _ in range(80):
        person(None, ["/"], agent="okhttp/4.12.0")
    return traffic


def assets_on_a_cdn():
    traffic = Traffic()
    for _ in range(60):
        traffic.visitor(None, ["/"], referrer=GOOGLE)
    traffic.visitor(None, ["/", "/b"], follows=True)
    traffic.visitor(None, ["/", "/uploads/a.png"])
    traffic.visitor(None, ["/"], AMAZON)
    traffic.visitor(None, ["/"], agent=FIREFOX.format(64))
    traffic.visitor(None, pages(600), pause=1, follows=True)
    traffic.visitor("hosting", ["/"], AMAZON, agent=FIREFOX.format(64))
    traffic.visitor("secrets", ["/", "/.git/config"])
    traffic.visitor("rate", pages(200), pause=0.2)
    return traffic


def behind(block):
    """The log has the CDN's addresses, and not the clients'."""
    traffic = Traffic().readers(block=block)
    for _ in range(30):
        traffic.visitor(None, ["/"], block)
    traffic.visitor(None, pages(700), block, pause=0.1)
    traffic.visitor(None, ["/", "/a.css", "/.env"], block)
    return traffic


SITES = {
    "own assets": own_assets,
    "assets on a CDN": assets_on_a_cdn,
    "behind Cloudflare": lambda: behind(CLOUDFLARE),
    "behind CloudFront": lambda: behind(AMAZON),
    "behind a proxy of its own": lambda: behind("10.0"),
}
VERDICTS = """
    SELECT DISTINCT ip, user_agent, reason FROM events LEFT JOIN bot_visitors USING (day, visitor_key)
"""


def verdicts(site):
    return {(ip, agent): reason for ip, agent, reason in site.query(VERDICTS)}


@pytest.mark.parametrize("name", SITES)
def test_each_visitor_is_judged_rightly(site, name):
    traffic = SITES[name]()
    site.write("a.log", "".join(traffic.lines))
    site.store()
    assert verdicts(site) == traffic.expected
    assert site.query("SELECT uv FROM pv WHERE period = 'day'") == [
        (list(traffic.expected.values()).count(None),)
    ]


def test_spark_agrees_however_the_lines_arrive(site, spark):
    traffic = own_assets()
    lines = random.Random(1).sample(traffic.lines, len(traffic.lines))
    for number, engine in enumerate(["embedded", "spark"]):
        site.write(f"{number}.log", "".join(lines[number::2]))
        site.run("--engine", engine)
    assert verdicts(site) == traffic.expected


def test_a_quiet_day_goes_by_earlier_ones_even_if_they_come_late(site, tmp_path, footfall):
    quiet = Traffic(day=20)
    quiet.visitor("hosting", ["/"], AMAZON)
    site.write("quiet.log", "".join(quiet.lines))
    site.store()
    assert site.count("page_views") == 1
    site.write("earlier.log", "".join(Traffic(day=10).readers().lines))
    site.store()
    assert site.query("SELECT day(day), reason FROM bot_visitors") == [(20, "hosting")]
    at_once = Site(tmp_path / "at-once", footfall)
    at_once.command("run", site.logs)
    assert tables(site.warehouse) == tables(at_once.warehouse)


def test_a_first_request_with_no_cookie_yet_is_its_browsers(site):
    traffic = Traffic().readers()
    traffic.visitor(None, ["/", "/a.css"], AMAZON)
    cookies = [f"c{n // 3}" for n in range(36)] + ["-", "new"]
    site.write("a.log", "".join(f"{t[:-1]} {c}\n" for t, c in zip(traffic.lines, cookies, strict=True)))  # fmt: skip
    layout = '$remote_addr - - [$time_local] "$request" $status $bytes "$http_referer" "$http_user_agent" $uid_got'
    site.run("--log-format", layout)
    assert site.count("page_views") == 25


def test_the_accounting_and_the_reports_give_the_reasons(site):
    traffic = Traffic().readers()
    traffic.visitor("hosting", ["/", "/b"], AMAZON)
    traffic.visitor("secrets", ["/", "/.env"])
    site.write("a.log", "".join(traffic.lines))
    said = " ".join(site.run().stdout.split())
    assert "Disguised bots 3 Page views 24" in said
    assert "hosting 2 secrets 1" in said
    assert site.query("SELECT reason, requests FROM bots ORDER BY 1") == [("hosting", 2), ("secrets", 1)]  # fmt: skip
    assert dict(site.query("SELECT kind, sum(requests) FROM requests GROUP BY 1")) == {
        "page_view": 24,
        "disguised_bot": 3,
        "asset": 12,
        "error": 1,
    }
    assert site.query("SELECT count(*) FROM events WHERE kind = 'page_view'") == [(27,)]

    for setting in ("behaviour = false", "bots = true"):
        site.run("--config", site.settings(f"[page_views]\n{setting}"))
        assert (site.count("page_views"), site.count("bot_visitors")) == (27, 0)
