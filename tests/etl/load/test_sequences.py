"""Whatever is done to two servers' logs and to the warehouse, it ends with the true requests.

FOOTFALL_SEQUENCES=10 plays ten times as many sequences.
"""

import gzip
import os
import random
import shutil
from collections import Counter, defaultdict
from contextlib import suppress
from typing import NamedTuple

import polars as pl
import pytest

from etl import clean
from etl.errors import Failure
from etl.files import LocalFiles
from etl.load.extracts import doubled_rows, find_extracts
from etl.load.overlap import Relation, judge, with_routine
from etl.load.repeats import repeated_rows
from etl.storage.manifest import Extent
from tests.faults import disk_failing_from
from tests.logs import CHROME, line

TIMES = int(os.environ.get("FOOTFALL_SEQUENCES", 1))


class Request(NamedTuple):
    second: int
    visitor: int
    url: str

    @property
    def text(self):
        agent = "kube-probe/1.30" if self.url == "/healthz" else CHROME
        clock = f"12:{self.second // 60:02}:{self.second % 60:02}"
        return line(self.url, ip=f"192.0.2.{self.visitor}", time=clock, agent=agent)


def two_servers(rng):
    """Both have the same health checks, and each has some lines twice."""
    checks = [Request(second, 99, "/healthz") for second in range(0, 600, 30)]
    logs = []
    for name in "ab":
        own = [Request(rng.randrange(600), rng.randrange(9), f"/{name}{n}") for n in range(80)]
        logs.append(sorted(own + own[:3] + checks))
    return logs


