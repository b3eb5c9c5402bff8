"""What this machine can take. spark-submit.sh reads it too, with no libraries."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

GIB = 1 << 30


def memory() -> int:
    """The bytes that this process may use: the machine's, or its container's or service's."""
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *cgroup_limits()])


def cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """The memory limits of this process's control group, and of each group above it."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            inner = Path(group.lstrip("/"))
            for folder in (inner, *inner.parents):
                limit = root / "sys/fs/cgroup" / controllers / folder / name
                if os.access(limit, os.R_OK) and (text := limit.read_text().strip()).isdigit():
                    yield int(text)


def processors() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def embedded_capacity() -> tuple[int, int]:
    """How many tasks to run at once, and how much DuckDB may hold before it spills."""
    size = memory()
    tasks = max(1, min(processors(), size * 5 // (4 * GIB)))
    return tasks, min(size * 2 // 5, (3 + tasks) * GIB // 2)


def spark_capacity() -> tuple[int, int]:
    """How many tasks to run at once in local mode, and how large a heap."""
    size = memory()
    tasks = max(1, min(processors(), size * 2 // (3 * GIB)))
    return tasks, max(GIB, min(size * 3 // 8, (6 + tasks) * GIB // 2))


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def is_submitted() -> bool:
    """Whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ
