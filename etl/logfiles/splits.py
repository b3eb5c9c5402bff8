"""Shares the bytes to load evenly among tasks, and reads one task's share as blocks of lines."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from etl.engine import machine
from etl.formats.reader import MAX_LINE_BYTES, Reader
from etl.logfiles.content import Content, whole_lines
from etl.logfiles.fingerprint import Fingerprint
from etl.logfiles.survey import checksum_at

# A worker needs some thirty times its block in memory. Twice the size is a tenth quicker.
BLOCK_BYTES = min(30, max(12, 5 * machine.memory() // (machine.processors() * machine.GIB))) << 20
SMALLEST_TASK, LARGEST_TASK = 8 << 20, 256 << 20
COST_OF_A_FILE = 32 << 10
# A line that a container stored in parts belongs to the block with its last part.
LOOK_BACK_BYTES = 2 * MAX_LINE_BYTES
# Each split of a compressed file decompresses, and throws away, all that comes before it.
MOST_SPLITS_OF_AN_ARCHIVE = 4


@dataclass(frozen=True)
class Split:
    """The lines of a log that begin from `start` up to `end`."""

    path: str
    log: int
    content: Fingerprint
    archive_key: str | None
    reader: Reader
    directives: Sequence[tuple[int, str]]
    start: int
    end: int
    starts_a_line: bool = True


class Block(NamedTuple):
    lines: bytes
    directive: str
    """The `#Fields` line in force where it begins, or the parts of lines that it completes."""
    resume: int
    """The offset after the last line ending that has been read."""


class FileChanged(OSError):
    def __init__(self) -> None:
        super().__init__("it changed while it was being read")


def share_out(whole_loads: Sequence[Split], cores: int) -> list[list[Split]]:
    total = sum(load.end - load.start + COST_OF_A_FILE for load in whole_loads)
    rounds = math.ceil(total / (cores * LARGEST_TASK))
    share = max(SMALLEST_TASK, total / (cores * rounds))
    tasks: list[list[Split]] = []
    weight = 0
    for load in whole_loads:
        size = load.end - load.start
        most = min(cores, MOST_SPLITS_OF_AN_ARCHIVE) if load.archive_key else size
        count = min(math.ceil(size / share), most)
        cuts = [load.start + size * n // count for n in range(count + 1)]
        for start, end in pairwise(cuts):
            cost = end - start + COST_OF_A_FILE
            if not tasks or weight + cost / 2 > share:
                tasks.append([])
                weight = 0
            tasks[-1].append(replace(load, start=start, end=end, starts_a_line=start == load.start))
            weight += cost
    return tasks


def _has_only_grown(split: Split) -> bool:
    """nginx can write a gzip log, to which it adds members while it is being read."""
    with Content(split.path) as content:
        is_same_kind = bool(content.archive_key) == bool(split.archive_key)
        return is_same_kind and checksum_at(content, split.content.length) == split.content.tail


def read_blocks(split: Split) -> Iterator[Block]:
    """Raises FileChanged if the file is not the one that was surveyed, as after a rotation."""
    with Content(split.path) as content:
        if content.archive_key != split.archive_key and not _has_only_grown(split):
            raise FileChanged
        resume = 0
        first = split.start if split.starts_a_line else split.start - 1
        look_back = LOOK_BACK_BYTES if split.reader.has_parts else 0
        content.skip_to(max(0, first - look_back))
        before = content.read(first - content.position)

        def chunks() -> Iterator[bytes]:
            nonlocal resume, before
            is_ours, is_last = split.starts_a_line, False
            while not is_last:
                offset = content.position
                # Past its end, a split reads only to finish its last line.
                size = min(split.end - offset, BLOCK_BYTES) if offset < split.end else 64 << 10
                if not (chunk := content.read(min(size, split.content.length - offset))):
                    raise FileChanged
                if offset >= split.end and b"\n" in chunk:
                    chunk = chunk[: chunk.index(b"\n") + 1]
                reached = offset + len(chunk)
                is_last = reached == split.content.length or (
                    reached >= split.end
                    and (chunk.endswith(b"\n") or not (is_ours or b"\n" in chunk))
                )
                if b"\n" in chunk:
                    resume = offset + chunk.rindex(b"\n") + 1
                if not is_ours:
                    theirs, newline, chunk = chunk.partition(b"\n")
                    before = (before + theirs + newline)[-LOOK_BACK_BYTES:]
                    is_ours = bool(newline)
                yield chunk

        begins = split.start
        for lines in whole_lines(chunks()):
            if look_back:
                yield Block(lines, split.reader.open_parts(before), resume)
                before = (before + lines[-look_back:])[-look_back:]
            else:
                place = bisect_left(split.directives, (begins,))
                yield Block(lines, split.directives[place - 1][1] if place else "", resume)
            begins = resume
        if (
            not split.archive_key
            and checksum_at(content, split.content.length) != split.content.tail
        ):
            raise FileChanged
