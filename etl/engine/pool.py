"""Runs the embedded engine's tasks: one in this process, or several in worker processes."""

import atexit
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from etl.engine import worker
from etl.engine.base import Advance, Result, Task
from etl.errors import Failure


def run_tasks(
    work: Callable[[Task], Result], tasks: Sequence[Task], processes: int, advance: Advance
) -> list[Result]:
    if len(tasks) <= 1:
        worker.attach(advance)
        return [work(task) for task in tasks]

    # Unlike the standard library's pool, it does not run the caller's script again in each worker.
    import loky
    from loky.backend import get_context

    advances = get_context().SimpleQueue()
    relay = threading.Thread(target=lambda: [*map(advance, iter(advances.get, None))], daemon=True)
    relay.start()
    pool = loky.ProcessPoolExecutor(
        min(processes, len(tasks)),
        initializer=_start_worker,
        initargs=(os.getpid(), advances),
        # What a worker remembers of its look-ups is bounded. loky would take it for a leak.
        env=worker.ENVIRONMENT | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"},
    )
    try:
        results = list(pool.map(work, tasks))
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, loky.BrokenProcessPool):
            raise Failure(
                "A worker process was killed, most likely for lack of memory. "
                "Nothing stored was harmed."
            ) from error
        raise
    pool.shutdown()
    advances.put(None)
    relay.join()
    return results


def _start_worker(parent: int, advances: Any) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=end_with_parent, daemon=True).start()
    atexit.register(os._exit, 0)  # The run would wait while Python took its objects apart.
    worker.collect_garbage_seldom()
    worker.attach(advances.put)
