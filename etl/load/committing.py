"""Stores the rows of the logs that passed, and enters those logs in the ledger, in one commit."""

from collections.abc import Collection, Sequence
from functools import partial

import polars as pl

from etl.derive.own_domain import add_referrers
from etl.engine.base import Engine
from etl.events import EVENTS, REJECTS
from etl.files import printable
from etl.load import copies, rewriting
from etl.load.accounting import Accounting
from etl.load.counts import Counts
from etl.load.days import enter_events, recount
from etl.load.execution import Output
from etl.load.inputs import AUTOMATIC
from etl.load.plan import Plan
from etl.load.removal import remove_logs
from etl.load.validation import Verdicts
from etl.logfiles.ledger import Ledger, Load, Sighting
from etl.progress import Progress, counted
from etl.rules import AS_LOGGED
from etl.run import Run
from etl.storage.commit import Commit
from etl.storage.state import put_ledger
from etl.tables import WHOLE


def commit(run: Run, plan: Plan, output: Output, verdicts: Verdicts) -> Accounting:
    change, manifest, refusals = output.commit, output.commit.manifest, verdicts.refusals
    accepted = [load for load in plan.loads if load not in refusals]
    read = output.counts.without({load.log for load in refusals})
    periods = copies.periods(plan, output, verdicts.copies)
    repeats, doubles = copies.drop_repeats(
        run.engine, output, verdicts.days, accepted, verdicts.copies, periods, verdicts.extracts
    )
    counts = read.less(repeats)
    accounting = _account(plan, accepted, refusals, read, counts)
    for path in accounting.skipped:
        run.progress.notice(f"Skipped {path}: it is an error log or the like, with no requests.")
    notes = {plan.surveys[load.path].verdict.note: load.path for load in reversed(accepted)}
    for note, path in notes.items():
        if note:
            run.progress.notice(f"{printable(path)} is in no known format. {note}")
    for path, why in accounting.refused.items():
        run.progress.problem(f"{path} was not loaded. {why}")

    logs = {load.log for load in accepted}
    if (doubled := doubles.frame("events")).height:
        _enter_removal(run.engine, change, doubled)
    remove_logs(run.engine, change, plan.ledger, logs & plan.read_again)
    _retract_unfinished(run.engine, change, logs)
    change.add(EVENTS, output.events)
    if refusals:
        is_refused = pl.col("source").is_in([load.log for load in refusals])
        rewriting.delete_rows(run.engine, change, EVENTS, output.events, is_refused)
    numbering = partial(_number_rejects, _reject_places(accepted, counts))
    change.add(REJECTS, rewriting.rewrite(run.engine, change, output.rejects, numbering))
    accounting.rejects -= copies.drop_repeated_rejects(
        run.engine, change, accepted, verdicts.copies
    )

    enter_events(manifest, counts)
    manifest.unfinished |= dict.fromkeys(counts.logs_ending_in_a_reject)
    manifest.rejects += accounting.rejects
    manifest.blank_lines += accounting.blank_lines
    referrers = counts.leaders("asset_referrers")
    manifest.asset_referrers = add_referrers(manifest.asset_referrers, referrers)
    if accepted:
        manifest.readings = plan.readings

    ledger = _updated_ledger(plan, accepted, read)
    ledger.copies, ledger.periods = verdicts.copies, periods
    # A log that is read again as it was leaves the ledger as it was.
    if put_ledger(change, ledger) or accepted:
        change.apply()
    _point_out_repeats(plan, accepted, verdicts, repeats, run.progress)
    if doubled.height:
        run.progress.notice(
            f"{plan.ledger.names({log for each in verdicts.extracts for log in each.pair})} turn "
            f"out to be parts of one log. Took out {counted(int(doubled['n'].sum()), 'event')} "
            "that had been stored twice."
        )
    _point_out(counts, sum(accounting.kinds.values()), manifest.rules.timezone, run.progress)
    return accounting


def _account(
    plan: Plan, accepted: list[Load], refusals: dict[Load, str], read: Counts, counts: Counts
) -> Accounting:
    refused = plan.refused | {load.path: why for load, why in refusals.items()}
    accounting = Accounting(
        refused={printable(path): why for path, why in refused.items()},
        skipped=[*map(printable, plan.skipped)],
        rejects=len(counts.logs_ending_in_a_reject),
    )
    blank_lines = _blank_lines(read)
    for load in accepted:
        reader, total = plan.surveys[load.path].verdict.reader, counts.total(load.log)
        assert reader
        accounting.rejects += total.rejects
        accounting.blank_lines += blank_lines[load.log]
        accounting.chatter += total.chatter
        accounting.withheld += total.withheld
        named = {"path": printable(load.path), "format": reader.name}
        sizes = {"source": load.log, "lines": total.lines, "rejects": total.rejects}
        accounting.files.append({**named, **sizes})
    if (events := counts.frame("events")).height:
        accounting.kinds |= dict(events.group_by("kind").agg(pl.sum("n")).iter_rows())
        accounting.days = sorted(map(str, events["day"].unique()))
    return accounting


