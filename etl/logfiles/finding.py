"""Turns inputs (files, folders and globs) into a list of files."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from etl.errors import UsageError
from etl.files import Entry, is_local
from etl.logfiles.archives import INSIDE, members
from etl.storage.locations import filesystem, locate

# What Hadoop and desktops leave beside the files that they write, or are still writing.
LITTER = (
    ".*.crc",
    ".DS_Store",
    "._*",
    "Thumbs.db",
    "desktop.ini",
    "__MACOSX",
    "_SUCCESS",
    "*._COPYING_",
)


def find(location: str, exclude: Sequence[str], warehouse: str) -> list[Entry]:
    """A name that exists is never taken for a glob, so `access[1].log` needs no escaping."""
    path = locate(location)
    files = filesystem(path)
    visited = {_real(warehouse)}

    def walk(entries: list[Entry]) -> Iterator[Entry]:
        for entry in entries:
            if _is_left_out((entry.name, entry.path), exclude):
                continue
            if not entry.is_folder:
                yield entry
            elif _real(entry.path) not in visited:
                visited.add(_real(entry.path))
                try:
                    flat = files.flat_listing(entry.path)
                    if flat is None:
                        yield from walk(files.children(entry.path))
                    else:
                        yield from _as_if_walked(flat, entry.path, exclude, warehouse)
                except PermissionError:  # As a file, it is named and refused, and the rest loads.
                    yield entry._replace(is_folder=False)

    named = files.stat(path)
    if named and not named.is_folder:
        return [named]
    matches = [named] if named else files.glob(path)
    if not matches and is_local(path) and os.path.exists(path):
        raise UsageError(f"The input {location} is a pipe or a device. Save it to a file first.")
    if not matches:
        is_glob = any(character in location for character in "*?[{")
        raise UsageError(
            f"The input {location} {'matches no file' if is_glob else 'does not exist'}."
        )
    found = list(walk([match for match in matches if not match.path.startswith(f"{warehouse}/")]))
    if not found:
        raise UsageError(f"The input {location} is an empty folder: it holds no log files.")
    return found


def _as_if_walked(
    files: list[Entry], top: str, exclude: Sequence[str], warehouse: str
) -> Iterator[Entry]:
    """Those that are not in a folder that a walk would have left out."""

    @cache
    def is_kept(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if len(path) <= len(top):
            return True
        return path != warehouse and not _is_left_out((name, path), exclude) and is_kept(folder)

    return (file for file in sorted(files) if is_kept(file.path))


class Unpacked(NamedTuple):
    files: list[Entry]
    """With each zip or tar archive replaced by the files in it."""
    archives: dict[Entry, list[Entry]]
    damaged: dict[str, str]
    """Why, for each archive that cannot be listed."""


def unpack(files: Sequence[Entry], exclude: Sequence[str]) -> Unpacked:
    """Apart from `find`, so that a run need not open the files that it knows."""
    found = Unpacked([], {}, {})
    for file in files:
        try:
            inside = members(file)
        except OSError as error:
            found.damaged[file.path] = f"It is a damaged archive: {error}."
            continue
        if inside is None:
            found.files.append(file)
            continue
        start = len(file.path + INSIDE)
        kept = [
            m for m in inside if not _is_left_out((m.path, *m.path[start:].split("/")), exclude)
        ]
        found.archives[file] = kept
        found.files.extend(kept)
    return found


def _is_left_out(names: Sequence[str], exclude: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in (*LITTER, *exclude) for name in names)


def _real(path: str) -> str:
    return os.path.realpath(path) if is_local(path) else path
