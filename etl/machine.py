"""What this machine can take. spark-submit.sh reads it too, with no libraries."""

import os
import sys
from pathlib import Path

GIB = 1 << 30


def memory() -> int:
    """The bytes that this machine or container has."""
    size = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for limit in map(
        Path, ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
    ):
        if limit.exists() and limit.read_text().strip().isdigit():
            size = min(size, int(limit.read_text()))
    return size


def capacity() -> tuple[int, int]:
    """How many tasks to run at once, and how large a heap."""
    size = memory()
    processors = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    tasks = max(1, min(processors, size * 2 // (3 * GIB)))
    return tasks, max(GIB, min(size * 3 // 8, (6 + tasks) * GIB // 2))
