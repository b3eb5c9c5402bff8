"""Hadoop's FileSystem, from Python."""

import errno
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, BinaryIO

from py4j.protocol import Py4JJavaError

from etl.engine.hadoop_jvm import connection
from etl.engine.spark_session import QUICK_LOCAL_FILES
from etl.files import Entry, buffered

TRANSFER_BYTES = 4 << 20
READ_AHEAD_BYTES = 256 << 10
OBJECT_STORES = {"s3", "s3a", "s3n", "gs", "oss", "cosn", "obs"}
ERROR_NUMBERS = {
    "FileNotFoundException": errno.ENOENT,
    "AccessControlException": errno.EACCES,
    "AccessDeniedException": errno.EACCES,
}


def on_default_filesystem(path: str) -> str:
    jvm, configuration = connection()
    default = jvm.org.apache.hadoop.fs.FileSystem.get(configuration)
    if default.getUri().getScheme() == "file":
        return path
    return str(default.makeQualified(jvm.org.apache.hadoop.fs.Path(path)).toString())


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        said = str(error.java_exception.toString()).splitlines()[0]
        kind, _, cause = said.partition(": ")
        number = ERROR_NUMBERS.get(kind.rpartition(".")[2])
        raise (OSError(number, cause) if number else OSError(said)) from error
    except Exception as error:
        # PySpark turns some Java exceptions, such as an unknown host, into classes of its own.
        if type(error).__module__.startswith("pyspark.errors"):
            raise OSError(str(error).splitlines()[0]) from error
        raise


class HadoopFiles:
    @_as_os_error()
    def __init__(self, url: str) -> None:
        self._jvm, self._configuration = connection()
        self._path = _path_class(self._jvm)
        self._scheme = url.partition(":")[0]
        if self._scheme not in ("hdfs", "viewfs"):
            _restore_local_filesystem(self._jvm, self._configuration, self._scheme)
        self._files = self._path(url).getFileSystem(self._configuration)

    def _entry(self, path: str, status: Any) -> Entry:
        is_folder, size = status.isDirectory(), status.getLen()
        if self._scheme in ("hdfs", "viewfs") and not is_folder:
            with suppress(OSError):  # Whoever opens the file learns why, and can go on.
                size = self._length_if_open(status.getPath()) or size
        return Entry(path, is_folder, size, f"{size}:{status.getModificationTime()}")

    @_as_os_error()
    def _length_if_open(self, path: Any) -> int | None:
        """While a file is being written, the NameNode leaves its last block out of its length."""
        files = self._files
        if self._scheme == "viewfs":
            path = files.resolvePath(path)
            files = path.getFileSystem(self._configuration)
            if files.getUri().getScheme() != "hdfs":
                return None
        if files.isFileClosed(path):
            return None
        stream = files.open(path)
        try:
            return int(stream.getVisibleLength())
        finally:
            stream.close()

    def stat(self, path: str) -> Entry | None:
        with suppress(FileNotFoundError), _as_os_error():
            return self._entry(path, self._files.getFileStatus(self._path(path)))
        return None

    def children(self, folder: str) -> list[Entry]:
        with suppress(FileNotFoundError), _as_os_error():
            listed = self._files.listStatus(self._path(folder))
            # Hadoop would respell hdfs:///logs with its host, and callers compare paths as text.
            return sorted(self._entry(f"{folder}/{it.getPath().getName()}", it) for it in listed)
        return []

    @_as_os_error()
    def flat_listing(self, folder: str) -> list[Entry] | None:
        if self._scheme not in OBJECT_STORES:
            return None
        top = self._files.makeQualified(self._path(f"{folder}/"))
        listed, found = self._files.listFiles(top, True), []
        start = len(top.toString().rstrip("/"))
        while listed.hasNext():
            status = listed.next()
            found.append(self._entry(folder + status.getPath().toString()[start:], status))
        return found

    @_as_os_error()
    def glob(self, pattern: str) -> list[Entry]:
        matches = self._files.globStatus(self._path(pattern)) or []
        return sorted(self._entry(each.getPath().toString(), each) for each in matches)

    @_as_os_error()
    def open(self, path: str) -> BinaryIO:
        stream = self._files.open(self._path(path))
        if stream.getClass().getSimpleName() == "HdfsDataInputStream":
            size = stream.getVisibleLength()
        else:
            size = self._files.getFileStatus(self._path(path)).getLen()
        return buffered(_Reader(self._jvm, stream, size), size, READ_AHEAD_BYTES)

    @_as_os_error()
    def write(self, path: str, content: bytes) -> None:
        stream = self._files.create(self._path(path), True)
        for start in range(0, len(content), TRANSFER_BYTES):
            stream.write(content[start : start + TRANSFER_BYTES])
        stream.close()

    def sync(self, path: str) -> None:
        """HDFS and object stores make a file durable when it is closed."""

    @_as_os_error()
    def make_folder(self, path: str) -> None:
        self._files.mkdirs(self._path(path))

    @_as_os_error()
    def move(self, source: str, target: str) -> None:
        """Hadoop's rename neither makes the target's folder nor replaces the target."""
        old, new = self._path(source), self._path(target)
        with suppress(OSError), _as_os_error():
            if self._files.rename(old, new):
                return
        # This raises if another run has made the move, and the target is then the only copy.
        self._files.getFileStatus(old)
        self._files.mkdirs(new.getParent())
        self._files.delete(new, True)
        if not self._files.rename(old, new):
            raise OSError(f"could not rename {source} to {target}")

    @_as_os_error()
    def delete(self, path: str) -> None:
        self._files.delete(self._path(path), True)

    @_as_os_error()
    def permissions(self, path: str) -> tuple[int, str]:
        status = self._files.getFileStatus(self._path(path))
        return status.getPermission().toShort(), status.getGroup()

    @_as_os_error()
    def set_mode(self, path: str, mode: int) -> None:
        permission = self._jvm.org.apache.hadoop.fs.permission.FsPermission(f"{mode:03o}")
        self._files.setPermission(self._path(path), permission)


