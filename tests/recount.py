"""Every report again, in plain Python over the rows of `events`, sharing no code with the product."""

from collections import Counter, defaultdict
from datetime import timedelta
from statistics import quantiles
from types import SimpleNamespace

import duckdb
import polars as pl

from tests.equality import folders, parquet_files, query

GAP = timedelta(minutes=30)
AS_IN_EVENTS = """
    day hour hour_start time ip visitor_id session_id host path page_id page_group site_search
    channel referrer_host referrer_name search_term utm_source utm_medium utm_campaign
    browser browser_version os device country province city visitor_key ip_key session_id_key
    page site site_key asn network network_type
""".split()  # noqa: SIM905
LINKED = ("page", "download", "image", "style")
STARTS = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
    "year": lambda day: day.replace(month=1, day=1),
}


def read(folder):
    rows = pl.DataFrame(duckdb.read_parquet(parquet_files(folder), hive_partitioning=True))
    return [SimpleNamespace(**row) for row in rows.iter_rows(named=True)]


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def by(*names):
    return lambda row: (row.day, *(getattr(row, name) for name in names))


def owner(event):
    who = ("logged", event.session_id) if event.session_id else ("visitor", event.visitor_id)
    return event.site, *who


def judged(warehouse):
    """The events, where the page views of `bot_visitors` are bots'. test_bot_visitors checks those."""
    stored = folders(warehouse)
    verdicts = {(row.day, row.visitor_key): row.reason for row in read(stored["bot_visitors"])}
    events = read(stored["events"])
    for event in events:
        verdict = verdicts.get((event.day, event.visitor_key))
        event.reason = event.bot and "user_agent"
        event.is_person = not verdict and event.kind not in ("bot", "ignored")
        if verdict and event.kind == "page_view":
            event.kind, event.reason = "disguised_bot", verdict
            event.bot, event.bot_category = "Disguised bot", "disguised"
    return events


def goes_on(session, view):
    last = session.views[-1]
    if view.day > session.day and (view.hour >= 12 or (view.day - session.day).days > 1):
        return False
    if view.session_id:
        return view.day == last.day or last.hour >= 12
    return view.time - last.time <= GAP


def make_sessions(events):
    """Also marks each page view with its session."""
    sessions, hits = [], []
    for own in grouped(events, owner).values():
        current = None
        own.sort(
            key=lambda e: (
                e.time,
                e.kind != "page_view",
                e.channel == "internal",
                e.path or "",
                e.content_key or 0,
            )
        )
        for event in own:
            if event.kind == "page_view":
                if not current or not goes_on(current, event):
                    current = SimpleNamespace(**{**vars(event), "views": [], "goals": set()})
                    current.source = event.utm_source or event.referrer_name or event.referrer_host
                    sessions.append(current)
                current.views.append(event)
                event.session, event.position = current, len(current.views)
            if current and event.goals:
                hits.append((current, event))
    for session, hit in hits:
        if hit.time - session.views[-1].time <= (timedelta(hours=12) if hit.session_id else GAP):
            session.goals.update(hit.goals)
    for session in sessions:
        session.seconds = seconds(session.views[0], session.views[-1])
        for view, following in zip(session.views, [*session.views[1:], None], strict=True):
            view.seconds = following and seconds(view, following)
    return sessions


def seconds(first, last):
    return int(last.time.timestamp()) - int(first.time.timestamp())


def traffic(views):
    return len(views), len({v.visitor_id for v in views}), len({v.ip for v in views} - {None})


def outcomes(sessions):
    return (
        len(sessions),
        sum(len(s.views) == 1 for s in sessions),
        sum(bool(s.goals) for s in sessions),
    )


def ratio(part, whole):
    return part / whole if whole else None


def load(events):
    sizes = [event.bytes for event in events if event.bytes is not None]
    return len(events), sum(sizes) if sizes else None


def visitors(events):
    return len({event.visitor_id for event in events})


def page(views):
    timed = [view.seconds for view in views if view.seconds is not None]
    entries = sum(view is view.session.views[0] for view in views)
    total = sum(timed) if timed else None
    return (
        *traffic(views),
        entries,
        len(views) - len(timed),
        len(timed),
        total,
        ratio(total, len(timed)),
    )


def percentiles(events):
    durations = [event.duration_ms for event in events]
    cuts = quantiles(durations, n=100, method="inclusive") if len(durations) > 1 else durations * 99
    return len(durations), cuts[49], cuts[94], cuts[98]


SEGMENTS = {
    "province": lambda view: view.province if view.country in ("CN", "HK", "MO", "TW") else None,
    "device": lambda view: view.device,
    "channel": lambda view: view.session.channel,
}


def headlines(views, sessions, segment):
    first_seen = {}
    for view in sorted(views, key=lambda view: view.day):
        first_seen.setdefault((segment(view), view.visitor_id), view.day)
    for period, start_of in STARTS.items():
        started = grouped(
            sessions, lambda s, start_of=start_of: (start_of(s.day), segment(s.views[0]))
        )
        for (start, value), own in grouped(
            views, lambda v, start_of=start_of: (start_of(v.day), segment(v))
        ).items():
            ages = Counter(
                first_seen[value, visitor] >= start for visitor in {v.visitor_id for v in own}
            )
            some = started[start, value]
            totals = sum(len(s.views) for s in some), sum(s.seconds for s in some)
            rates = [ratio(part, len(some)) for part in (outcomes(some)[1], *totals)]
            yield (
                period,
                start,
                value,
                *traffic(own),
                ages[True],
                ages[False],
                *outcomes(some),
                *totals,
                *rates,
            )


