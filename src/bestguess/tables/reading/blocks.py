"""The bytes of a file, unpacked, whole or in blocks of whole rows."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bestguess.errors import InputError
from bestguess.tables import limits

STANDARD_INPUT = "-"
_GZIP = b"\x1f\x8b"
_STEP = 16 << 20


def file_name(path: str | Path) -> str:
    return "the standard input" if str(path) == STANDARD_INPUT else str(path)


def read_bytes(path: str | Path) -> bytes:
    with opened(path) as stream:
        # A peek before this would cost a second copy of the whole file.
        raw = stream.read()
        if not raw.startswith(_GZIP):
            return raw
        return b"".join(_unpacked(io.BytesIO(raw), _STEP, file_name(path)))


def row_blocks(path: Path, size: int) -> Iterator[bytes]:
    """Blocks of about `size` bytes, each ending with a line end that is not inside quotes."""
    with opened(path) as stream:
        plain = iter(lambda: stream.read(size), b"")
        rest = b""
        for chunk in _unpacked(stream, size, str(path)) if is_packed(stream) else plain:
            block = rest + chunk
            end = _last_row_end(block)
            rest = block[end:]
            if end:
                yield block[:end]
        if rest:
            yield rest


@contextmanager
def opened(path: str | Path) -> Iterator[io.BufferedReader]:
    source = sys.stdin.fileno() if str(path) == STANDARD_INPUT else path
    try:
        with open(source, "rb", closefd=source is path) as stream:
            yield stream
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check its name and folder.") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {file_name(path)}: {cause}.") from error


def is_packed(stream: io.BufferedReader) -> bool:
    return stream.peek(2).startswith(_GZIP)


def _unpacked(packed: BinaryIO, size: int, file: str) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=packed) as stream:
        while chunk := stream.read(size):
            if stream.tell() > max(limits.GZIP_FREE_BYTES, limits.GZIP_RATIO * packed.tell()):
                raise InputError(
                    f"{file} unpacks to over {limits.GZIP_FREE_BYTES >> 20} MB and over "
                    f"{limits.GZIP_RATIO} times its size, which is the limit. Unpack it first."
                )
            yield chunk


def _last_row_end(block: bytes) -> int:
    last = end = block.rfind(b"\n") + 1
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    while quotes % 2:
        earlier = block.rfind(b"\n", 0, end - 1) + 1
        if last - earlier > 2 * limits.CELL_LENGTH:
            return last  # no cell is that long, so the quote is a stray one, as in 5" pipe
        quotes -= block.count(b'"', earlier, end)
        end = earlier
    return end
