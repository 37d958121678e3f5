"""Excel workbooks (.xlsx): the first visible sheet that holds a table."""

import warnings
from bisect import bisect_left, bisect_right
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from fewmark.cohort.formats.grid import Grid, aligned
from fewmark.cohort.formats.header import HEAD, find_header
from fewmark.cohort.formats.limits import check_density, check_size
from fewmark.errors import FewmarkError

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet
    from openpyxl.worksheet.cell_range import CellRange


@dataclass(frozen=True)
class _UsedCells:
    """The text of a sheet, and the numbers of the rows and columns that it comes from."""

    records: list[list[str]]
    rows: list[int]
    columns: list[int]
    merged: list["CellRange"]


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
            used = _used_cells(sheet)
            if len(used.rows) > 1 and len(used.columns) > 1:
                note = f"Of {len(visible)} sheets, {sheet.title!r} is read."
                return _grid(used, (note,) if len(visible) > 1 else ())
    raise FewmarkError("It holds no table")


def _used_cells(sheet: "ReadOnlyWorksheet") -> _UsedCells:
    """A cell that has only a format takes no room, however far out it lies."""
    filled, merged = _parse(sheet)
    columns = sorted(set().union(*filled.values()))
    # One empty row is kept where there were any, as it sets a title apart from the table.
    rows = sorted({*filled, *(row + 1 for row in filled)})[:-1]
    check_size(cells=len(rows) * len(columns))
    check_density(cells=len(rows) * len(columns), filled=sum(map(len, filled.values())))
    records = []
    for row in rows:
        cells = filled.pop(row, {})
        records.append([cells.get(column, "") for column in columns])
    return _UsedCells(records, rows, columns, merged)


def _parse(sheet: "ReadOnlyWorksheet") -> tuple[dict[int, dict[int, str]], list["CellRange"]]:
    """The text by row and column, and the merged ranges.

    `iter_rows` wraps this parser, but pads each row out to its last format, and drops the ranges.
    """
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    filled = {}
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for number, row in parser.parse():
            cells = {cell["column"]: str(cell["value"]) for cell in row if cell["value"] not in (None, "")}
            if cells:
                filled[number] = cells
    return filled, list(parser.merged_cells.mergeCell) if parser.merged_cells else []


def _grid(used: _UsedCells, notes: tuple[str, ...]) -> Grid:
    records = used.records
    position, _ = find_header(records[:HEAD])
    if position + 1 == len(records):
        raise FewmarkError("It has a header but no rows")
    if _fill_merged(used, position):
        notes = (*notes, "Each merged cell's value is given to all the cells that it covers.")
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*records[position + 1 :], strict=True)]
    header = aligned(records[position], columns)
    return Grid(format="Excel", header=header, columns=columns, above=records[:position], notes=notes)


def _fill_merged(used: _UsedCells, header: int) -> bool:
    """Excel stores a merged cell's value once. A subject that spans four rows belongs to all four."""
    n_filled = 0
    for merged in used.merged:
        left, top, right, bottom = merged.bounds
        rows = range(bisect_left(used.rows, top), bisect_right(used.rows, bottom))
        columns = range(bisect_left(used.columns, left), bisect_right(used.columns, right))
        is_remark = columns.start == 0 and len(columns) > 1  # it runs from the ids across the table
        if not rows or not columns or rows.start <= header or is_remark:
            continue
        n_filled += len(rows) * len(columns)
        if n_filled > len(used.rows) * len(used.columns):
            raise FewmarkError("Its merged cells overlap, so it is damaged")
        value = used.records[rows.start][columns.start]
        for row in rows:
            if any(used.records[row]):
                used.records[row][columns.start : columns.stop] = [value] * len(columns)
    return n_filled > 0
