"""Applies a list of deletes and renames so that a crash at any moment can be repaired.

Writing the journal is the commit point. Each step can be repeated, so a later run replays it all.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from etl.errors import Failure
from etl.storage.locations import filesystem, read_bytes, replace_file

JOURNAL = "_state/journal.json"
STAGING = "_state/staging"
SYNCS_AT_ONCE = 8
"""A file system makes one wait for the disk serve all that are asked for together."""


def is_pending(root: str) -> bool:
    return filesystem(root).stat(f"{root}/{JOURNAL}") is not None


def commit(
    root: str,
    moves: list[tuple[str, str]],
    deletes: list[str],
    witness: str,
    confirm_lock: Callable[[], None],
    checksums: Mapping[str, int],
) -> None:
    """Paths are relative to `root`, so a warehouse can be moved even in mid-commit.

    `witness` is a staged file that is never moved. Staging is cleared only when no journal is
    pending, so if it is gone, another run has taken over and cleared this one's files.

    `checksums` are those of the targets that must change together. They are moved after all rows.
    """
    staged = [witness, *(source for source, _ in moves)]
    _sync(root, [*staged, *_folders(staged)])
    confirm_lock()
    steps = {"witness": witness, "moves": moves, "deletes": deletes, "checksums": checksums}
    replace_file(f"{root}/{JOURNAL}", json.dumps(steps).encode())
    if not _replay(root, confirm_lock):
        raise Failure(f"This run stalled, and another cleared its work from {root}. Run it again.")
    _clear_staging(root)


def recover(root: str) -> None:
    """Carry out a committed journal, if there is one, and clear away whatever is left staged."""
    if is_pending(root):
        _replay(root, confirm_lock=lambda: None)
    _clear_staging(root)


def _replay(root: str, confirm_lock: Callable[[], None]) -> bool:
    """New files come first and old ones go last. False if nothing could safely be done."""
    files = filesystem(root)
    steps = json.loads(read_bytes(f"{root}/{JOURNAL}"))

    def exists(path: str) -> bool:
        return files.stat(f"{root}/{path}") is not None

    due = {source: target for source, target in steps["moves"] if exists(source)}
    done = [target for source, target in steps["moves"] if source not in due]
    # Format 1 wrote no witness.
    is_whole = all(map(exists, [steps.get("witness", JOURNAL), *done]))
    checksums = steps.get("checksums") or {}
    if not is_whole and (swapped := checksums.keys() & done):
        # There is no way back once one of them is new. A file lost since then is ordinary damage.
        is_whole = all(
            exists(path) and zlib.crc32(read_bytes(f"{root}/{path}")) == checksums[path]
            for path in swapped
        )
    if is_whole:
        for source, target in due.items():
            files.move(f"{root}/{source}", f"{root}/{target}")
        for path in steps["deletes"]:
            files.delete(f"{root}/{path}")
        changed = []
        for folder in reversed(_folders([*steps["deletes"], *due.values(), *done])):
            if files.children(f"{root}/{folder}"):
                changed.append(folder)
            else:
                files.delete(f"{root}/{folder}")
        _sync(root, changed)
        confirm_lock()
    files.delete(f"{root}/{JOURNAL}")
    files.sync(f"{root}/_state")
    return is_whole


def _sync(root: str, paths: Iterable[str]) -> None:
    with ThreadPoolExecutor(SYNCS_AT_ONCE) as threads:
        list(threads.map(filesystem(root).sync, (f"{root}/{path}" for path in paths)))


def _clear_staging(root: str) -> None:
    # A killed run's tasks may still be writing here. What they leave goes next time.
    with suppress(OSError):
        filesystem(root).delete(f"{root}/{STAGING}")


def _folders(paths: list[str]) -> list[str]:
    return sorted({path.rpartition("/")[0] for path in paths})
