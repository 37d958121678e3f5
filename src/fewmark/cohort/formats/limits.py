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

_CHUNK = 16 << 20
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


def check_archive(archive: ZipFile) -> None:
    check_size(n_bytes=sum(member.file_size for member in archive.infolist()))


def unpacked(path: Path) -> bytes:
    """The file's content. Its full size is projected from each part, so a huge one is refused early."""
    content, size, cells, unbroken = io.BytesIO(), path.stat().st_size, 0, 0
    with path.open("rb") as file:
        unpack = next((f for magic, f in _UNPACKERS.items() if file.peek().startswith(magic)), None)
        stream = unpack(file) if unpack else file
        while chunk := _next_chunk(stream):
            if not content.tell():
                cells_per_byte = (max(map(chunk.count, b"\t,;")) + chunk.count(b"\n")) / len(chunk)
            content.write(chunk)
            projected = content.tell() * size / file.tell()
            cells = int(projected * cells_per_byte)
            check_size(cells=cells, n_bytes=projected)
            unbroken = 0 if any(map(chunk.__contains__, (b"\n", b"\r", b"],"))) else unbroken + len(chunk)
            if unbroken >= LONGEST_LINE:
                raise FewmarkError(f"It has a line of over {LONGEST_LINE >> 20} MB, which is the limit")
    return content.getvalue()


def _next_chunk(stream: Any) -> bytes:
    try:
        return stream.read(_CHUNK)
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise FewmarkError(f"It is damaged or cut short ({error})") from None
