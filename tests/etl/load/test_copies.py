"""Each request counts once, whatever file it comes in, and a second server's count too."""

import gzip
import random

import pytest

from tests.logs import CHROME, GOOGLEBOT, line

PROBE = {"ip": "10.0.0.1", "agent": "kube-probe/1.30"}


def clock(second):
    return f"{12 + second // 3600}:{second // 60 % 60:02}:{second % 60:02}"


def traffic(name, seconds):
    return [line(f"/{name}{n}", ip=f"192.0.2.{n % 9}", time=clock(n)) for n in seconds]


def merged(*logs):
    return sorted((text for log in logs for text in log), key=lambda text: text.split()[3])


A, B = traffic("a", range(0, 200, 2)), traffic("b", range(1, 200, 2))
CHECKS = [line("/healthz", time=clock(n), **PROBE) for n in range(0, 200, 5)]
BROWSER_CHECKS = [line("/", ip="10.0.0.1", time=clock(n), agent=CHROME) for n in range(0, 200, 2)]
CRAWLED = [line(f"/c{n}", time=clock(n), agent=GOOGLEBOT) for n in range(50)]

# The files that are loaded, those that come next, and how many requests there are in all.
CASES = {
    "joined": ([A, B], [A + B], 200),
    "merged": ([A, B], [merged(A, B)], 200),
    "merged with a log that was never loaded": ([A], [merged(A, B)], 200),
    "the parts after the whole": ([merged(A, B)], [A, B], 200),
    "trimmed and grown": ([A, B], [A[50:] + traffic("a", range(300, 310))], 210),
    "saved with CRLF": ([A, B], [[text.replace("\n", "\r\n") for text in A]], 200),
    "with no last line ending": ([A], [[*A[1:-1], A[-1][:-1]]], 100),
    "filtered": ([A, B], [[text for text in A if ".3 " in text]], 200),
    "filtered to one line": ([A, B], [[A[7]]], 200),
    "filtered to a crawler": ([merged(A, CRAWLED)], [CRAWLED], 150),
    "filtered after a merge": ([A, B], [merged(A, B)[5::7]], 200),
    "one line deleted": ([A, B], [A[:40] + A[41:]], 200),
    "a line twice in one log, and once in its copy": ([A], [[A[1], *A[1:]]], 101),
    "two servers with the same health checks": ([merged(A, CHECKS)], [merged(B, CHECKS)], 280),
    "two servers checked by a browser's agent": (
        [merged(A, BROWSER_CHECKS)],
        [merged(B, BROWSER_CHECKS)],
        400,
    ),
    "an idle second server": ([merged(A, CHECKS)], [CHECKS], 180),
    "two servers and their merge": (
        [merged(A, CHECKS), merged(B, CHECKS)],
        [merged(A, B, CHECKS, CHECKS)],
        280,
    ),
    "two extracts with one line in common, and then their log": ([A[::7], A[::11][1:]], [A], 100),
    "a double click that reached both servers": ([A], [merged(B, A[10:13])], 203),
    "the same request on both sides of a rotation": (
        [A],
        [[A[-1], *traffic("a", range(200, 300))]],
        201,
    ),
}


@pytest.mark.parametrize("is_one_run", [False, True], ids=["later", "at once"])
@pytest.mark.parametrize(("first", "then", "requests"), CASES.values(), ids=CASES)
def test_case(site, first, then, requests, is_one_run):
    for number, lines in enumerate(first + then):
        if number == len(first) and not is_one_run:
            site.clean()
        site.write(f"{number}.log", "".join(lines))
    record = site.clean()
    assert site.count() == requests
    assert not is_one_run or record["counts"]["lines"] == requests


def test_on_each_engine_the_run_says_what_it_recognised(site, engine):
    site.write("a.log", "".join(A))
    site.clean()
    site.write("month.gz", gzip.compress("".join(B + A).encode()))
    record = site.clean(engine=engine)
    assert f"month.gz repeats 100 lines of {site.logs}/a.log" in record["notices"][-1]
    assert (record["counts"]["lines"], site.count()) == (100, 200)


def test_large_logs_are_judged_by_a_sample(site):
    one, other = (traffic(name, range(30_000)) for name in "ab")
    site.write("a.log", "".join(one))
    site.write("b.log", "".join(other))
    site.clean()
    site.write("tail.log", "".join(one[-20:] + traffic("a", range(30_000, 30_010))))
    site.write("most.log", "".join(other[1000:]))
    site.clean()
    assert site.count() == 60_010


