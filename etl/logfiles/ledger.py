"""The record of what has been loaded, and the decision about what to load next. No I/O.

A *log* is a sequence of bytes that only ever grows, and has a number. Files are sightings of logs.
A file that is the start of a known log has nothing new; one that continues a log has its
rest loaded; any other is a new log. Names and times play no part in that.
"""

import json
from base64 import b64decode, b64encode
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from etl.files import printable
from etl.logfiles.fingerprint import MARK_BYTES, Fingerprint

Probe = Callable[[str, int], bytes | None]
"""A file's checksum at an offset, or None if the file is no longer as it was seen."""

Period = tuple[int, int]
"""The first and last second of a log's lines."""


class Log(NamedTuple):
    content: Fingerprint
    resume: int = 0
    """Where the next load starts: after the last line that had its ending."""
    lines: int = 0
    """How many lines come before that."""
    rejects: int = 0
    """How many of them count against the file."""
    blank_lines: int = 0
    reading: str = ""
    """A checksum of the way of reading that it was loaded with. Format 1 kept none."""
    is_unloaded: bool = False

    @property
    def events(self) -> int:
        """At most. Some rejects do not count against the file."""
        return self.lines - self.blank_lines - self.rejects


class Sighting(NamedTuple):
    stamp: str
    log: int | None
    """None for a file that holds no requests."""
    length: int


class Load(NamedTuple):
    path: str
    log: int
    content: Fingerprint
    earlier: Log
    """What was known before. For a new log, nothing was loaded."""


class Matches(NamedTuple):
    loads: list[Load]
    logs: dict[str, int]
    """The log of every file, whether or not it has anything new."""


NOTHING_YET = Log(Fingerprint(0, b"", b""))


