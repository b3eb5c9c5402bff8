"""Seeded traffic that is hard on sessions: it crosses noon and midnight, and shares instants."""

from datetime import datetime, timedelta

from tests.logs import CHROME, GOOGLEBOT, IPHONE, line

SETTINGS = """
log_format = '$remote_addr - - [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" $host $request_time $cookie_uid $cookie_sid'
visitor_cookie = "uid"
session_cookie = "sid"
hosts = ["example.com"]
goals = { order = "^/order", cart = "^/cart" }
page_groups = { Product = "/item/:id" }
"""
GOALS = ["cart", "order"]
FIRST_DAY = datetime(2026, 12, 27)
ADDRESSES = ["124.79.172.1", "1.196.34.1", "192.0.2.1", "8.8.8.8", "2001:db8::1"]
URLS = [
    "/",
    "/a",
    "/item/1?topicId=7",
    "/item/2",
    "/s?q=tea",
    "/?utm_source=mail",
    "/a.css",
    "/cart",
    "/a.pdf",
]
REFERRERS = ["-", "https://www.baidu.com/s?wd=x", "https://example.com/", "https://example.org/"]


def _visit(rng, number, days, has_cookies, has_session_ids):
    edge = FIRST_DAY + timedelta(rng.randrange(days), hours=rng.choice([0, 0, 12]))
    time = edge + timedelta(minutes=rng.randrange(-70, 30), seconds=rng.choice([0, 0, 17]))
    cookie = f"c{rng.randrange(6)}" if has_cookies and rng.random() < 0.7 else "-"
    session = f"s{rng.randrange(8)}" if has_session_ids and number % 3 else "-"
    ip, agent = rng.choice(ADDRESSES), rng.choice([CHROME, CHROME, IPHONE, IPHONE, GOOGLEBOT])
    urls = URLS + ["/.env"] * (number % 9 == 4)
    pauses = [0, 1, 20, 30, 31] + [400, 700] * (session != "-")
    if number == 0:  # It lasts through two midnights and the noons after them.
        time, agent, pauses = FIRST_DAY + timedelta(hours=22), CHROME, [9, 14]
    for _ in range(rng.randrange(1, 8) if number else 220):
        time += timedelta(minutes=rng.choice(pauses))
        if (cookie, session) != ("-", "-") and rng.random() < 0.3:
            ip = rng.choice(ADDRESSES)
        is_order = rng.random() < 0.1
        request = line(
            "/order" if is_order else rng.choice(urls),
            ip=ip,
            day=time.strftime("%d/%b/%Y"),
            time=time.strftime("%H:%M:%S"),
            method="POST" if is_order else "GET",
            status=rng.choice([200] * 12 + [404]),
            referrer=rng.choice(REFERRERS),
            agent=agent,
        )
        host = rng.choice(
            ["example.com"] * 4 + ["m.example.com"] * 4 + ["example.net"] * (number > 0)
        )
        yield time, f"{request[:-1]} {host} {rng.randrange(3000) / 1000} {cookie} {session}\n"


def daily_logs(rng, days, has_cookies=False, has_session_ids=False):
    """Each day's lines. The days span a New Year, where every kind of period ends."""
    visits = (_visit(rng, n, days, has_cookies, has_session_ids) for n in range(days * 14))
    logs = {}
    for time, text in sorted(request for visit in visits for request in visit):
        logs.setdefault(time.date(), []).append(text)
    return list(logs.values())
