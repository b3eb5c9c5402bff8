"""The API's answers, against a recount in plain Python over the rows of `events`."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from functools import cache
from random import Random

import pytest

from etl.engine.choice import choose_engine
from etl.storage.warehouse import Warehouse
from footfall.questions import journeys
from footfall.questions.funnels import funnel, read_steps
from footfall.questions.question import Question
from footfall.questions.reader import Reader
from footfall.questions.selection import Selection
from tests import recount, traffic
from tests.nights import Site
from tests.serving import serving

DAYS = [traffic.FIRST_DAY.date() + timedelta(n) for n in range(16)]
EVERYWHERE = ["device", "province", "host", "site", "hour", "browser"]
OF_VIEWS, OF_SESSIONS = ["page", "page_group", "page_id"], ["first_page", "last_page", "goal"]
OF_BOTH = ["channel", "source", "referrer_host"]
STEPS = ["page=/", "page=/a", "page~/item/", "page_group=Product", "goal=cart", "goal=order"]


@pytest.fixture(scope="module")
def warehouse(footfall, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("traffic"), footfall)
    logs = traffic.daily_logs(Random(3), len(DAYS), has_cookies=True, has_session_ids=True)
    site.write("access.log", "".join(line for day in logs for line in day))
    site.run("--config", site.settings(traffic.SETTINGS))
    return site.warehouse


@pytest.fixture(scope="module")
def server(warehouse):
    with serving(warehouse) as server:
        yield server


@pytest.fixture(scope="module")
def truth(warehouse):
    """The rows of each table. A view has its session's source, and a session its views."""
    events = recount.judged(warehouse)
    sessions = recount.make_sessions(events)
    for session in sessions:
        session.first_page, session.last_page = session.page, session.views[-1].page
    views = [view for session in sessions for view in session.views]
    return {"events": events, "page_views": views, "sessions": sessions}


def value(row, name, table):
    if name in recount.STARTS:
        return str(recount.STARTS[name](row.day))
    is_inherited = table == "page_views" and name in ("channel", "source")
    return getattr(row.session if is_inherited else row, name)


def passes(row, table, name, operator, wanted):
    if table == "page_views" and name in OF_SESSIONS:
        return passes(row.session, "sessions", name, operator, wanted)
    if table == "sessions" and name in OF_VIEWS:
        return any(passes(view, "page_views", name, operator, wanted) for view in row.views)
    cells = (row.goals or [None]) if name == "goal" else [value(row, name, table)]
    if operator.endswith("~"):
        is_found = any(wanted.lower() in (cell or "").lower() for cell in cells)
    else:
        is_found = wanted in cells
    return is_found != operator.startswith("!")


def selected(truth, table, days, filters):
    rows = [row for row in truth[table] if days[0] <= row.day <= days[1]]
    return [row for row in rows if all(passes(row, table, *each) for each in filters)]


def some_filters(rng, truth, names, most):
    """Their values are those of one session, so that something passes."""
    session = rng.choice(truth["sessions"])
    for name in rng.sample(names, rng.randint(0, most)):
        wanted = rng.choice(traffic.GOALS) if name == "goal" else getattr(session, name)
        operator = rng.choice(["=", "=", "=", "!=", *["~", "!~"] * isinstance(wanted, str)])
        yield name, operator, wanted[-3:].strip().upper() if operator.endswith("~") else wanted


def some_view(rng, truth, names=(*EVERYWHERE, *OF_VIEWS, *OF_SESSIONS, *OF_BOTH), most=3):
    days, filters = sorted(rng.choices(DAYS, k=2)), list(some_filters(rng, truth, names, most))
    where = [
        f"{name}{operator}{'' if wanted is None else wanted}" for name, operator, wanted in filters
    ]
    return days, filters, {"start": days[0], "end": days[1], "where": where}


def converted(sessions):
    return sum("order" in session.goals for session in sessions)


MEASURES = {
    "page_views": {
        "pv": len,
        "uv": lambda views: recount.traffic(views)[1],
        "ips": lambda views: recount.traffic(views)[2],
        "exits": lambda views: recount.page(views)[4],
        "time_on_page_s": lambda views: recount.page(views)[7],
    },
    "sessions": {
        "sessions": len,
        "bounce_rate": lambda some: recount.ratio(recount.outcomes(some)[1], len(some)),
        "depth": lambda some: recount.ratio(sum(len(each.views) for each in some), len(some)),
        "conversions": converted,
        "conversion_rate": lambda some: recount.ratio(converted(some), len(some)),
    },
    "events": {"requests": len, "bytes": lambda events: recount.load(events)[1]},
}


def random_query(seed, truth):
    """The parameters, and the rows that they should give."""
    rng = Random(seed)
    tables = rng.choice([["page_views"], ["sessions"], ["page_views", "sessions"], ["events"]])
    own = {"page_views": OF_VIEWS + OF_BOTH, "sessions": OF_SESSIONS[:2] + OF_BOTH}
    own["events"] = [*OF_VIEWS, "status", "kind"]
    keys = [*EVERYWHERE, "day", "week", "month", *(own[tables[0]] if len(tables) == 1 else OF_BOTH)]
    if tables == ["events"]:
        days, filters, asked = some_view(rng, truth, [*EVERYWHERE, *own["events"]])
    elif seed % 3:
        days, filters, asked = some_view(rng, truth)
    else:  # Stored rows hold many of these.
        days, filters, asked = some_view(rng, truth, ["device", "province", "channel"], most=1)
    by = rng.sample(keys, rng.choice([0, 1, 1, 2]))
    measures = [(t, m) for t in tables for m in rng.sample(list(MEASURES[t]), rng.randint(1, 2))]
    groups = {
        t: recount.grouped(
            selected(truth, t, days, filters), lambda r, t=t: tuple(value(r, k, t) for k in by)
        )
        for t in tables
    }
    found = {key for each in groups.values() for key in each} if by else {()}
    rows = [(*key, *(MEASURES[t][m](groups[t][key]) for t, m in measures)) for key in found]
    return asked | {"by": by, "measures": [m for _, m in measures], "goal": "order"}, rows


def test_random_queries_equal_a_recount_with_ten_asking_at_once(server, truth):
    cases = [random_query(seed, truth) for seed in range(240)]
    with ThreadPoolExecutor(10) as users:
        answers = list(users.map(lambda case: server.get("query", **case[0]), cases))
    for (asked, expected), rows in zip(cases, answers, strict=True):
        assert recount.comparable(row.values() for row in rows) == recount.comparable(expected), (
            asked
        )
    assert sum(len(asked["where"]) > 1 and len(rows) > 1 for asked, rows in cases) > 20


@pytest.mark.parametrize("where", [["browser!=Opera"], ["page!=/a", "hour!=3"]])
def test_a_coarser_question_after_a_finer_one(server, truth, where):
    filters = [(name, "!=", wanted) for name, wanted in (each.split("!=") for each in where)]
    filters = [(name, op, int(it) if it.isdigit() else it) for name, op, it in filters]
    for days in ((DAYS[0], DAYS[5]), (DAYS[0], DAYS[6])):
        views = selected(truth, "page_views", days, filters)
        asked = {"start": days[0], "end": days[1], "where": where}
        for by, measure in (("device,host", "pv,uv"), ("host", "pv"), ("", "pv"), ("host", "uv")):
            rows = server.get("query", measures=measure, by=by, **asked)
            if by in ("host", ""):
                groups = recount.grouped(views, lambda view, by=by: by and view.host)
                expected = {key: MEASURES["page_views"][measure](it) for key, it in groups.items()}
                assert {row.get("host", ""): row[measure] for row in rows} == expected


@pytest.mark.parametrize("seed", range(8))
def test_a_visitor_is_new_on_first_passing_the_filters(server, truth, seed):
    names = ["device", "channel"] if seed % 2 else ["page", "host", "goal"]
    days, filters, asked = some_view(Random(seed), truth, names, most=2)
    firsts = {}
    for view in selected(truth, "page_views", (date.min, date.max), filters):
        firsts[view.visitor_id] = min(view.day, firsts.get(view.visitor_id, date.max))
    expected = Counter(str(day) for day in firsts.values() if days[0] <= day <= days[1])
    rows = server.get("query", measures="uv,new_visitors", by="day", **asked)
    assert {row["day"]: row["new_visitors"] for row in rows if row["new_visitors"]} == expected


@pytest.mark.parametrize("where", [[], ["device=mobile"], ["page=/a"], [f"day!={DAYS[4]}"]])
def test_uniques_of_shifted_weeks(server, truth, where):
    filters = [
        (name.rstrip("!"), "!=" if "!" in name else "=", wanted)
        for name, wanted in (w.split("=") for w in where)
    ]
    views = selected(truth, "page_views", (DAYS[1], DAYS[12]), filters)
    weeks = recount.grouped(
        views, lambda view: str(recount.STARTS["week"](view.day + timedelta(3)))
    )
    asked = {"measures": "uv", "by": "week", "start": DAYS[1], "end": DAYS[12], "where": where}
    rows = server.get("table", shift=3, **asked)["rows"]
    assert {row["week"]: row["uv"] for row in rows} == {
        w: recount.traffic(v)[1] for w, v in weeks.items()
    }


def goal_times(truth):
    """When each session reached each goal: (goal, time), by the session's identity."""
    sessions = recount.grouped(truth["sessions"], recount.owner)
    hits = {id(session): [] for session in truth["sessions"]}
    for event in truth["events"]:
        begun = [each for each in sessions[recount.owner(event)] if each.time <= event.time]
        if begun and event.goals:
            session = max(begun, key=lambda each: each.time)
            patience = timedelta(hours=12) if event.session_id else recount.GAP
            if event.time - session.views[-1].time <= patience:
                hits[id(session)] += [(goal, event.time) for goal in event.goals]
    return hits


def steps_taken(session, hits, steps):
    """Tries every way of matching the steps, where the product takes the earliest."""

    @cache
    def longest(rest, time, position):
        if not rest:
            return 0
        name, operator, wanted = rest[0].partition("~" if "~" in rest[0] else "=")
        if name == "goal":
            options = {(when, position) for goal, when in hits if goal == wanted}
        else:
            later = session.views[position:]
            options = {
                (v.time, v.position)
                for v in later
                if passes(v, "page_views", name, operator, wanted)
            }
        return max((1 + longest(rest[1:], *each) for each in options if each[0] >= time), default=0)

    return longest(tuple(steps), session.time, 0)


def expected_funnel(truth, days, filters, steps):
    hits = goal_times(truth)
    taken = [steps_taken(s, hits[id(s)], steps) for s in selected(truth, "sessions", days, filters)]
    return [sum(count >= n for count in taken) for n in range(len(steps) + 1)]


def test_random_funnels_equal_a_recount(server, truth):
    finished = 0
    for rng in map(Random, range(25)):
        days, filters, asked = some_view(rng, truth, most=2)
        steps = rng.sample([*STEPS, "page=/a"], rng.randint(2, 3))
        counts = [row["sessions"] for row in server.get("funnel", step=steps, **asked)]
        assert counts == expected_funnel(truth, days, filters, steps), (asked, steps)
        finished += counts[-1] > 0
    assert finished > 8


def expected_paths(truth, days, filters, page):
    found = Counter()
    for session in selected(truth, "sessions", days, filters):
        pages = [None, *(view.page for view in session.views), None]
        for before, this, after in zip(pages, pages[1:], pages[2:], strict=False):
            found.update([("before", before), ("after", after)] * (this == page))
    return found