@dataclass
class Ledger:
    logs: dict[int, Log] = field(default_factory=dict)
    files: dict[str, Sighting] = field(default_factory=dict)
    archives: dict[str, Sighting] = field(default_factory=dict)
    """Compressed files by their key, since rotation renames them all every night."""

    copies: set[tuple[int, int]] = field(default_factory=set)
    """The pairs of logs that repeat each other's lines, which only one of them has stored."""
    periods: dict[int, Period] = field(default_factory=dict)
    """Of the logs that have copies. Their stored rows may cover less."""
    to_read_again: set[int] = field(default_factory=set)
    """Logs that had left some of their lines to a copy that is now unloaded."""

    def names(self, logs: Collection[int]) -> str:
        """Where the logs were last seen, for a message."""
        paths = {seen.log: path for path, seen in self.files.items() if seen.log in logs}
        named = sorted(printable(paths.get(log, f"log {log}")) for log in logs)
        return ", ".join(named[:10]) + f" and {len(named) - 10:,} more" * (len(named) > 10)

    def is_unchanged(self, path: str, stamp: str) -> bool:
        return path in self.files and self.files[path].stamp == stamp

    def match(self, files: Mapping[str, Fingerprint], probe: Probe) -> Matches:
        """Find the log of each new or changed file, and what of it is still to load."""
        known = _Index({number: log.content for number, log in self.logs.items()})
        holders: dict[int | None, list[tuple[str, int]]] = defaultdict(list)
        for path, sighting in self.files.items():
            if path not in files:
                holders[sighting.log].append((path, sighting.length))

        def covers(log: int, file: Fingerprint) -> bool:
            content = known.contents[log]
            if content.length <= file.length:
                return content == file
            # The marks agree. A file that still holds the log can settle the bytes past them.
            answers = (
                probe(path, file.length) for path, size in holders[log] if size >= file.length
            )
            return next(filter(None, answers), file.tail) == file.tail

        def continues(log: int, path: str) -> bool:
            content = known.contents[log]
            is_longer = content.length < files[path].length
            return is_longer and probe(path, content.length) == content.tail

        matches = Matches([], {})
        next_number = max(self.logs, default=0) + 1
        # Longest first, so that a shorter copy finds the longer one already matched.
        for path in sorted(files, key=lambda path: (-files[path].length, path)):
            file = files[path]
            related = list(known.related(file.marks))
            log = next((log for log in related if covers(log, file)), None)
            if log is None:
                log = next((log for log in related if continues(log, path)), None)
                if log is None:
                    log, next_number = next_number, next_number + 1
                matches.loads.append(Load(path, log, file, self.logs.get(log, NOTHING_YET)))
                known.put(log, file)
                holders[log].insert(0, (path, file.length))
            matches.logs[path] = log
        return matches

    def record_load(
        self,
        load: Load,
        resume: int,
        lines: int,
        rejects: int,
        blank_lines: int = 0,
        reading: str = "",
    ) -> None:
        """`rejects` counts the file's so far. The other counts are of this load alone."""
        earlier = load.earlier
        lines, blank_lines = earlier.lines + lines, earlier.blank_lines + blank_lines
        self.logs[load.log] = Log(load.content, resume, lines, rejects, blank_lines, reading)

    def record_unload(self, logs: Collection[int]) -> set[int]:
        """Returns the other logs that must now be read again."""
        for log in logs:
            self.logs[log] = self.logs[log]._replace(blank_lines=0, is_unloaded=True)
        pairs = {pair for pair in self.copies if {*pair} & {*logs}}
        others = {log for pair in pairs for log in pair} - {*logs}
        self.copies -= pairs
        self.to_read_again = (self.to_read_again | others) - {*logs}
        return others

    def record_file(self, path: str, sighting: Sighting, archive_key: str | None = None) -> None:
        """A file is known only once all of it is loaded. Until then each run looks at it again."""
        loaded = self.logs.get(sighting.log or 0, NOTHING_YET).content.length
        if sighting.log is None or sighting.length <= loaded:
            self.files[path] = sighting
            if archive_key:
                self.archives[archive_key] = sighting

    def to_json(self) -> bytes:
        logs = {
            number: [length, b64encode(marks + tail).decode(), *progress]
            for number, ((length, marks, tail), *progress) in self.logs.items()
        }
        stored: dict[str, object] = {
            "sources": logs,
            "files": self.files,
            "archives": self.archives,
        }
        stored |= {"copies": sorted(self.copies), "to_read_again": sorted(self.to_read_again)}
        stored |= {"periods": self.periods}
        return json.dumps(stored, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, text: bytes | None) -> "Ledger":
        stored, ledger = json.loads(text or "{}"), cls()
        for number, (length, encoded, *progress) in stored.get("sources", {}).items():
            sums = b64decode(encoded)
            content = Fingerprint(length, sums[:-MARK_BYTES], sums[-MARK_BYTES:])
            ledger.logs[int(number)] = Log(content, *progress)
        ledger.files = {path: Sighting(*seen) for path, seen in stored.get("files", {}).items()}
        ledger.archives = {key: Sighting(*seen) for key, seen in stored.get("archives", {}).items()}
        ledger.copies = {(one, other) for one, other in stored.get("copies", ())}
        ledger.periods = {int(n): (it[0], it[1]) for n, it in stored.get("periods", {}).items()}
        ledger.to_read_again = set(stored.get("to_read_again", ()))
        return ledger


class _Index:
    """Finds the logs whose marks begin with a file's, or that a file's begin with."""

    def __init__(self, contents: dict[int, Fingerprint]) -> None:
        self.contents = contents
        self._sorted = sorted((content.marks, log) for log, content in contents.items())

    def put(self, log: int, content: Fingerprint) -> None:
        if log in self.contents:
            del self._sorted[bisect_left(self._sorted, (self.contents[log].marks, log))]
        self.contents[log] = content
        insort(self._sorted, (content.marks, log))

    def related(self, marks: bytes) -> Iterator[int]:
        for length in range(len(marks), -1, -MARK_BYTES):
            start = marks[:length]
            for place in range(bisect_left(self._sorted, (start, 0)), len(self._sorted)):
                found, log = self._sorted[place]
                if found != start and not (length == len(marks) and found.startswith(start)):
                    break
                yield log
