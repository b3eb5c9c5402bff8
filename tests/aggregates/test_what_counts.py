"""Pages, downloads, broken links, sites and ignored traffic, through the pipeline."""

import pytest

from tests.logs import GOOGLEBOT, IPHONE, line


def on(host, *arguments, **fields):
    return f"{host}:443 {line(*arguments, **fields)}"


def test_a_download_in_forty_parts_is_one(site):
    parts = [line("/a.pdf", status=206, time=f"12:00:{n:02}") for n in range(40)]
    others = [line("/a.pdf", ip="192.0.2.2"), line("/a.pdf", agent=GOOGLEBOT)]
    site.write("a.log", "".join([*parts, *others, line("/a.pdf", day="11/Mar/2026")]))
    site.run()
    assert site.query("SELECT downloads, requests FROM downloads ORDER BY day") == [(2, 41), (1, 1)]
    assert ",/a.pdf,3,42," in site.command("show", "downloads", "--total", "--output", "csv").stdout


def test_broken_links_are_peoples_with_the_page_that_links(site):
    linked = line("/gone", status=404, referrer="https://example.com/?p=12")
    scanner = [line(url, status=404, ip="192.0.2.9") for url in ("/.env", "/backup")]
    others = [line("/favicon.ico", status=404), line("/gone", status=404, agent=GOOGLEBOT)]
    site.write("a.log", "".join([line(), linked, linked, *scanner, *others]))
    site.run()
    assert site.query("SELECT path, referrer, requests, visitors FROM broken_links") == [
        ("/gone", "https://example.com/?p=12", 2, 1)
    ]


@pytest.mark.parametrize(
    ("settings", "sessions"),
    [
        ("", [("example.com", 2), ("example.org", 1)]),
        ('hosts = ["example.com", "example.org"]', [("example.com", 3)]),
    ],
)
def test_no_session_spans_two_sites(site, settings, sessions):
    hosts = ["www.example.com", "example.org", "m.example.com"]
    site.write("a.log", "".join(on(host, time=f"12:00:0{n}") for n, host in enumerate(hosts)))
    site.run("--config", site.settings(settings))
    assert site.query("SELECT site, views FROM sessions ORDER BY 1") == sessions


def test_a_rule_may_name_the_host_and_a_run_with_no_page_view_says_why(site):
    site.write("a.log", on("shop.example.com") + on("blog.example.com"))
    rule = site.settings("page_views.include = ['nowhere']")
    assert "include under [page_views] admitted none" in site.run("--config", rule).said
    site.run("--config", site.settings(r"page_views.include = ['shop\.example\.com']"))
    assert site.query("SELECT host FROM page_views") == [("shop.example.com",)]


@pytest.mark.parametrize("addresses", ["full", "masked"])
def test_ignored_traffic_is_stored_and_is_no_page_view(site, addresses):
    ignored = [
        on("example.com", ip="203.0.113.7"),
        on("example.com", ip="198.51.100.200"),
        on("example.com", ip="2001:db8:1:2::5"),
        on("example.com", agent=f"{IPHONE} (QA+team)"),
        on("example.com", referrer="https://a.preview.example/"),
        on("www.staging.example.com"),
    ]
    site.write("a.log", "".join([*ignored, on("example.com", ip="203.0.113.8")]))
    settings = site.settings(f"""
        privacy.addresses = "{addresses}"
        [ignore]
        ips = ["203.0.113.7", "198.51.0.0/16", "2001:db8:1:2::/64"]
        agents = "(qa+team)"
        referrers = ["preview.example"]
        hosts = ["staging.example.com"]
    """)
    assert "Ignored 6 Page views 1" in " ".join(site.run("--config", settings).stdout.split())
    site.command("rebuild")
    assert (site.count(), site.count("page_views")) == (7, 1)
