"""Excel workbooks (.xlsx): the first visible sheet that holds a table."""

import warnings
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from fewmark.cohort.formats.grid import Grid, aligned
from fewmark.cohort.formats.header import HEAD, find_header
from fewmark.cohort.formats.limits import check_size
from fewmark.cohort.merged_cells import fill_merged
from fewmark.errors import FewmarkError


def read(path: Path) -> Grid:
    import openpyxl

    # openpyxl warns of styles and extensions that have no bearing on the values.
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in visible:
            if len(records := _records(sheet)) > 1 and len(records[0]) > 1:
                note = f"Of {len(visible)} sheets, {sheet.title!r} is read."
                return _grid(records, (note,) if len(visible) > 1 else ())
    raise FewmarkError("It holds no table")


def _records(sheet: Any) -> list[list[str]]:
    """The rows as text, all of one length, without the empty columns around them."""
    sheet.reset_dimensions()
    rows, widest = [], 0
    for row in sheet.iter_rows(values_only=True):
        rows.append(["" if cell is None else str(cell) for cell in row])
        widest = max(widest, len(row))
        check_size(cells=len(rows) * widest)
    with sheet._get_source() as xml:
        fill_merged(rows, xml)
    columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
    return [list(row) for row in zip(*columns, strict=True)]


def _grid(records: list[list[str]], notes: tuple[str, ...]) -> Grid:
    position, _ = find_header(records[:HEAD])
    if position + 1 == len(records):
        raise FewmarkError("It has a header but no rows")
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*records[position + 1 :], strict=True)]
    return Grid(format="Excel", header=aligned(records[position], columns), columns=columns, notes=notes)
