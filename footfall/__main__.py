"""Starts the `footfall` command. It is also a job: `spark-submit footfall/__main__.py run LOGS`."""

import gc
import os

from etl.engine.worker import REUSE_MEMORY, collect_garbage_seldom


def main() -> None:
    collect_garbage_seldom()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or NumPy starts threads that only spin.
    # Each statement reuses the memory of the last, instead of having the kernel clear new pages.
    os.environ.setdefault("DUCKDB_JE_MALLOC_CONF", REUSE_MEMORY)
    from footfall import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # Or Python spends a fifth of a second collecting garbage as it ends.


if __name__ == "__main__":
    main()