def test_a_copy_that_was_ahead_of_its_original(site):
    site.write("a.log", "".join(A[:50]))
    site.clean()
    site.write("copy.log", "".join(A[10:51]))
    site.clean()
    site.append("a.log", "".join(A[50:52]))
    site.clean()
    assert site.count() == 52


@pytest.mark.parametrize(("choice", "requests"), [("copy", 200), ("separate", 230)])
def test_a_doubt_names_both_files_and_loads_nothing(site, choice, requests):
    site.write("a.log", "".join(A))
    site.clean()
    site.write("b.log", "".join(merged(B, A[::3][:30])))
    [problem] = site.clean(status=1)["problems"]
    assert ("a.log" in problem, "b.log" in problem, site.count()) == (True, True, 100)
    site.clean(overlap=choice)
    assert site.count() == requests


def test_an_extract_then_its_log_then_another_extract(site):
    for number, lines in enumerate([A[::7], A, A[::11][1:]]):
        site.write(f"{number}.log", "".join(lines))
        site.clean()
    assert site.count() == 100


def test_two_searches_of_a_real_log_and_then_the_log(site, blog_log):
    lines = blog_log.read_bytes().splitlines(keepends=True)
    for word in (b"hadoop", b"nodejs"):
        site.write(word.decode(), b"".join(text for text in lines if word in text))
    site.clean()
    site.clean(blog_log)
    assert site.count() == len(lines)


def test_extracts_are_mended_on_each_engine(site, engine):
    site.write("one.log", "".join(A[::7]))
    site.write("other.log", "".join(A[::11][1:]))
    site.run()
    site.write("a.log", "".join(A))
    assert "Took out 1 event that had been stored twice" in site.run("--engine", engine).said
    assert site.query("SELECT sum(pv) FROM pages") == [(100,)]
    site.command("verify")


@pytest.mark.parametrize(("choice", "requests"), [("copy", 200), ("separate", 202)])
def test_a_log_that_may_be_two_extracts_original_or_two_servers_merge(site, choice, requests):
    site.write("a.log", "".join(A))
    site.write("b.log", "".join(merged(B, A[10:12])))
    site.clean()
    site.write("both.log", "".join(merged(A, B)[1:]))
    [problem] = site.clean(status=1)["problems"]
    assert ("a.log" in problem, "b.log" in problem, site.count()) == (True, True, 202)
    site.clean(overlap=choice)
    assert site.count() == requests


def test_two_servers_that_came_with_their_merge_are_still_two_when_they_grow(site):
    logs = {"a": merged(A, CHECKS), "b": merged(B, A[10:13], CHECKS)}
    for name, lines in (logs | {"both": merged(*logs.values())}).items():
        site.write(name, "".join(lines))
    site.clean()
    checks = [line("/healthz", time=clock(n), **PROBE) for n in range(300, 350, 5)]
    for first, name in enumerate(logs, 300):
        site.append(name, "".join(merged(traffic(name, range(first, 350, 2)), checks)))
    site.clean()
    assert site.count() == 283 + 2 * (25 + 10)


def load_in_runs(site, files, runs):
    for names in runs.split():
        for name in names:
            site.write(name, "".join(files[name]))
        site.clean()


@pytest.mark.parametrize("runs", ["abm", "ab m", "m ab", "m a b", "a m b"])
@pytest.mark.parametrize("agent", [PROBE["agent"], CHROME], ids=["a probe", "a browser"])
@pytest.mark.parametrize("is_one_run", [False, True], ids=["in turn", "at once"])
def test_merged_servers_that_then_log_only_a_health_check(site, runs, agent, is_one_run):
    files = {"a": merged(A, CHECKS), "b": merged(B, CHECKS), "m": merged(A, B, CHECKS, CHECKS)}
    load_in_runs(site, files, runs)
    for name in "ab":
        site.append(name, line("/", ip="10.0.0.1", time=clock(300), agent=agent))
        if name == "b" or not is_one_run:
            site.clean()
    assert site.count() == 282


