"""One writer at a time, with no lock that outlives its run."""

import fcntl
import os
import re
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from etl.engine.machine import is_running
from etl.errors import Failure
from etl.files import Entry, FileSystem, is_local
from etl.storage.locations import filesystem

HEARTBEAT_SECONDS = 2.0
LEASE_SECONDS = 30.0
# Host, process and run. Hadoop's checksum files, which begin with a dot, are no leases.
LEASE_NAME = re.compile(r"[^.@][^@]*@[0-9]+@[0-9a-f]+(\.pulse)?")

Confirm = Callable[[], None]
"""Raises unless the lock is still held. Called just before each commit."""


class Busy(Failure):
    """Another run holds the lock."""


def exclusive(root: str) -> AbstractContextManager[Confirm]:
    return _kernel_lock(root) if is_local(root) else _lease(root, filesystem(root))


def is_held(root: str) -> bool:
    """Whether a run is at work. This takes no lock, so it cannot keep one out."""
    if not is_local(root):
        leases = filesystem(root).children(f"{root}/_state/locks")
        return any(LEASE_NAME.fullmatch(lease.name) and _may_be_alive(lease) for lease in leases)
    with suppress(OSError), open(f"{root}/_state/lock") as file:
        if holder := re.fullmatch(r"process ([0-9]+) on (.*)", file.read()):
            return holder[2] != socket.gethostname() or is_running(int(holder[1]))
    return False


def _busy(root: str, holder: str) -> Busy:
    return Busy(f"Another run ({holder}) is using the warehouse {root}. Try again when it ends.")


@contextmanager
def _kernel_lock(root: str) -> Iterator[Confirm]:
    os.makedirs(f"{root}/_state", exist_ok=True)
    with open(f"{root}/_state/lock", "a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            raise _busy(root, file.read()) from None
        file.truncate(0)
        file.write(f"process {os.getpid()} on {socket.gethostname()}")
        file.flush()
        try:
            yield lambda: None
        finally:
            file.truncate(0)


@contextmanager
def _lease(root: str, files: FileSystem) -> Iterator[Confirm]:
    """Hadoop has no locks. A run announces itself with a file that it keeps renewing.

    It announces before it looks, so of two runs that start together at least one sees the other.
    Renewal is judged by change, not by age, so the machines' clocks need not agree.
    """
    folder = f"{root}/_state/locks"
    mine = f"{socket.gethostname()}@{os.getpid()}@{uuid.uuid4().hex}"
    released = threading.Event()

    def others() -> set[Entry]:
        leases = [entry for entry in files.children(folder) if LEASE_NAME.fullmatch(entry.name)]
        return {lease for lease in leases if not lease.name.startswith(mine)}

    def renew() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                files.write(f"{folder}/{mine}.pulse", b"")

    def confirm() -> None:
        if not files.stat(f"{folder}/{mine}"):
            raise Failure(f"This run stalled, and another has taken over the warehouse {root}.")

    # Left to the first write, HDFS would make the warehouse as open as the folder above it.
    files.make_folder(folder)
    files.write(f"{folder}/{mine}", b"")
    pulse = threading.Thread(target=renew, daemon=True)
    pulse.start()
    try:
        before = others()
        deadline = time.monotonic() + LEASE_SECONDS
        while any(map(_may_be_alive, before & others())) and time.monotonic() < deadline:
            time.sleep(HEARTBEAT_SECONDS / 2)
            if renewed := others() - before:
                host, process, _ = renewed.pop().name.split("@")
                raise _busy(root, f"process {process} on {host}")
        for entry in before:
            files.delete(entry.path)
        yield confirm
    finally:
        released.set()
        pulse.join()
        files.delete(f"{folder}/{mine}.pulse")
        files.delete(f"{folder}/{mine}")


def _may_be_alive(lease: Entry) -> bool:
    host, process, _ = lease.name.split("@")
    return host != socket.gethostname() or is_running(int(process))
