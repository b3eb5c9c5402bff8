"""What a running task can ask of its engine, whichever that is."""

import gc
import os
from collections.abc import Callable

REUSE_MEMORY = "dirty_decay_ms:10000,oversize_threshold:0"
"""Options for jemalloc, of which Polars and DuckDB each have their own."""
ENVIRONMENT = {
    "POLARS_MAX_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Each batch reuses the memory of the last, instead of having the kernel clear new pages.
    "_RJEM_MALLOC_CONF": REUSE_MEMORY,
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
"""Of worker processes. There is one for each core."""

_advance: Callable[[int], None] | None = None
_shipped_folder: str | None = None


def attach(advance: Callable[[int], None] | None, shipped_folder: str | None = None) -> None:
    """An engine calls this in the process that is about to run its tasks."""
    global _advance, _shipped_folder
    _advance, _shipped_folder = advance, shipped_folder


def collect_garbage_seldom() -> None:
    """For processes of our own. They make millions of small objects, and hardly any cycles."""
    gc.set_threshold(200_000)


def advance(size: int) -> None:
    """Move the progress bar on by some bytes."""
    if _advance:
        _advance(size)


def shipped(path: str) -> str:
    """Where this machine has a file that was given to `Engine.ship`."""
    return os.path.join(_shipped_folder, os.path.basename(path)) if _shipped_folder else path
