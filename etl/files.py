"""The few file operations that Footfall needs, and how a local disk does them."""

import glob
import io
import os
import re
import shutil
import stat
from typing import Any, BinaryIO, NamedTuple, Protocol


class Entry(NamedTuple):
    path: str
    is_folder: bool
    size: int
    stamp: str
    """Changes whenever the file does."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class FileSystem(Protocol):
    """Every method raises OSError when it fails."""

    def stat(self, path: str) -> Entry | None: ...

    def children(self, folder: str) -> list[Entry]:
        """What the folder holds; nothing if it does not exist."""

    def flat_listing(self, folder: str) -> list[Entry] | None:
        """All files at any depth, from an object store. None where folders must be walked."""

    def glob(self, pattern: str) -> list[Entry]: ...

    def open(self, path: str) -> BinaryIO: ...

    def write(self, path: str, content: bytes) -> None: ...

    def sync(self, path: str) -> None:
        """Make a file, or a folder's list of names, survive a power cut."""

    def make_folder(self, path: str) -> None: ...

    def move(self, source: str, target: str) -> None:
        """Rename a file, replacing the target and making its folder if need be."""

    def delete(self, path: str) -> None:
        """Remove a file, or a folder with all in it, if it exists."""

    def permissions(self, path: str) -> tuple[int, str]:
        """The mode and the group."""

    def set_mode(self, path: str, mode: int) -> None: ...


class LocalFiles:
    def stat(self, path: str) -> Entry | None:
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        is_folder = stat.S_ISDIR(status.st_mode)
        if not is_folder and not stat.S_ISREG(status.st_mode):
            return None  # A pipe or a device, such as a container's access.log, has no content.
        stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"
        return Entry(path, is_folder, status.st_size, stamp)

    def children(self, folder: str) -> list[Entry]:
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return self._entries([os.path.join(folder, name) for name in names])

    def flat_listing(self, folder: str) -> None:
        return None

    def glob(self, pattern: str) -> list[Entry]:
        return self._entries(glob.glob(pattern, recursive=True))

    def _entries(self, paths: list[str]) -> list[Entry]:
        return [entry for path in sorted(paths) if (entry := self._listed(path))]

    def _listed(self, path: str) -> Entry | None:
        try:
            return self.stat(path)
        except OSError:  # Such as a link to itself. Whoever opens it learns why, and can go on.
            return Entry(path, False, 0, "unreadable")

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def permissions(self, path: str) -> tuple[int, str]:
        status = os.stat(path)
        return stat.S_IMODE(status.st_mode), str(status.st_gid)

    def set_mode(self, path: str, mode: int) -> None:
        os.chmod(path, mode)

    def write(self, path: str, content: bytes) -> None:
        self.make_folder(os.path.dirname(path))
        with open(path, "wb") as file:
            file.write(content)

    def sync(self, path: str) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def move(self, source: str, target: str) -> None:
        self.make_folder(os.path.dirname(target))
        os.replace(source, target)

    def delete(self, path: str) -> None:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.remove(path)


def buffered(remote: Any, size: int, read_ahead: int) -> BinaryIO:
    """A small file is fetched whole, since each seek in it would be another request."""
    reader = io.BufferedReader(remote, read_ahead)
    if size > read_ahead:
        return reader
    with reader:
        return io.BytesIO(reader.read(size))


def is_s3(path: str) -> bool:
    return path.startswith("s3://")


def is_local(path: str) -> bool:
    return not re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", path)


def as_url(path: str) -> str:
    """To Hadoop, a path with no scheme is on its default file system."""
    return f"file://{path}" if is_local(path) else path


def printable(path: str) -> str:
    """A file name need not be valid UTF-8; text that is shown or stored must be."""
    return os.fsencode(path).decode(errors="backslashreplace")
