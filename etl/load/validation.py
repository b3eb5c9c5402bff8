"""Judges each log by what the tasks found in it."""

from collections.abc import Collection
from typing import NamedTuple

from etl.files import printable
from etl.load import copies
from etl.load.counts import SplitCounts
from etl.load.execution import Output
from etl.load.extracts import Extracts
from etl.load.overlap import DayToCompare, Pair, Relation
from etl.load.plan import ACCEPT, Plan
from etl.logfiles.ledger import Load
from etl.run import Run
from etl.settings import RejectLimit


class Verdicts(NamedTuple):
    refusals: dict[Load, str]
    """The loads whose rows must not be stored, each with the reason."""
    copies: set[Pair]
    extracts: list[Extracts]
    """Stored logs that turn out to be copies of each other."""
    days: list[DayToCompare]


def validate(run: Run, plan: Plan, output: Output) -> Verdicts:
    refusals, limit = {}, run.settings.rejects
    for load in plan.loads:
        splits = output.counts.splits[load.log].values()
        if fault := next((split.fault for split in splits if split.fault), None):
            refusals[load] = f"It could not be read to the end: {fault}."
        elif not plan.accepts_damage(load.path) and (why := _too_many_rejects(load, splits, limit)):
            refusals[load] = why

    readable = {load.log: load for load in copies.in_order(set(plan.loads) - refusals.keys())}
    days = copies.days_to_compare(plan, output, readable.values()) if readable else []
    found = copies.relations(run.engine, output.commit, days)
    found |= dict.fromkeys(plan.ledger.copies, Relation.COPY)
    doubt = {"copy": Relation.COPY, "separate": Relation.SEPARATE}.get(run.settings.overlap)
    for pair in sorted(pair for pair, relation in found.items() if relation is Relation.DOUBTFUL):
        if doubt is not None:
            found[pair] = doubt
            continue
        later = [load for log, load in readable.items() if log in pair][-1]
        [other] = set(pair) - {later.log}
        name = printable(readable[other].path) if other in readable else plan.ledger.names([other])
        refusals[later] = (
            f"It shares many lines with {name}: too many for a second server, and too few for a "
            "copy. --overlap copy adds only its other lines, and --overlap separate adds all."
        )

    def accepted_copies() -> set[Pair]:
        refused = {load.log for load in refusals}
        pairs = {pair for pair, relation in found.items() if relation is Relation.COPY}
        return {pair for pair in pairs if not refused & {*pair}} | plan.ledger.copies

    extracts = copies.extracts(run.engine, output.commit, days, accepted_copies())
    extracts = {each for each in extracts if each.whole in readable}
    certain = {each.pair for each in extracts if each.is_certain}
    for whole, pair, *_ in sorted(extracts) if doubt is None else ():
        if pair not in certain:
            refusals[readable[whole]] = (
                f"It holds {plan.ledger.names(pair)}, and has once some lines that both of them "
                "have. If those two were taken from it, --overlap copy counts such lines once. If "
                "they are two servers' logs, --overlap separate counts them twice."
            )
    to_mend = [
        each
        for each in extracts
        if readable[each.whole] not in refusals and (each.pair in certain or doubt is Relation.COPY)
    ]
    pairs = accepted_copies() | {each.pair for each in to_mend if each.are_copies}
    return Verdicts(refusals, pairs, to_mend, days)


def _too_many_rejects(
    load: Load, splits: Collection[SplitCounts], limit: RejectLimit
) -> str | None:
    lines = load.earlier.lines + sum(split.lines for split in splits)
    rejects = load.earlier.rejects + sum(split.rejects - split.excused for split in splits)
    if not limit.is_passed(rejects, lines):
        return None
    before, example = load.earlier.lines, ""
    for split in splits:
        if split.first_reject and not example:
            number, reason, excerpt = split.first_reject
            example = f" Line {before + number} {reason}: {excerpt}"
        before += split.lines
    return (
        f"{rejects:,} of its {lines:,} lines cannot be read.{example}\n"
        f"  If it will never be whole, name it with {ACCEPT} to load the rest."
    )