def handled(rng, servers, files):
    source, visitor = rng.choice(servers + files), rng.randrange(9)
    place = rng.randrange(len(source) // 2 + 1)
    return rng.choice(
        [
            servers[0] + servers[1],
            sorted(servers[0] + servers[1]),
            source[place:],
            source[: len(source) - place],
            source[:place] + source[place + 1 :],
            [request for request in source if request.url.endswith(str(visitor))],
            [request for request in source if request.visitor == visitor],
            source,
        ]
    )


def rows_of(requests, log):
    is_check = pl.col("url") == "/healthz"
    return pl.DataFrame(requests, ["second", "visitor_key", "url"], orient="row").with_columns(
        request=pl.struct("second", "visitor_key", "url").hash(),
        kind=pl.when(is_check).then(pl.lit("bot")).otherwise(pl.lit("page_view")),
        bot=pl.when(is_check).then(pl.lit("kube-probe")),
        bot_category=pl.when(is_check).then(pl.lit("monitoring")),
        source=pl.lit(log, pl.Int32),
        file=pl.lit(log, pl.Int32),
        is_staged=True,
        row=pl.int_range(pl.len()),
    )


def decide(stored, new, copies, files):
    """One run's decisions. A doubt is a refusal, which a person answers with `copy`."""
    rows = pl.concat([*stored, *(rows_of(requests, log) for log, requests in new.items())])
    spans = rows.group_by("source").agg(pl.len(), first=pl.min("second"), last=pl.max("second"))
    extents = {log: Extent(*extent) for log, *extent in spans.iter_rows()}
    for (one, other), relation in judge(rows, extents, [*map(len, files)]):
        if relation is not Relation.SEPARATE:
            copies[one].add(other)
            copies[other].add(one)
    found = list(find_extracts(rows, copies))
    for one, other in (each.pair for each in found if each.are_copies):
        copies[one].add(other)
        copies[other].add(one)
    rows = rows.join(doubled_rows(rows, copies, found), ["source", "row"], how="anti")
    periods = {log: (min(it).second, max(it).second) for log, it in enumerate(files)}
    order = sorted(new, key=lambda log: -len(new[log]))
    repeats = repeated_rows(with_routine(rows), order, copies, periods)
    return [rows.join(repeats, ["source", "row"], how="anti").with_columns(is_staged=False)]


# Rare orders, in which a log has left all but a line or two to its copies.
RARE = (1457, 1855, 3240, 4367, 4934, 7126, 7776, 8382, 10706, 10722, 18813, 21111)


@pytest.mark.parametrize("seed", sorted({*range(100 * TIMES), *RARE}))
def test_the_decisions(seed):
    rng = random.Random(seed)
    servers = two_servers(rng)
    files = [*servers]
    while len(files) < 5:
        files += filter(None, [handled(rng, servers, files)])
    rng.shuffle(files)
    stored, new, copies = [], {}, defaultdict(set)
    for log, requests in enumerate(files):
        new[log] = requests
        if log == len(files) - 1 or rng.random() < 0.4:
            stored, new = decide(stored, new, copies, files), {}
    found = stored[0].select("second", "visitor_key", "url").rows()
    assert Counter(found) == Counter(servers[0] + servers[1])


@pytest.mark.parametrize("moved_last", ["spare/ledger.json", "spare/manifest.json"])
def test_a_new_file_that_is_lost_while_its_commit_is_half_done(site, monkeypatch, moved_last):
    def move_and_crash(self, source, target):
        move(self, source, target)
        if target.endswith(moved_last):
            raise OSError("The power failed")

    site.write("a.log", line("/a"))
    site.clean()
    before, move = {*site.warehouse.glob("events/*/*.parquet")}, LocalFiles.move
    site.write("b.log", line("/b", time="13:00:00"))
    with monkeypatch.context() as patch, pytest.raises((OSError, Failure)):
        patch.setattr(LocalFiles, "move", move_and_crash)
        clean.job([str(site.logs)], str(site.warehouse))
    [new] = {*site.warehouse.glob("events/*/*.parquet")} - before
    new.unlink()

    site.clean()

    assert site.query("SELECT url FROM events ORDER BY 1") == [("/a",), ("/b",)]


@pytest.mark.parametrize("seed", range(8 * TIMES))
def test_the_pipeline(site, tmp_path, seed):
    rng = random.Random(seed)
    servers, files, backup = two_servers(rng), [], tmp_path / "backup"
    logs, paths = {"a": [*servers[0]], "b": [*servers[1]]}, {"a": "a.log", "b": "b.log"}
    for name, requests in zip("ab", servers, strict=True):
        site.write(f"{name}.log", "".join(each.text for each in requests[: rng.randrange(20, 104)]))
    site.clean(overlap="copy")
    shutil.copytree(site.warehouse, backup)
    for name, requests in zip("ab", servers, strict=True):
        site.write(f"{name}.log", "".join(each.text for each in requests))

    def add_a_copy(step):
        files.append(handled(rng, servers, files) or servers[0])
        text = "".join(each.text for each in files[-1]).replace("\n", rng.choice(["\n", "\r\n"]))
        site.write(f"copy{step}", rng.choice([bytes, gzip.compress])(text.encode()))

    def rotate(step):
        path = rng.choice(sorted(site.logs.iterdir()))
        path.rename(path.with_name(f"{path.name}.{step}"))
        paths.update({name: f"{it}.{step}" for name, it in paths.items() if it == path.name})

    def unload_and_reload(step):
        site.clean(overlap="copy")
        site.command("unload", path := rng.choice(sorted(site.logs.iterdir())))
        site.clean(overlap="copy")
        site.clean(path, overlap="copy", reload=True)

    def delete_a_stored_file(step):
        for path in sorted(site.warehouse.glob("events/*/*.parquet"))[step % 2 :][:1]:
            path.unlink()

    def restore(step):
        if rng.random() < 0.5:
            shutil.rmtree(site.warehouse)
        shutil.copytree(backup, site.warehouse, dirs_exist_ok=True)

    def crash(step):
        add_a_copy(step)
        with disk_failing_from(rng.randrange(30)), suppress(OSError, Failure):
            clean.job([str(site.logs)], str(site.warehouse), overlap="copy")

    def write_half_a_line(step):
        name = rng.choice("ab")
        logs[name] += [late := Request(600 + step, step, f"/{name}-more")]
        cut = rng.randrange(1, len(late.text))
        site.append(paths[name], late.text[:cut])
        site.clean(overlap="copy")
        site.append(paths[name], late.text[cut:])

    def check_health(step):
        for name in rng.sample("ab", 2):
            logs[name] += [check := Request(600 + step, 99, "/healthz")]
            site.append(paths[name], check.text)
            if rng.random() < 0.3:
                site.clean(overlap="copy")

    def send_late_lines(step):
        logs[step] = [Request(rng.randrange(600), 9, f"/late{step}-{n}") for n in range(5)]
        site.write(f"late{step}", "".join(each.text for each in logs[step]))

    operations = [*[add_a_copy] * 4, rotate, unload_and_reload, delete_a_stored_file, restore]
    operations += [crash, write_half_a_line, check_health, check_health, send_late_lines]
    for step in range(6):
        rng.choice(operations)(step)
        if step == 5 or rng.random() < 0.4:
            site.clean(overlap="copy")
    found = site.query("SELECT minute(time) * 60 + second(time), ip, url FROM events")
    truth = [(s, f"192.0.2.{visitor}", url) for log in logs.values() for s, visitor, url in log]
    assert Counter(found) == Counter(truth)
