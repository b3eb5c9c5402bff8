"""Reshapes one day's lines into the awkward inputs that users bring."""

import gzip
import re
import zlib
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

from scripts.benchmark.plain_spark import LINE
from scripts.benchmark.reference_day import DAY
from scripts.benchmark.writers import ID, MONTHS, WRITERS, Request

Lines = list[str]
Shape = Callable[[Lines, Path], None]


def in_files(lines: Lines, folder: Path, count: int = 8, name: str = "access") -> None:
    for number in range(count):
        some = lines[len(lines) * number // count : len(lines) * (number + 1) // count]
        (folder / f"{name}-{number}.log").write_text("".join(some))


def on_day(lines: Lines, day: date) -> Lines:
    old, new = (f"[{each:%d}/{MONTHS[each.month - 1]}/{each:%Y}:" for each in (DAY, day))
    return [line.replace(old, new, 1) for line in lines]


def over_days(lines: Lines, folder: Path, days: int, files_a_day: int) -> None:
    """Ends on the day before `DAY`."""
    for number in range(days):
        day = DAY - timedelta(days - number)
        in_files(on_day(lines[number::days], day), folder, files_a_day, name=str(day))


def _one_gzip(lines: Lines, folder: Path) -> None:
    (folder / "access.log.gz").write_bytes(gzip.compress("".join(lines).encode(), compresslevel=4))


def _written_as(name: str, own_ids: bool = False) -> Shape:
    """A format with visitor or session ids has one for all lines, or each client's own."""
    read_time = cache(lambda stamp: datetime.strptime(stamp, "%d/%b/%Y:%H:%M:%S %z"))

    def rewrite(line: str) -> str:
        found = re.match(LINE, line)
        assert found
        peer, _, stamp, method, url, status, size, referrer, agent = found.groups()
        target = (peer, method, "www.example.com", url)
        request = Request(
            read_time(stamp), *target, int(status), int(size), int(size) % 900, referrer, agent
        )
        text = WRITERS[name].write(request) + "\n"
        return text.replace(ID, str(zlib.crc32(f"{peer} {agent}".encode()))) if own_ids else text

    return lambda lines, folder: in_files([rewrite(line) for line in lines], folder)


def _changed(change: Callable[[int, str], str]) -> Shape:
    return lambda lines, folder: in_files([change(*each) for each in enumerate(lines)], folder)


def _own_address(number: int, line: str) -> str:
    address = f"{36 + (number >> 24)}.{number >> 16 & 255}.{number >> 8 & 255}.{number & 255}"
    return address + line[line.index(" ") :]


def _one_client(number: int, line: str) -> str:
    agent = '"Mozilla/5.0 (Windows NT 10.0; rv:128.0) Gecko/20100101 Firefox/128.0"'
    middle = line[line.index(" ") : line.rindex(' "')]
    return f"124.79.172.1{middle} {agent}\n" if number % 2 else line


SHAPES: dict[str, Shape] = {
    "8 files": in_files,
    "one gzip": _one_gzip,
    "5,000 files": lambda lines, folder: in_files(lines, folder, 5000),
    "JSON": _written_as("nginx_json"),
    "trackinfo, one session": _written_as("trackinfo"),
    "trackinfo, with cookies": _written_as("trackinfo", own_ids=True),
    "every URL distinct": _changed(lambda n, line: line.replace(" /", f" /{n}/", 1)),
    "every address distinct": _changed(_own_address),
    "every agent distinct": _changed(lambda n, line: f'{line[:-2]} Build/{n}"\n'),
    "one client makes half": _changed(_one_client),
}
