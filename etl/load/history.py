"""Keeps all stored events under one definition, deriving them again when it changes."""

import os
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

import polars as pl

from etl.derive.deriver import data_versions
from etl.derive.geo import Geo
from etl.derive.masking import SETTLED
from etl.derive.networks import Networks
from etl.derive.own_domain import site_domain
from etl.engine import worker
from etl.errors import UsageError
from etl.events import EVENTS, LOGGED, REJECTS
from etl.formats.redaction import redact
from etl.load.counts import Counts
from etl.load.days import enter_events
from etl.load.derivation import Derivation, deriver
from etl.load.rewriting import rewrite, share_out
from etl.load.strays import discard_strays
from etl.load.task import Partitioned, by_day, in_row_groups
from etl.load.withholding import Withholding
from etl.progress import counted
from etl.rules import Rules
from etl.run import Run
from etl.storage.commit import Commit
from etl.storage.manifest import Manifest
from etl.storage.parquet import read_batches, write_files
from etl.storage.state import Secrets, put_secrets, read_secrets
from etl.tables import DataFile

SITE_DOMAIN = "the site's domain"


def adopt(manifest: Manifest, rules: Rules) -> list[str]:
    """Put the rules into the manifest, and name what that changes about stored rows."""
    # On a cluster's driver, a shipped file is in the working folder.
    for name, path in rules.databases.items():
        if not os.path.exists(path) and os.path.exists(os.path.basename(path)):
            rules = rules.model_copy(update={name: os.path.abspath(os.path.basename(path))})
    networks = Networks(Path(rules.asn) if rules.asn else None)
    geo = Geo(Path(rules.geo) if rules.geo else None)
    domain = None if rules.hosts else site_domain(manifest.asset_referrers)

    def definition() -> dict[str, object]:
        stated = manifest.rules.model_dump(mode="json", exclude={"geo", "asn"})
        in_order = {"page_groups": list(stated["page_groups"].items())}
        return {
            **stated,
            **in_order,
            **manifest.data_versions,
            SITE_DOMAIN: manifest.site_domain,
        }

    before = definition()
    manifest.rules, manifest.site_domain = rules, domain
    manifest.data_versions, manifest.uses_dbip = data_versions(geo, networks), geo.is_dbip
    return [name for name, value in definition().items() if before.get(name) != value]


def follow_rules(run: Run, rules: Rules, force: bool = False) -> None:
    commit = Commit(run.warehouse)
    changes, secrets = adopt(commit.manifest, rules), read_secrets(run.warehouse)
    changes += ["addresses"] * _begin_masking(run, commit, secrets)
    if "timezone" in changes:
        # The first kept day would now begin with hours that have expired.
        for when in {day + timedelta(1) for day in commit.manifest.expired_days}:
            if (day := commit.manifest.days.get(when)) and not day.is_expired:
                day.is_expired, day.expired_events = True, day.events
    if commit.manifest.events and (changes or force):
        if changes:
            run.progress.notice(f"Changed since the events were stored: {', '.join(changes)}.")
        # These reach the reports only through the rows. A rule may reach them directly.
        known_data = {*commit.manifest.data_versions, SITE_DOMAIN}
        _derive_again(run, commit, secrets.mask, not force and known_data.issuperset(changes))
        commit.apply()
    elif changes or commit.manifest.rules != run.warehouse.manifest.rules:
        commit.add(EVENTS, [])
        commit.apply()


def _begin_masking(run: Run, commit: Commit, secrets: Secrets) -> bool:
    """It cannot be undone, so a run that does not mention `addresses` goes on masking."""
    manifest, wish = commit.manifest, run.settings.privacy.addresses
    if manifest.is_masked and wish == "full":
        raise UsageError(
            "This warehouse's addresses are masked, which cannot be undone. For whole addresses, "
            "load the logs into a new one."
        )
    if manifest.is_masked or wish != "masked":
        return False
    discard_strays(run)
    manifest.is_masked, secrets.mask = True, token_hex(16)
    put_secrets(commit, secrets)
    stored = commit.data_files(REJECTS)
    commit.add(REJECTS, rewrite(run.engine, commit, stored, Withholding(masks=True).safe_rejects))
    commit.remove(REJECTS, stored)
    return True


def _derive_again(run: Run, commit: Commit, mask_secret: str, only_changes: bool) -> None:
    """With `only_changes`, a file whose rows come out the same stays, and its day is not stale."""
    manifest, stored = commit.manifest, commit.data_files(EVENTS)
    doing, size = f"Deriving {manifest.events:,} stored events again", sum(f.size for f in stored)
    with run.progress.step("derive", doing, size) as advance:
        columns = [column.name for column in LOGGED]
        columns += SETTLED if run.warehouse.manifest.is_masked else ()
        derivation = Derivation.of(manifest, run.engine, mask_secret)
        work = partial(_derive_files, commit.new_folder(), derivation, columns, only_changes)
        tasks = share_out(stored, run.engine.cores)
        results = run.engine.run_tasks(work, tasks, [run.warehouse.root], advance)
    replaced = [file for result in results for file in result.replaced]
    written = [file for result in results for file in result.written]
    commit.check_staged(written)
    commit.remove(EVENTS, replaced)
    commit.add(EVENTS, written)

    changed = {file.partition for file in replaced + written}
    untouched = {
        when: day.revision
        for when, day in manifest.days.items()
        if only_changes and str(when) not in changed
    }
    for day in manifest.days.values():
        # Missing files that came back now would follow the old rules.
        day.events, day.logs, day.missing_files, day.revision = 0, {}, {}, manifest.revision
    manifest.offsets, manifest.filled_columns = {}, []
    enter_events(manifest, Counts.of_tasks(result.counts for result in results))
    for when, revision in untouched.items():
        manifest.days[when].revision = revision
    if only_changes:
        run.progress.notice(f"That changed the events of {counted(len(changed), 'day')}.")


class _Derived(NamedTuple):
    replaced: list[DataFile]
    written: list[DataFile]
    counts: Counts
    """Of all the task's files, replaced or not."""


def _derive_files(
    folder: str,
    derivation: Derivation,
    columns: list[str],
    only_changes: bool,
    files: Sequence[DataFile],
) -> _Derived:
    """A new time zone moves rows to other days."""
    derive = deriver(derivation)
    also = Rules.model_validate_json(derivation.rules).secret_parameters
    replaced: list[DataFile] = []
    counts: list[Counts] = []

    def anew(stored: pl.DataFrame, of_file: Counts) -> Partitioned:
        facts = stored.select(name for name in columns if name in stored)
        redacted = (redact(facts[name], also) for name in ("url", "referrer"))
        return by_day(derive(facts.with_columns(redacted)), of_file)

    def is_unchanged(file: DataFile, of_file: Counts) -> bool:
        return all(
            day == file.partition and rows.schema == stored.schema and rows.equals(stored)
            for stored in read_batches(file)
            for day, rows in anew(stored, of_file)
        )

    def events() -> Partitioned:
        for file in files:
            of_file = Counts()
            if not (only_changes and is_unchanged(file, of_file)):
                of_file = Counts()
                replaced.append(file)
                for stored in read_batches(file, columns):
                    yield from anew(stored, of_file)
            counts.append(of_file)
            worker.advance(file.size)

    written = write_files(folder, in_row_groups(events()))
    return _Derived(replaced, written, Counts.of_tasks(counts))
