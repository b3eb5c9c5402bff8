"""A log's bytes, whatever the file is called and however it is compressed."""

import codecs
import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from types import TracebackType
from typing import Any, Self

from etl.formats.reader import MAX_LINE_BYTES
from etl.logfiles.archives import open_member
from etl.logfiles.compression import DAMAGE, codec_of, describe_damage
from etl.storage.locations import filesystem

UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Always the same, so that a damaged file yields the same bytes every time it is read.
CHUNK_BYTES = 256 << 10
ARCHIVE_SAMPLE_BYTES = 4096


class Content:
    """Reads forwards only. Offsets count decompressed bytes, after any NULs at the start.

    A server that does not append leaves such NULs behind when its log is truncated under it.
    UTF-16, as PowerShell saves text, comes as UTF-8, since lines are found by their bytes.
    """

    def __init__(self, path: str) -> None:
        with ExitStack() as stack:
            member = open_member(path)
            self._file: Any = stack.enter_context(
                member.stream if member else filesystem(path).open(path)
            )
            head = member.head if member else self._file.read(ARCHIVE_SAMPLE_BYTES)
            codec = codec_of(head)
            self.archive_key: str | None = None
            """Set for a file that cannot be read from an offset. It knows the file again under
            another name, without decompressing it."""
            if member:
                self.archive_key = _key(member.stamp.encode(errors="replace") + head)
            else:
                if codec or head.startswith(UTF_16_MARKS):
                    self.archive_key = self._archive_key(head)
                self._file.seek(0)
            self._stream: Any = stack.enter_context(codec(self._file)) if codec else self._file
            self._close = stack.pop_all().close
        self._utf_16: codecs.IncrementalDecoder | None = None
        self._is_at_start = True
        self.damage: str | None = None
        """Why the content ended early, if it did."""
        self.position = 0
        self._nuls = 0
        self._pending = b""
        while not self._pending and (chunk := self._chunk()):
            self._pending = chunk.lstrip(b"\0")
            self._nuls += len(chunk) - len(self._pending)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._close()

    def _archive_key(self, head: bytes) -> str:
        size = self._file.seek(0, 2)
        self._file.seek(max(0, size - ARCHIVE_SAMPLE_BYTES))
        return _key(b"%d" % size + head + self._file.read(ARCHIVE_SAMPLE_BYTES))

    def _chunk(self, size: int = CHUNK_BYTES) -> bytes:
        if not self.archive_key:
            return bytes(self._file.read(size))
        try:
            chunk = b"" if self.damage else bytes(self._stream.read1(CHUNK_BYTES))
        except DAMAGE as error:
            self.damage = describe_damage(error)
            return b""
        if self._is_at_start and chunk.startswith(UTF_16_MARKS):
            self._utf_16 = codecs.getincrementaldecoder("utf-16")("replace")
        self._is_at_start = False
        if self._utf_16 and chunk:
            return self._utf_16.decode(chunk).encode() or self._chunk()
        return chunk

    @property
    def plain_length(self) -> int | None:
        """None for a compressed file, whose length shows only when it has all been read."""
        if self.archive_key:
            return None
        here = self._file.tell()
        length = self._file.seek(0, 2) - self._nuls
        self._file.seek(here)
        return int(length)

    def read(self, size: int) -> bytes:
        parts, held = [self._pending] if self._pending else [], len(self._pending)
        while held < size and (chunk := self._chunk(size - held)):
            parts.append(chunk)
            held += len(chunk)
        content = b"".join(parts)
        self._pending = content[size:]
        self.position += min(size, held)
        return content[:size]

    def peek(self, size: int) -> bytes:
        content = self.read(size)
        self._pending, self.position = content + self._pending, self.position - len(content)
        return content

    def skip_to(self, offset: int) -> None:
        if not self.archive_key:
            self._file.seek(self._nuls + offset)
            self._pending, self.position = b"", offset
        while self.position < offset and self.read(min(offset - self.position, CHUNK_BYTES)):
            pass


def _key(sample: bytes) -> str:
    return hashlib.blake2b(sample, digest_size=12).hexdigest()


def whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Regroup chunks to end at line ends. A last line with no ending comes by itself.

    Of a line that is too long to be read, only enough is kept to show that it is.
    """
    carried = b""
    for chunk in chunks:
        if not carried.strip(b"\0"):
            chunk = chunk.lstrip(b"\0")
        if len(carried) > MAX_LINE_BYTES + 1:
            chunk = chunk[chunk.find(b"\n") :] if b"\n" in chunk else b""
        end = chunk.rfind(b"\n") + 1
        if end:
            yield b"".join([carried, memoryview(chunk)[:end]])
            carried = b""
        carried = (carried + chunk[end:])[: MAX_LINE_BYTES + 2]
    if carried:
        yield carried