def test_random_paths_equal_a_recount(server, truth):
    for rng in map(Random, range(15)):
        days, filters, asked = some_view(rng, truth, most=2)
        page = rng.choice(["/", "/a", "/item/1?topicId=7"])
        found = {
            (row["side"], row["page"]): row["pv"] for row in server.get("paths", page=page, **asked)
        }
        assert found == expected_paths(truth, days, filters, page), asked


def expected_cohorts(truth, days, filters):
    monday = recount.STARTS["week"]
    passing = {
        (v.visitor_id, monday(v.day))
        for v in selected(truth, "page_views", (date.min, date.max), filters)
    }
    found = Counter()
    for visitor, views in recount.grouped(
        truth["page_views"], lambda view: view.visitor_id
    ).items():
        weeks = {monday(view.day) for view in views}
        if (visitor, first := min(weeks)) in passing and monday(days[0]) <= first <= days[1]:
            found.update((str(first), (week - first).days // 7) for week in weeks)
    return found


def test_random_retention_equals_a_recount(server, truth):
    returned = 0
    for rng in map(Random, range(15)):
        days, filters, asked = some_view(rng, truth, most=2)
        found = {
            (row["cohort"], row["weeks_later"]): row["visitors"]
            for row in server.get("retention", **asked)
        }
        assert found == expected_cohorts(truth, days, filters), asked
        returned += any(later for _, later in found)
    assert returned > 2


def test_visits_step_by_step(server, truth):
    latest = sorted((s for s in truth["sessions"] if s.goals), key=lambda s: s.time, reverse=True)[
        :5
    ]
    visits = server.get("visits", where="goal!=", limit=5)
    assert not {"ip", "visitor_id", "session_id"} & visits[0].keys()
    for session, visit in zip(latest, visits, strict=True):
        steps = server.get(
            "visit", session_key=visit["session_key"], start=visit["day"], end=visit["day"]
        )
        views = [(step["page"], step["seconds_to_next"]) for step in steps if not step["goal"]]
        assert views == [(view.page, view.seconds) for view in session.views]
        assert {step["goal"] for step in steps} - {None} == session.goals


def test_what_changed_names_the_largest_movers(server, truth):
    now, before = (
        Counter(v.page for v in selected(truth, "page_views", (d, d), []))
        for d in (DAYS[8], DAYS[1])
    )
    sign = 1 if now.total() > before.total() else -1
    moved = sorted(now | before, key=lambda page: (sign * (before[page] - now[page]), page))
    found = server.get("changes", measures="pv", by="page", start=DAYS[8], end=DAYS[8])
    assert (found["now"], found["before"]) == (now.total(), before.total())
    assert found["movers"] == [{"page": p, "now": now[p], "before": before[p]} for p in moved[:3]]


def test_spark_gives_the_same_answers(spark, warehouse, truth):
    stored, days = Warehouse.open(str(warehouse)), (DAYS[0], DAYS[8])
    filters, selection = [("goal", "=", "cart")], Selection.of(days, ["goal=cart"])
    with closing(choose_engine("spark", stored.root)) as engine, engine.stoppable():
        reader = Reader(stored, engine)
        steps = ["page=/a", "goal=order"]
        assert funnel(reader, selection, read_steps(steps)) == expected_funnel(
            truth, days, filters, steps
        )
        paths = journeys.paths(reader, selection, "/a").iter_rows()
        assert {(side, page): pv for side, page, pv in paths} == expected_paths(
            truth, days, filters, "/a"
        )
        cohorts = journeys.cohorts(reader, selection).iter_rows()
        assert {(str(week), later): n for week, later, n in cohorts} == expected_cohorts(
            truth, days, filters
        )
        # The first is added up from stored rows, and the second is counted anew.
        for name, wanted in (("device", "mobile"), ("page", "/a")):
            views = selected(truth, "page_views", (date.min, days[1]), [(name, "=", wanted)])
            everyone = Question.of(
                stored.manifest,
                ["uv", "new_visitors"],
                [],
                {name: wanted},
                (DAYS[0] - timedelta(1), days[1]),
            )
            assert everyone.answer(reader).row(0) == (recount.traffic(views)[1],) * 2