@pytest.mark.parametrize("runs", ["abm", "ab m", "m ab", "m a b", "a m b"])
def test_servers_that_logged_a_health_check_after_their_merge_was_made(site, runs):
    check = [line("/healthz", time=clock(300), **PROBE)]
    files = {"a": merged(A, CHECKS, check), "b": merged(B, CHECKS, check)}
    load_in_runs(site, files | {"m": merged(A, B, CHECKS, CHECKS)}, runs)
    assert site.count() == 282


@pytest.mark.parametrize("runs", ["abm", "ab m", "m ab", "a m b", "a mb"])
def test_a_merge_without_repeated_lines_leaves_both_servers_their_health_checks(site, runs):
    files = {"a": merged(A, CHECKS), "b": merged(B, CHECKS), "m": merged(A, B, CHECKS)}
    load_in_runs(site, files, runs)
    assert site.count() == 280


@pytest.mark.parametrize("runs", ["abcm", "m abc", "abc m", "a mbc"])
@pytest.mark.parametrize("checks", [CHECKS, CHECKS * 3], ids=["sort -u", "sort"])
def test_three_servers_and_their_merge(site, runs, checks):
    people = {name: traffic(name, range(first, 198, 3)) for first, name in enumerate("abc")}
    files = {name: merged(lines, CHECKS) for name, lines in people.items()}
    load_in_runs(site, files | {"m": merged(*people.values(), checks)}, runs)
    assert site.count() == 198 + 3 * 40


@pytest.mark.parametrize("lacking", [slice(0, 3), slice(4, 5)], ids=["its start", "a health check"])
def test_most_of_a_servers_log_then_a_merge_then_all_of_it(site, lacking):
    part = merged(CHECKS, A)
    del part[lacking]
    assert len([text for text in part if "healthz" in text]) == 39
    files = {"p": part, "m": merged(A, B, CHECKS, CHECKS), "a": merged(A, CHECKS)}
    load_in_runs(site, files, "p m a")
    assert site.count() == 280


def test_a_log_with_another_servers_first_health_check_joined_to_it(site):
    files = {"a": merged(A, CHECKS) + CHECKS[:1], "b": merged(B, CHECKS)}
    load_in_runs(site, files | {"m": merged(A, B, CHECKS, CHECKS)}, "ab m")
    assert site.count() == 280
    for name in "ab":
        site.append(name, line("/healthz", time=clock(300), **PROBE))
    site.clean()
    assert site.count() == 282


@pytest.mark.parametrize("runs", ["xyw", "w xy", "x w y", "xy w"])
def test_two_extracts_that_both_have_the_health_checks(site, runs):
    files = {"x": merged(A[::4], CHECKS), "y": merged(A[1::4], CHECKS), "w": merged(A, CHECKS)}
    load_in_runs(site, files, runs)
    assert site.count() == 140


def test_a_copys_unreadable_lines_are_stored_once(site):
    site.write("a.log", "".join([*A, "garbage\n"]))
    site.clean()
    site.write("month.log", "".join([*B, *A, "garbage\n", "garbage\n", "rubbish\n"]))
    assert site.clean()["counts"]["rejects"] == 2
    assert site.count("rejects") == 3


@pytest.mark.parametrize("seed", range(12))
def test_any_handling_of_two_servers_logs_ends_with_the_true_requests(site, seed):
    rng = random.Random(seed)
    servers = [merged(A, CHECKS, A[:3]), merged(B, CHECKS)]
    files, pending = [], [*servers]
    for number in range(6):
        source = rng.choice(servers + files)
        start = rng.randrange(len(source) // 2 + 1)
        handled = rng.choice(
            [
                lambda: servers[0] + servers[1],
                lambda: merged(*servers),
                lambda source=source, start=start: source[start:],
                lambda source=source: [
                    text
                    for text in source
                    if f".{rng.randrange(9)} " in text and "healthz" not in text
                ],
                lambda source=source: [
                    text.replace("\n", "\r\n").replace("\r\r", "\r") for text in source
                ],
                lambda: pending.pop() if pending else [],
            ]
        )()
        files += [handled] * bool(handled)
        site.write(f"{number}.log", "".join(handled))
        if rng.random() < 0.6:
            site.clean(overlap="copy")
    for number, lines in enumerate(pending):
        site.write(f"server{number}.log", "".join(lines))
    site.clean(overlap="copy")
    assert site.query("SELECT kind, count(*) FROM events GROUP BY 1 ORDER BY 1") == [
        ("bot", 80),
        ("page_view", 203),
    ]
