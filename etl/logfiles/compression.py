"""Knows compression by a file's first bytes."""

import bz2
import gzip
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from etl.logfiles import flume_codecs

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CODECS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
}
MAGIC_BYTES = 6
DAMAGE = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


def codec_of(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return _seekable_codec_of(head) or flume_codecs.codec_of(head)


def _seekable_codec_of(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((open_ for magic, open_ in CODECS.items() if re.match(magic, head)), None)


def decompressed(file: IO[bytes]) -> Any:
    """The file itself, if it is not compressed in one of the ways that tar archives are."""
    codec = _seekable_codec_of(file.read(MAGIC_BYTES))
    file.seek(0)
    return codec(file) if codec else file


def describe_damage(error: BaseException) -> str:
    return "it is cut short" if isinstance(error, EOFError) else str(error)