def recount(events, goal_names):
    """Each table's rows, as tuples in the documented order of columns, less `session_key`."""
    sessions = make_sessions(events)
    views = [event for event in events if event.kind == "page_view"]

    def table(rows, key, measures):
        return [(*found, *measures(group)) for found, group in grouped(rows, key).items()]

    def by_session(*names):
        started = grouped(sessions, by(*names))
        groups = grouped(views, lambda v: (v.day, *(getattr(v.session, name) for name in names)))
        return [(*key, *traffic(own), *outcomes(started[key])) for key, own in groups.items()]

    def conversions(goal, some):
        reached = sum(goal in session.goals for session in some)
        return len(some), reached, reached / len(some)

    breakdowns = {
        "hourly": ("hour", "hour_start"),
        "provinces": ("country", "province"),
        "cities": ("country", "province", "city"),
        "countries": ("country",),
        "browsers": ("browser",),
        "systems": ("os",),
        "devices": ("device",),
        "hosts": ("host",),
        "networks": ("network", "network_type"),
        "topics": ("page_id",),
        "page_groups": ("page_group",),
        "referrers": ("channel", "referrer_host"),
    }
    people = [event for event in events if event.is_person]
    searched = [view for view in views if view.channel == "search" or view.search_term]
    return {
        **{name: table(views, by(*names), traffic) for name, names in breakdowns.items()},
        "pages": table(views, by("host", "path", "page"), page),
        "sources": by_session("channel", "source"),
        "campaigns": by_session("utm_source", "utm_medium", "utm_campaign"),
        "search_terms": table(
            searched, lambda v: (v.day, v.referrer_name or v.referrer_host, v.search_term), traffic
        )
        + table(
            [v for v in views if v.site_search],
            lambda v: (v.day, "on-site", v.site_search),
            traffic,
        ),
        "requests": table(events, by("kind", "status"), load),
        "errors": table([e for e in events if (e.status or 0) >= 400], by("status", "path"), load),
        "bots": table([e for e in events if e.bot], by("bot", "bot_category", "reason"), load),
        "downloads": table(
            [e for e in people if e.resource == "download" and e.status in (200, 206)],
            by("host", "path"),
            lambda some: (visitors(some), *load(some)),
        ),
        "broken_links": table(
            [e for e in people if e.status in (404, 410) and e.resource in LINKED],
            by("host", "path", "referrer"),
            lambda some: (len(some), visitors(some)),
        ),
        "latency": table([e for e in events if e.duration_ms is not None], by("path"), percentiles),
        "pv": [
            (period, start, *rest)
            for period, start, _, *rest in headlines(views, sessions, lambda view: None)
        ],
        "segments": [
            (period, start, name, *rest)
            for name, segment in SEGMENTS.items()
            for period, start, *rest in headlines(views, sessions, segment)
        ],
        "hourly_segments": [
            (day, hour, start, name, value, *traffic(own))
            for name, segment in SEGMENTS.items()
            for (day, hour, start, value), own in grouped(
                views, lambda v, segment=segment: (v.day, v.hour, v.hour_start, segment(v))
            ).items()
        ],
        "goals": [
            (day, goal, name, value, *conversions(goal, some))
            for goal in goal_names
            for name in ("all", "device", "channel", "province")
            for (day, value), some in grouped(
                sessions, lambda s, name=name: (s.day, vars(s).get(name))
            ).items()
        ],
        "sessions": [
            (
                *(
                    s.day,
                    s.visitor_id,
                    s.session_id,
                    s.time,
                    s.views[-1].time,
                    s.seconds,
                    len(s.views),
                ),
                *(
                    s.path,
                    s.views[-1].path,
                    s.channel,
                    s.source,
                    s.utm_source,
                    s.utm_medium,
                    s.utm_campaign,
                ),
                *(s.device, s.country, s.province, s.city, tuple(sorted(s.goals))),
                *(s.hour, s.hour_start, s.host, s.browser, s.os),
                *(s.site, s.asn, s.network, s.network_type),
                *(s.referrer_host, s.page, s.views[-1].page),
            )
            for s in sessions
        ],
        "page_views": [
            (
                *(getattr(v, name) for name in AS_IN_EVENTS),
                *(v.position, v.seconds, v.session.source, v.session.channel),
                *(v.session.utm_source, v.session.utm_medium, v.session.utm_campaign),
            )
            for v in views
        ],
    }


def comparable(rows):
    def cell(value):
        return (
            round(value, 6)
            if isinstance(value, float)
            else tuple(value)
            if isinstance(value, list)
            else value
        )

    return Counter(tuple(map(cell, row)) for row in rows)


def assert_equals_recount(warehouse, goal_names=()):
    stored = folders(warehouse)
    expected = recount(judged(warehouse), goal_names)
    assert expected.keys() == stored.keys() - {"events", "rejects", "bot_visitors"}
    for name, rows in expected.items():
        actual = [vars(row) for row in read(stored[name])]
        first = ["day"] * bool(actual and "day" in actual[0])  # Readers put it last.
        names = first + [n for n in (actual or [{}])[0] if n not in ("day", "session_key")]
        assert comparable([row[n] for n in names] for row in actual) == comparable(rows), name
    keyed = """
        SELECT count(*) FROM sessions
        JOIN (SELECT session_key, count(*) n, min(time) a, max(time) z FROM page_views GROUP BY 1) USING (session_key)
        WHERE (n, a, z) = (views, start, "end")
    """
    assert query(warehouse, keyed) == [(len(expected["sessions"]),)]
