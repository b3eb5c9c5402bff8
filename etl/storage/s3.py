"""Buckets on S3 and on servers like it, with no Java. The AWS SDK finds the credentials."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import fs

from etl.files import Entry, buffered
from etl.storage.s3_settings import Server, server

SCHEME = "s3://"
READ_AHEAD_BYTES = 4 << 20
CONNECT_SECONDS, SILENT_SECONDS = 15, 60


@cache
def _client(bucket: str, where: Server, *_identity: str | None) -> Any:
    return fs.S3FileSystem(
        endpoint_override=where.endpoint,
        region=where.region or ("us-east-1" if where.endpoint else fs.resolve_s3_region(bucket)),
        force_virtual_addressing=where.is_bucket_in_host,
        connect_timeout=CONNECT_SECONDS,
        request_timeout=SILENT_SECONDS,
    )


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        said = str(error).splitlines()[0].removesuffix(": No response body.").rstrip(".")
        if re.search(r"ACCESS_DENIED|ACCESS_KEY|SIGNATURE|HTTP status 403", said):
            advice = "Check the AWS credentials and what they are allowed"
            raise OSError(errno.EACCES, f"{said}. {advice}") from error
        raise OSError(getattr(error, "errno", None), said) from error


def _key(path: str) -> str:
    return path.removeprefix(SCHEME)


def _entry(info: Any) -> Entry:
    if info.type == fs.FileType.Directory:
        return Entry(SCHEME + info.path, True, 0, "")
    # Some servers give fractions of a second in a listing, and not for a single object.
    return Entry(SCHEME + info.path, False, info.size, f"{info.size}:{info.mtime_ns // 10**9}")


def _matches(names: Sequence[str], patterns: Sequence[str]) -> bool:
    """As a shell does, part by part. `**` stands for any number of folders."""
    if not patterns or not names:
        return not patterns and not names
    if patterns[0] == "**":
        return any(_matches(names[n:], patterns[1:]) for n in range(len(names) + 1))
    return fnmatchcase(names[0], patterns[0]) and _matches(names[1:], patterns[1:])


class S3Files:
    @_as_os_error()
    def __init__(self, url: str) -> None:
        identity = map(
            os.environ.get, ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE")
        )
        self._files = _client(_key(url).partition("/")[0], server(), *identity)

    def stat(self, path: str) -> Entry | None:
        try:
            with _as_os_error():
                info = self._files.get_file_info(_key(path))
        except PermissionError:
            # Keys that are good for `logs/*` alone may not ask whether `logs` is an object.
            if self.children(path):
                return Entry(path, True, 0, "")
            raise
        return None if info.type == fs.FileType.NotFound else _entry(info)

    @_as_os_error()
    def _list(self, folder: str, recursive: bool) -> list[Entry]:
        selector = fs.FileSelector(_key(folder), allow_not_found=True, recursive=recursive)
        return sorted(map(_entry, self._files.get_file_info(selector)))

    def children(self, folder: str) -> list[Entry]:
        return self._list(folder, recursive=False)

    def flat_listing(self, folder: str) -> list[Entry]:
        return [entry for entry in self._list(folder, recursive=True) if not entry.is_folder]

    def glob(self, pattern: str) -> list[Entry]:
        """One listing, of the last folder before any wildcard."""
        folder = re.split(r"[*?[]", pattern)[0].rpartition("/")[0]
        if not re.search(r"[*?[]", pattern) or not folder.startswith(SCHEME):
            return []
        rest = pattern[len(folder) + 1 :].split("/")
        found = self._list(folder, recursive=len(rest) > 1)
        return [it for it in found if _matches(it.path[len(folder) + 1 :].split("/"), rest)]

    @_as_os_error()
    def open(self, path: str) -> BinaryIO:
        file = self._files.open_input_file(_key(path))
        return buffered(file, file.size(), READ_AHEAD_BYTES)

    @_as_os_error()
    def write(self, path: str, content: bytes) -> None:
        with self._files.open_output_stream(_key(path), compression=None) as stream:
            stream.write(content)

    def sync(self, path: str) -> None:
        """An object is durable once it is written."""

    def make_folder(self, path: str) -> None:
        """A folder is there when an object is in it."""

    @_as_os_error()
    def move(self, source: str, target: str) -> None:
        self._files.move(_key(source), _key(target))

    @_as_os_error()
    def delete(self, path: str) -> None:
        if entry := self.stat(path):
            with suppress(FileNotFoundError):
                (self._files.delete_dir if entry.is_folder else self._files.delete_file)(_key(path))

    def permissions(self, path: str) -> tuple[int, str]:
        """A bucket is open to those who have its keys, not to this machine's other users."""
        return 0o700, ""

    def set_mode(self, path: str, mode: int) -> None:
        """The bucket's policy says who may read."""
