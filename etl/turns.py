"""Lets `serve --follow` share a warehouse: it gives way to a run, and a run waits for its load."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from etl.storage.lock import Busy, is_held
from etl.storage.warehouse import Warehouse

FOLLOWING = "_state/following"
"""A file that is there while a follower has the lock, or is about to ask for it."""
LONGEST_WAIT_SECONDS = 1800


@contextmanager
def following(warehouse: Warehouse) -> Iterator[None]:
    """`Warehouse.writing` for a follower. Raises Busy at once if a run is at work."""
    if not warehouse.exists():  # The mark must not be the first thing in a new folder.
        with warehouse.writing():
            pass
    if is_held(warehouse.root):
        raise Busy(f"A run is using the warehouse {warehouse.root}.")
    mark = warehouse.path(FOLLOWING)
    warehouse.files.write(mark, b"")
    try:
        with warehouse.writing():
            yield
    finally:
        warehouse.files.delete(mark)


@contextmanager
def after_follower(
    warehouse: Warehouse, lock: Callable[[], AbstractContextManager[None]]
) -> Iterator[None]:
    """Takes the warehouse's lock, and waits if a follower is what holds it."""
    mark, deadline = warehouse.path(FOLLOWING), time.monotonic() + LONGEST_WAIT_SECONDS
    with ExitStack() as stack:
        while True:
            was_following = warehouse.files.stat(mark)
            try:
                stack.enter_context(lock())
                break
            except Busy:
                if not (was_following or warehouse.files.stat(mark)) or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        if was_following:  # A follower that was killed leaves it behind.
            with suppress(OSError):  # A reader may have no right to.
                warehouse.files.delete(mark)
        yield