def _blank_lines(read: Counts) -> dict[int, int]:
    """By log: the finished lines that gave neither an event nor a reject."""
    events, totals = read.finished_events(), {log: read.total(log) for log in read.splits}
    return {log: it.lines - it.rejects - events.get(log, 0) for log, it in totals.items()}


def _updated_ledger(plan: Plan, accepted: list[Load], counts: Counts) -> Ledger:
    ledger, blank_lines = plan.ledger, _blank_lines(counts)
    for load in accepted:
        total = counts.total(load.log)
        # Lines that were accepted as lost do not count against what the file gains later.
        rejects = load.earlier.rejects + total.rejects - total.excused
        rejects = 0 if plan.accepts_damage(load.path) else rejects
        resume, reading = max(total.resume, load.earlier.resume), plan.reading_checksums[load.path]
        if reading == AUTOMATIC:  # The remembered way was used, if there is one.
            reading = load.earlier.reading or reading
        ledger.record_load(load, resume, total.lines, rejects, blank_lines[load.log], reading)
        if load.log in plan.read_again:
            ledger.to_read_again.discard(load.log)
    for path, log in plan.logs.items():
        seen = plan.surveys[path]
        assert seen.content
        sighting = Sighting(seen.file.stamp, log, seen.content.length)
        ledger.record_file(path, sighting, seen.archive_key)
    for archive, members in plan.archives.items():
        if all(ledger.is_unchanged(member.path, member.stamp) for member in members):
            ledger.record_file(archive.path, Sighting(archive.stamp, None, 0))
    return ledger


def _enter_removal(engine: Engine, change: Commit, removed: pl.DataFrame) -> None:
    for log in removed.filter("unfinished")["source"]:
        change.manifest.unfinished.pop(log, None)
    recount(engine, change, set(removed["day"]))


def _retract_unfinished(engine: Engine, change: Commit, grown: Collection[int]) -> None:
    """Take back the rows of half-written last lines, which have just been read again."""
    manifest = change.manifest
    lines = {log: manifest.unfinished.pop(log) for log in grown if log in manifest.unfinished}
    days = [day for day in lines.values() if day]
    for log, when in lines.items():
        if when and (extent := (day := manifest.days[when]).logs.get(log)):
            day.logs[log] = extent._replace(events=extent.events - 1)
            day.events, day.revision = day.events - 1, manifest.revision
    manifest.rejects -= len(lines) - len(days)
    is_unfinished = pl.col("unfinished") & pl.col("source").is_in(list(lines))
    holding = {EVENTS: set(map(str, days)), REJECTS: {WHOLE} if None in lines.values() else set()}
    for table, partitions in holding.items():
        files = change.data_files(table, partitions)
        rewriting.delete_rows(engine, change, table, files, is_unfinished)


def _reject_places(accepted: Sequence[Load], counts: Counts) -> pl.DataFrame:
    """For each split that has rejects: its file, and how many lines come before it."""
    places = []
    for load in accepted:
        before = load.earlier.lines
        for start, split in counts.splits[load.log].items():
            if split.first_reject:
                places.append((load.log, start, printable(load.path), before))
            before += split.lines
    schema = {"source": pl.Int32, "split": pl.Int64, "file": pl.String, "before": pl.Int64}
    return pl.DataFrame(places, schema, orient="row")


def _number_rejects(places: pl.DataFrame, staged: pl.DataFrame) -> pl.DataFrame:
    """Those of a refused log have no place, and go."""
    rejects = staged.join(places, ["source", "split"], how="inner", maintain_order="left")
    return rejects.with_columns(line=pl.col("before") + pl.col("line")).select(REJECTS.names)


def _point_out_repeats(
    plan: Plan, accepted: Sequence[Load], verdicts: Verdicts, repeats: Counts, progress: Progress
) -> None:
    repeated = repeats.frame("events")
    for load in accepted if repeated.height else ():
        if lines := int(repeated.filter(source=load.log)["n"].sum()):
            others = {log for pair in verdicts.copies if load.log in pair for log in pair}
            progress.notice(
                f"{printable(load.path)} repeats {counted(lines, 'line')} of "
                f"{plan.ledger.names(others - {load.log})}. Only its other lines were added."
            )


def _point_out(counts: Counts, events: int, zone: str, progress: Progress) -> None:
    if zone == AS_LOGGED and events and counts.frame("events")["zone_assumed"].any():
        progress.notice(
            "Some lines have a local time with no offset, and were taken as UTC. "
            "If that is wrong, give --timezone."
        )
    forwarders = counts.leaders("forwarders")
    if forwarders and 2 * counts.untrusted > events:
        progress.notice(
            f"Most requests were forwarded by peers that are not trusted, such as "
            f"{', '.join(list(forwarders)[:5])}, so those count as the clients. If they are your "
            "proxies or your CDN, add them to trusted_proxies in the settings."
        )
