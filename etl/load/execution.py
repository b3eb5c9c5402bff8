"""Carries a plan out: tasks clean the new bytes into staged files, and report what they wrote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import polars as pl

from etl.derive.own_domain import add_referrers, site_domain
from etl.derive.referrers import describe_referrers
from etl.derive.resources import ASSETS
from etl.derive.urls import describe_urls
from etl.formats.reader import split_lines
from etl.load.counts import Counts
from etl.load.derivation import Derivation
from etl.load.plan import Plan
from etl.load.task import clean_splits
from etl.load.withholding import Withholding
from etl.logfiles.content import Content
from etl.logfiles.ledger import Load
from etl.logfiles.splits import Split, share_out
from etl.logfiles.survey import read_head
from etl.rules import Rules
from etl.run import Run
from etl.storage.commit import Commit
from etl.storage.state import read_secrets
from etl.tables import WHOLE, DataFile


@dataclass
class Output:
    commit: Commit
    """The files are in its staging folder, and not yet in any table."""
    events: Sequence[DataFile] = ()
    rejects: Sequence[DataFile] = ()
    counts: Counts = field(default_factory=Counts)


def execute(run: Run, plan: Plan) -> Output:
    commit = Commit(run.warehouse)
    if not plan.loads:
        return Output(commit)
    manifest, size = commit.manifest, plan.new_bytes
    with run.progress.step("clean", f"Cleaning {size / 1e6:,.1f} MB of logs", size) as advance:
        if not manifest.rules.hosts and not manifest.asset_referrers and not manifest.events:
            manifest.site_domain = _guess_domain(plan, manifest.rules)
        # A compressed tar is read in one pass only if its files are read in order.
        places = {file.path: n for n, file in enumerate(chain(*plan.archives.values()))}
        # Other files go by name, which tends to keep a day's lines in one batch.
        loads = sorted(plan.loads, key=lambda load: (places.get(load.path, -1), load.path))
        tasks = share_out([_whole_split(load, plan) for load in loads], run.engine.cores)
        secrets = read_secrets(run.warehouse)
        derivation = Derivation.of(manifest, run.engine, secrets.mask)
        withholding = Withholding.of(manifest, secrets)
        work = partial(clean_splits, commit.new_folder(), derivation, withholding)
        paths = [run.warehouse.root, *(load.path for load in plan.loads)]
        results = run.engine.run_tasks(work, tasks, paths, advance)
        files = [file for written, _ in results for file in written]
        commit.check_staged(files)
    return Output(
        commit,
        events=[file for file in files if file.partition != WHOLE],
        rejects=[file for file in files if file.partition == WHOLE],
        counts=Counts.of_tasks(counts for _, counts in results),
    )


def _whole_split(load: Load, plan: Plan) -> Split:
    seen = plan.surveys[load.path]
    assert seen.verdict.reader
    return Split(
        *(load.path, load.log, load.content, seen.archive_key),
        *(seen.verdict.reader, seen.directives, load.earlier.resume, load.content.length),
    )


def _guess_domain(plan: Plan, rules: Rules) -> str | None:
    """Guess from the first lines. A wrong guess is put right later, at the price of a rewrite."""
    hosts: Counter[str] = Counter()
    for load in plan.loads[:3]:
        reader = plan.surveys[load.path].verdict.reader
        assert reader
        with Content(load.path) as content:
            lines = split_lines(read_head(content), reader.reading.encoding)
        if (facts := reader.parse(lines, explain=False).facts) is not None:
            is_asset = describe_urls(facts["url"], rules)["resource"].is_in(ASSETS)
            referrers = facts.filter(is_asset, pl.col("host").is_null())["referrer"].drop_nulls()
            hosts.update(describe_referrers(referrers)["referrer_host"].drop_nulls())
    return site_domain(add_referrers({}, hosts))
