"""The compression that Hadoop's codecs write, as Flume's HDFS sink does."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

READ_BYTES = 256 << 10
# Hadoop compresses 256 KiB at a time, unless told otherwise. Text never begins with such lengths.
LARGEST_CHUNK, LARGEST_BLOCK = 1 << 20, 1 << 29
ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
INSTEAD = "In Flume, set hdfs.codeC to gzip, bzip2, snappy or deflate"
NOT_READ = {
    b"\x89LZO\0\r\n\x1a\n": f"LZO. Unpack it with `lzop -d`. {INSTEAD}",
    b"\x04\x22\x4d\x18": "LZ4. Unpack it with `lz4 -d`",
    b"\xff\x06\0\0sNaPpY": "framed Snappy. Unpack it with `snzip -d`",
}
OTHER_BLOCKS = f"Hadoop's LZO or LZ4 codec. Unpack it with `hdfs dfs -text`. {INSTEAD}"


def codec_of(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    """For compression that is known but cannot be read, the codec raises OSError to say so."""
    for magic, what in NOT_READ.items():
        if head.startswith(magic):
            return partial(_refuse, what)
    if _is_zlib(head):
        return lambda file: io.BufferedReader(_Stream(_inflated(file)), READ_BYTES)
    while head.startswith(bytes(4)):  # A block is empty if the sink was flushed with nothing new.
        head = head[4:]
    if len(head) < 9:
        return None
    block, chunk = struct.unpack_from(">II", head)
    if not (0 < block < LARGEST_BLOCK and 0 < chunk <= min(LARGEST_CHUNK, 2 * block + 32)):
        return None
    first = _snappy_length(head[8:])
    if first == block or READ_BYTES // 8 < first < min(block, LARGEST_CHUNK):
        return lambda file: io.BufferedReader(_Stream(_unsnapped(file)), READ_BYTES)
    return partial(_refuse, OTHER_BLOCKS)


def _refuse(what: str, file: IO[bytes]) -> None:
    raise OSError(f"it is compressed with {what}")


def _is_zlib(head: bytes) -> bool:
    """Its header is two bytes, which may be text, so the rest must fit as well."""
    try:
        return (
            head.startswith(ZLIB_HEADERS) and zlib.decompressobj().decompress(head, 1) is not None
        )
    except zlib.error:
        return False


def _inflated(file: IO[bytes]) -> Iterator[bytes]:
    """Each flush of the sink ends one zlib stream, and another follows it."""
    pending = b""
    while pending := pending or file.read(READ_BYTES):
        inflater = zlib.decompressobj()
        while not inflater.eof:
            given = pending or file.read(READ_BYTES)
            content = inflater.decompress(given, READ_BYTES)
            if not (given or content or inflater.eof):
                raise EOFError
            pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            yield content


def _unsnapped(file: IO[bytes]) -> Iterator[bytes]:
    """A block is its length, then raw Snappy chunks that add up to it, each after its own size."""
    import pyarrow as pa  # Most runs meet no such file.

    def exactly(size: int) -> bytes:
        if len(content := file.read(size)) < size:
            raise EOFError
        return content

    while first := file.read(1):
        left = int.from_bytes(first + exactly(3))
        while left:
            size = int.from_bytes(exactly(4))
            chunk = exactly(size) if size <= LARGEST_CHUNK else b""
            if not 0 < (length := _snappy_length(chunk)) <= min(left, LARGEST_CHUNK):
                raise OSError("its Snappy blocks do not add up")
            yield pa.decompress(chunk, length, "snappy", asbytes=True)
            left -= length


def _snappy_length(chunk: bytes) -> int:
    """A chunk begins with its length, seven bits to a byte."""
    length = 0
    for place, byte in enumerate(chunk[:5]):
        length |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return length
    return 0


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._held = filter(None, chunks), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._held = self._held or next(self._chunks, b"")
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held = self._held[:size], self._held[size:]
        return size