def _restore_local_filesystem(jvm: Any, configuration: Any, scheme: str) -> None:
    """Local mode uses a quicker one, on which object stores' connectors cannot buffer uploads."""
    if configuration.get("fs.file.impl") == QUICK_LOCAL_FILES:
        filesystems = jvm.org.apache.hadoop.fs.FileSystem
        filesystems.getFileSystemClass(scheme, configuration)  # A mistyped URL changes nothing.
        filesystems.get(jvm.java.net.URI("file:///"), configuration).close()
        configuration.set("fs.file.impl", "org.apache.hadoop.fs.LocalFileSystem")
        filesystems.getLocal(configuration)


@cache
def _path_class(jvm: Any) -> Any:
    """Py4J asks the JVM about each part of a class's name, which takes milliseconds."""
    return jvm.org.apache.hadoop.fs.Path


@cache
def _reading_classes(jvm: Any) -> tuple[Any, Any, Any]:
    streams = jvm.java.io
    copy = jvm.org.apache.commons.io.IOUtils.copyLarge
    return copy, streams.FileOutputStream, streams.BufferedOutputStream


class _Reader(io.RawIOBase):
    """A seekable Python file over a Hadoop input stream.

    Py4J decodes an array byte by byte, so the JVM hands bytes over in a nameless scratch file.
    """

    def __init__(self, jvm: Any, stream: Any, size: int) -> None:
        self._stream, self._size, self._position = stream, size, 0
        self._copy, file_stream, buffered_stream = _reading_classes(jvm)
        with tempfile.NamedTemporaryFile(prefix="footfall-") as named:
            appending = file_stream(named.name, True)
            self._scratch = io.FileIO(named.name, "r+")
        self._handover = buffered_stream(appending, READ_AHEAD_BYTES)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    @_as_os_error()
    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        self._stream.seek(self._position)
        self._scratch.truncate(0)
        self._copy(self._stream, self._handover, 0, min(len(buffer), TRANSFER_BYTES))
        self._handover.flush()
        self._scratch.seek(0)
        count = self._scratch.readinto(buffer)
        self._position += count
        return count

    @_as_os_error()
    def close(self) -> None:
        if not self.closed:
            super().close()
            self._scratch.close()
            self._handover.close()
            self._stream.close()
