"""The one pass over raw lines that each task makes: read, parse, derive."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from etl.derive.deriver import Deriver
from etl.engine import worker
from etl.events import EVENTS, REJECTS
from etl.formats.reader import EXCUSED, Reader, split_lines
from etl.load.counts import Counts, SplitCounts
from etl.load.derivation import Derivation, deriver
from etl.load.withholding import Withholding
from etl.logfiles.splits import BLOCK_BYTES, Block, Split, read_blocks
from etl.storage.parquet import write_files
from etl.tables import WHOLE, Column, DataFile, Table

# A reject's line counts from the start of its split, as a task does not know how many came before.
STAGED_REJECTS = Table(
    "rejects",
    "rejects",
    "Rejects on their way to their table.",
    (
        *(column for column in REJECTS.columns if column.name != "file"),
        Column("split", "bigint", "The offset at which the split starts."),
    ),
    daily=False,
)

FEWEST_ROWS_TO_PART = 20_000
"""With fewer, two more row groups cost more to write and to open than skipping them saves."""

Partitioned = Iterator[tuple[str, pl.DataFrame]]


class _Read(NamedTuple):
    split: Split
    block: Block


def clean_splits(
    folder: str, derivation: Derivation, withholding: Withholding, splits: Sequence[Split]
) -> tuple[list[DataFile], Counts]:
    """The task: it writes its own files, and reports them."""
    counts = Counts()
    return write_files(folder, clean(splits, deriver(derivation), counts, withholding)), counts


def clean(
    splits: Sequence[Split], derive: Deriver, counts: Counts, withholding: Withholding
) -> Partitioned:
    """Events by day, and rejects in the partition `WHOLE`."""
    for reader, blocks in _batches(splits, counts):
        lines = _numbered_lines(blocks, reader, counts)
        parsed = reader.parse(lines["line"], lines["directive"])
        origins = lines.drop("line", "directive")
        if parsed.facts is not None and parsed.facts.height:
            origin = origins.select("source", "unfinished")[parsed.facts["row"]]
            events = derive(parsed.facts.with_columns(origin))
            if (is_withheld := withholding.covers(events)).any():
                withheld = origins[events["row"].filter(is_withheld)]
                for split, count in _by_split(withheld, counts):
                    split.withheld += count
                events = events.remove(is_withheld)
            yield from in_row_groups(by_day(events, counts)) if events.height else ()
        if parsed.rejects.height:
            rejects = parsed.rejects.with_columns(origins[parsed.rejects["row"]]).sort("row")
            rejects = withholding.safe_rejects(rejects)
            _count_rejects(rejects, counts)
            rows = rejects.rename({"number": "line"}).select(STAGED_REJECTS.names)
            yield WHOLE, rows.cast(STAGED_REJECTS.polars_schema)
        if len(parsed.chatter):
            for split, count in _by_split(origins[parsed.chatter], counts):
                split.chatter += count
        worker.advance(sum(len(block.lines) for _, block in blocks))


def _by_split(origins: pl.DataFrame, counts: Counts) -> Iterator[tuple[SplitCounts, int]]:
    """How many of these lines, the finished ones, each split has."""
    finished = origins.remove("unfinished").group_by("source", "split").len()
    return ((counts.splits[log][start], count) for log, start, count in finished.iter_rows())


def by_day(events: pl.DataFrame, counts: Counts) -> Partitioned:
    counts.count(events)
    events = events.select(EVENTS.names).cast(EVENTS.polars_schema)
    if events["day"].min() == events["day"].max():  # The usual case needs no copy.
        yield str(events["day"][0]), events.drop("day")
        return
    for (day,), rows in events.partition_by("day", as_dict=True, include_key=False).items():
        yield str(day), rows


def in_row_groups(events: Partitioned) -> Partitioned:
    """Page views and bots get row groups of their own, so that a scan for them skips the rest."""
    for day, rows in events:
        if rows.height < FEWEST_ROWS_TO_PART:
            yield day, rows
            continue
        is_view, is_bot = rows["kind"] == "page_view", rows["kind"] == "bot"
        yield from ((day, rows.filter(each)) for each in (is_view, is_bot, ~(is_view | is_bot)))


def _batches(splits: Sequence[Split], counts: Counts) -> Iterator[tuple[Reader, list[_Read]]]:
    """Small files of one format share a batch, or each would pay for a whole pass."""
    waiting: dict[Reader, list[_Read]] = {}
    size = 0
    for split in splits:
        counted = counts.splits.setdefault(split.log, {})[split.start] = SplitCounts()
        try:
            for block in read_blocks(split):
                waiting.setdefault(split.reader, []).append(_Read(split, block))
                size += len(block.lines)
                if size > BLOCK_BYTES * 0.8:
                    yield from waiting.items()
                    waiting, size = {}, 0
        except OSError as error:
            counted.fault = str(error.strerror or error)
    yield from waiting.items()


def _numbered_lines(blocks: list[_Read], reader: Reader, counts: Counts) -> pl.DataFrame:
    origins, texts, row = [], [], 0
    for split, block in blocks:
        counted = counts.splits[split.log][split.start]
        unfinished = not block.lines.endswith(b"\n")
        texts.append(block.lines + b"\n" * unfinished)
        # `bytes.count` takes ten times as long.
        count = int(np.count_nonzero(np.frombuffer(texts[-1], np.uint8) == ord("\n")))
        shift = counted.lines + 1 - row
        origins.append((split.log, split.start, unfinished, block.directive, shift, row, count))
        counted.lines += 0 if unfinished else count
        counted.resume = max(counted.resume, block.resume)
        row += count
    schema = {
        "source": pl.Int32,
        "split": pl.Int64,
        "unfinished": pl.Boolean,
        "directive": pl.String,
        "shift": pl.Int64,
        "first": pl.Int64,
        "count": pl.UInt32,
    }
    by_block = pl.DataFrame(origins, schema, orient="row")
    by_line = by_block[by_block.select(pl.row_index().repeat_by("count").explode()).to_series()]
    position = pl.int_range(pl.len())
    return by_line.select(
        "source",
        "split",
        "unfinished",
        directive=pl.when(position == pl.col("first")).then("directive"),
        number=(position + pl.col("shift")).cast(pl.Int32),
        line=split_lines(b"".join(texts), reader.reading.encoding),
    )


def _count_rejects(rejects: pl.DataFrame, counts: Counts) -> None:
    summary = rejects.group_by("source", "split").agg(
        (~pl.col("unfinished")).sum().alias("finished"),
        (~pl.col("unfinished") & pl.col("reason").is_in(EXCUSED)).sum().alias("excused"),
        pl.col("unfinished").any(),
        pl.col("number", "reason", "excerpt").first(),
    )
    for log, start, finished, excused, has_unfinished, *first in summary.iter_rows():
        counted = counts.splits[log][start]
        counted.rejects += finished
        counted.excused += excused
        counted.has_unfinished_reject |= has_unfinished
        counted.first_reject = counted.first_reject or tuple(first)
