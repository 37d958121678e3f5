"""Excel's merged cells. A workbook stores the value once, and a person sees it in every cell of the range."""

import re
from collections.abc import Iterator
from typing import IO

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_CHUNK = 1 << 20
_OVERLAP = 100


def fill_merged(rows: list[list[str]], sheet_xml: IO[bytes]) -> None:
    """Copy each merged value down its range, and across it in a row that has a name of its own.

    `rows` start at the sheet's first cell. A title that spans the table stays one cell.
    """
    from openpyxl.utils.cell import range_boundaries

    width = max(map(len, rows), default=0)
    cells_left = len(rows) * width  # ranges cannot overlap in a sound workbook
    for reference in dict.fromkeys(_references(sheet_xml)):
        left, top, right, bottom = range_boundaries(reference)
        if not 0 < top <= len(rows) or left > len(rows[top - 1]) or cells_left <= 0:
            continue
        first = rows[top - 1]
        value = first[left - 1]
        right = min(right, width) if any(first[: left - 1]) else left
        for row in rows[top - 1 : bottom]:
            cells_left -= right - left + 1
            if any(row):
                row.extend([""] * (right - len(row)))
                row[left - 1 : right] = [value] * (right - left + 1)


def _references(sheet_xml: IO[bytes]) -> Iterator[str]:
    """openpyxl gives the ranges only when it loads every cell as an object, which is several times slower."""
    tail = b""
    while chunk := sheet_xml.read(_CHUNK):
        text = tail + chunk
        if b"mergeCell" in text:
            yield from (found.decode() for found in _MERGED.findall(text))
        tail = text[-_OVERLAP:]
