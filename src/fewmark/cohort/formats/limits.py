"""How large a file may be, checked before it is unpacked."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from fewmark.errors import FewmarkError

MOST_CELLS = 2_000_000_000
MOST_BYTES = 32_000_000_000
LONGEST_LINE = 64 << 20

_ALWAYS_CHEAP = 1_000_000  # cells
_EMPTIEST = 1000  # cells for each that is filled
_CHUNK = 16 << 20
_ENOUGH_TO_PROJECT = 256 << 20  # a real table may start with many rows of zeros, which pack far better
_BREAKS = (b"\n", b"\r", b"],")  # the last is for BIOM 1, which is one line
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def check_size(*, cells: float = 0, n_bytes: float = 0) -> None:
    if n_bytes > MOST_BYTES:
        raise FewmarkError(
            f"It unpacks to about {n_bytes / 1e9:,.0f} GB; the limit is {MOST_BYTES / 1e9:g} GB"
        )
    if cells > MOST_CELLS:
        raise FewmarkError(f"It has about {cells:,.0f} cells; the limit is {MOST_CELLS:,}")


def check_density(*, cells: int, filled: int) -> None:
    """A few cells that lie far apart would make a huge table of a small file."""
    if cells > max(_ALWAYS_CHEAP, _EMPTIEST * filled):
        raise FewmarkError(f"Its {filled:,} values are scattered over {cells:,} cells, so it is no table")


def check_archive(archive: ZipFile) -> None:
    check_size(n_bytes=sum(member.file_size for member in archive.infolist()))


def unpacked(path: Path) -> bytes:
    """The file's content. Its full size is projected as it is read, so a huge one is refused early."""
    content, size, cells, unbroken, separator = io.BytesIO(), path.stat().st_size, 0, 0, None
    with path.open("rb") as file:
        unpack = next((f for magic, f in _UNPACKERS.items() if file.peek().startswith(magic)), None)
        stream = unpack(file) if unpack else file
        while chunk := _next_chunk(stream):
            content.write(chunk)
            separator = separator or max(b"\t,; \n", key=chunk[-_CHUNK // 16 :].count)
            cells += chunk.count(separator)
            if content.tell() >= _ENOUGH_TO_PROJECT:
                check_size(cells=cells * size / file.tell(), n_bytes=content.tell() * size / file.tell())
            unbroken = 0 if any(map(chunk.__contains__, _BREAKS)) else unbroken + len(chunk)
            if unbroken >= LONGEST_LINE:
                raise FewmarkError(f"It has a line of over {LONGEST_LINE >> 20} MB, which is the limit")
    return content.getvalue()


def _next_chunk(stream: Any) -> bytes:
    try:
        return stream.read(_CHUNK)
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise FewmarkError(f"It is damaged or cut short ({error})") from None
