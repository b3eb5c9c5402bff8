"""Applies `overlap` to a run: which loads are copies of other logs, and dropping their repeats."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import chain, combinations

import polars as pl

from etl.engine.base import Engine, Result
from etl.events import EVENTS, REJECTS
from etl.load.counts import Counts, summarise
from etl.load.days import extents_by_day
from etl.load.execution import Output
from etl.load.extracts import Extracts, doubled_rows, find_extracts
from etl.load.overlap import (
    EVIDENCE,
    DayToCompare,
    Pair,
    Relation,
    compare,
    kin,
    overlapping,
    with_routine,
)
from etl.load.plan import Plan
from etl.load.repeats import repeated_rows
from etl.load.rewriting import delete_rows
from etl.logfiles.ledger import Load, Period
from etl.storage.commit import Commit
from etl.storage.manifest import Extent
from etl.storage.parquet import read_batches, scan_file, write_files
from etl.tables import DataFile

Copies = defaultdict[int, set[int]]


def days_to_compare(plan: Plan, output: Output, loads: Collection[Load]) -> list[DayToCompare]:
    """The days on which these loads share some time with another log. Only such logs are listed."""
    manifest, logs = output.commit.manifest, {load.log for load in loads}
    replaced = logs & plan.read_again
    source = pl.col("source")
    is_replaced = source.is_in(list(replaced)) | (pl.col("unfinished") & source.is_in(list(logs)))
    staged: dict[str, list[DataFile]] = defaultdict(list)
    for file in output.events:
        staged[file.partition].append(file)
    new = extents_by_day(output.counts.without(output.counts.splits.keys() - logs))
    extents: dict[date, dict[int, Extent]] = {}
    sizes: Counter[int] = Counter()
    # A log's size includes the lines that it has left to a copy.
    left = Counter({log: plan.ledger.logs[log].events for log in chain(*plan.ledger.copies)})
    for day in manifest.days.keys() | new.keys():
        stored = manifest.days[day].logs if day in manifest.days else {}
        extents[day] = {log: extent for log, extent in stored.items() if log not in replaced}
        for log, extent in new.get(day, {}).items():
            extents[day][log] = extent.plus(extents[day].get(log))
        sizes.update({log: extent.events for log, extent in extents[day].items()})
        left.subtract({log: extent.events for log, extent in stored.items()})
    sizes.update({log: lines for log, lines in left.items() if lines > 0 and log not in replaced})
    return [
        DayToCompare(
            output.commit.warehouse.data_files(EVENTS, [str(day)]),
            staged[str(day)],
            ~is_replaced,
            {log: extents[day][log] for log in involved},
            {log: sizes[log] for log in involved},
        )
        for day in sorted(new)
        if (involved := overlapping(extents[day], new[day].keys()))
    ]


def _each_day(
    engine: Engine,
    commit: Commit,
    work: Callable[[DayToCompare], Result],
    days: Sequence[DayToCompare],
) -> list[Result]:
    """A day is quickly compared, so a few are not worth a worker's start."""
    events = sum(extent.events for day in days for extent in day.extents.values())
    count = min(len(days), 1 + events // 50_000_000 + len(days) // 100)
    shares = [days[n::count] for n in range(count)]
    results = engine.run_tasks(lambda some: [*map(work, some)], shares, [commit.warehouse.root])
    return [result for some in results for result in some]


def relations(engine: Engine, commit: Commit, days: Sequence[DayToCompare]) -> dict[Pair, Relation]:
    """One day that shows two logs to be copies settles it."""
    found: dict[Pair, Relation] = {}
    for of_day in _each_day(engine, commit, compare, days):
        found |= {pair: max(it, found.get(pair, it)) for pair, it in of_day.items()}
    return found


def _by_log(pairs: Collection[Pair]) -> Copies:
    copies: Copies = defaultdict(set)
    for one, other in pairs:
        copies[one].add(other)
        copies[other].add(one)
    return copies


def extracts(
    engine: Engine, commit: Commit, days: Sequence[DayToCompare], pairs: Collection[Pair]
) -> set[Extracts]:
    copies = _by_log(pairs)

    def has_a_log_that_holds_two(day: DayToCompare) -> bool:
        held = (combinations(kin(copies, log) & day.extents.keys(), 2) for log in day.extents)
        return any(other not in copies[one] for some in held for one, other in some)

    def find(day: DayToCompare) -> list[Extracts]:
        logs = [log for log in day.extents if copies[log]]
        return [*find_extracts(day.scan(EVIDENCE, logs, pl.lit(True)).collect(), copies)]

    days = [day for day in days if day.stored and has_a_log_that_holds_two(day)]
    return {found for of_day in _each_day(engine, commit, find, days) for found in of_day}


def in_order(loads: Collection[Load]) -> list[Load]:
    """Of two copies the earlier keeps the lines: a known log, and then the longer one.

    Two extracts may share too little to be known for copies, but each is known by the whole.
    """
    return sorted(loads, key=lambda load: (not load.earlier.resume, -load.content.length, load.log))


def periods(plan: Plan, output: Output, pairs: Collection[Pair]) -> dict[int, Period]:
    """Of the logs that have copies, with the lines that they have just gained."""
    found = {log: [*plan.ledger.periods.get(log, ())] for log in chain(*pairs)}
    stored = (day.logs for day in output.commit.manifest.days.values())
    for extents in chain(stored, extents_by_day(output.counts).values()):
        for log in extents.keys() & found.keys():
            found[log] += extents[log].first, extents[log].last
    return {log: (min(seconds), max(seconds)) for log, seconds in found.items() if seconds}


def drop_repeats(
    engine: Engine,
    output: Output,
    days: Sequence[DayToCompare],
    loads: Collection[Load],
    pairs: Collection[Pair],
    periods: Mapping[int, Period],
    found: Collection[Extracts],
) -> tuple[Counts, Counts]:
    """Take repeated rows out of `output.events`, and doubled ones out of the stored events.

    Returns the counts of each.
    """
    commit, copies = output.commit, _by_log(pairs)
    order = [load.log for load in in_order(loads) if load.log in copies]
    if not (days := [day for day in days if day.extents.keys() & order]):
        return Counts(), Counts()
    results = _each_day(
        engine,
        commit,
        partial(_drop_from, commit.new_folder(), order, copies, periods, found),
        days,
    )
    commit.check_staged(file for of_day in results for part in of_day for file in part.written)
    for staged, stored in results:
        output.events = [f for f in output.events if f not in staged.replaced] + staged.written
        commit.remove(EVENTS, stored.replaced)
        commit.add(EVENTS, stored.written)
    repeats, doubles = (Counts.of_tasks(of_day[n].counts for of_day in results) for n in (0, 1))
    return repeats, doubles


class _Dropped:
    """Some files, written again without some rows."""

    def __init__(self, folder: str, files: Sequence[DataFile], rows: pl.DataFrame) -> None:
        self.replaced: list[DataFile] = []
        self.counts = Counts()
        self.written = write_files(folder, self._kept(files, rows))

    def _kept(
        self, files: Sequence[DataFile], rows: pl.DataFrame
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        for (number,), own in rows.partition_by("file", as_dict=True).items():
            self.replaced.append(file := files[number])
            start = 0
            for batch in read_batches(file):
                goes = (pl.row_index() + start).is_in(own["row"].implode())
                gone = batch.filter(goes).with_columns(day=date.fromisoformat(file.partition))
                self.counts.frames.setdefault("events", []).append(summarise(gone))
                yield file.partition, batch.remove(goes)
                start += batch.height


def _drop_from(
    folder: str,
    order: Sequence[int],
    copies: Copies,
    periods: Mapping[int, Period],
    found: Collection[Extracts],
    day: DayToCompare,
) -> tuple[_Dropped, _Dropped]:
    rows = day.scan(EVIDENCE, [log for log in day.extents if copies[log]], pl.lit(True)).collect()
    doubled = doubled_rows(rows, copies, found) if found else rows.clear()
    rows = rows.join(doubled, ["file", "row"], "anti", maintain_order="left")
    order = [log for log in order if log in day.extents]
    repeats = repeated_rows(with_routine(rows), order, copies, periods)
    return _Dropped(folder, day.files, repeats), _Dropped(folder, day.files, doubled)


def drop_repeated_rejects(
    engine: Engine, commit: Commit, loads: Collection[Load], pairs: Collection[Pair]
) -> int:
    """A copy's unreadable lines are matched by what is kept of them. Returns how many went."""
    copies, files = _by_log(pairs), commit.data_files(REJECTS)
    earlier = {load.log: load.earlier.lines for load in in_order(loads) if load.log in copies}
    if not earlier or not files:
        return 0
    source, line = pl.col("source"), pl.col("line")
    rows = pl.concat(map(scan_file, files)).filter(
        source.is_in(list(copies)), ~pl.col("unfinished")
    )
    rows = rows.select(
        source,
        line,
        is_staged=(line > source.replace_strict(earlier, default=None)).fill_null(False),
        request=pl.struct("reason", "excerpt").hash(),
        second=0,
        is_routine=False,
    )
    repeats = repeated_rows(rows.collect(), list(earlier), copies, {})
    places = repeats.select(pl.struct(source, line)).to_series().implode()
    return delete_rows(engine, commit, REJECTS, files, pl.struct(source, line).is_in(places))
