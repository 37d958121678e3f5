"""A header and the columns of cells below it, and how they become a `Sheet`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fewmark.cohort import names
from fewmark.cohort.formats.numbers import GAPS, NUMBER, ParsedCells, is_numeric, parse_columns
from fewmark.cohort.formats.sheet import Positions, Sheet, as_names
from fewmark.errors import FewmarkError

_ROW_NUMBERS = ("", "Unnamed: 0", "...1")  # what pandas and R call a column of row names
_TOTALS = ("total", "totals", "sum", "grandtotal")


@dataclass(frozen=True, kw_only=True)
class Grid:
    format: str
    header: list[str]
    columns: list[pa.ChunkedArray]  # of text, or of numbers
    above: Sequence[Sequence[str]] = ()  # the rows above the header
    commas_are_likely: bool = False
    notes: tuple[str, ...] = ()

    @cached_property
    def keys(self) -> list[str]:
        return [names.key(name) for name in self.header]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(reversed(self.keys), reversed(range(len(self.keys))), strict=True))  # the first wins

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def has(self, *keys: str) -> bool:
        return all(key in self._positions for key in keys)

    def first_of(self, keys: Sequence[str]) -> int | None:
        """The position of the first of these columns that it has."""
        return next((self._positions[key] for key in keys if key in self._positions), None)

    def rows_where(self, key: str, start: str) -> NDArray[np.bool_]:
        """The rows whose cell in this column, if there is one, starts with the pattern in any case."""
        if not self.has(key):
            return np.zeros(self.n_rows, dtype=bool)
        cells = pc.utf8_trim_whitespace(self.columns[self._positions[key]].cast(pa.string()))
        return pc.match_substring_regex(cells, f"^({start})", ignore_case=True).fill_null(False).to_numpy()

    def cells(self, position: int) -> list[str]:
        return [names.tidy(cell or "") for cell in self.columns[position].cast(pa.string()).to_pylist()]

    def take(self, positions: Sequence[int]) -> Self:
        header, columns = [self.header[at] for at in positions], [self.columns[at] for at in positions]
        return replace(self, header=header, columns=columns)

    def take_rows(self, keep: NDArray[np.bool_]) -> Self:
        if keep.all():
            return self
        mask = pa.array(keep)
        return replace(self, columns=[column.filter(mask) for column in self.columns])

    def blanking(self, words: Sequence[str]) -> Self:
        """With an empty cell for each of these words."""
        if not words:
            return self
        columns = [
            column if is_numeric(column) else pc.if_else(pc.is_in(column, pa.array(words)), "", column)
            for column in self.columns
        ]
        return replace(self, columns=columns)

    def rows_as_annotations(self) -> pd.DataFrame:
        """Where samples are in columns, and each row describes them under the name in its first cell."""
        named = [at for at, name in enumerate(self.header) if at and name]
        cells = [[text_or_gap(cell) for cell in self.cells(at)] for at in named]
        return pd.DataFrame(cells, as_names(self.header[at] for at in named), self.cells(0), dtype=object)


def aligned(header: Sequence[str], columns: list[pa.ChunkedArray]) -> list[str]:
    """One name per column. R writes none above the row names; others end each row with a separator."""
    named = [names.tidy(name) for name in header[: len(columns)]]
    if len(named) == len(columns):
        return named
    return [*named, ""] if _is_blank(columns[-1]) else ["", *named]


def find_ids(grid: Grid, data_names: Collection[str] | None) -> int | None:
    """The position of the column of ids.

    A table may lack one only if `data_names` is given: columns that are known to hold labels or values.
    """
    first = grid.header[0]
    if grid.keys[0] in (*names.SAMPLE_IDS[1:], *names.FEATURE_IDS):
        return 0
    if (at := _headed(grid, (*names.SAMPLE_IDS, *names.FEATURE_IDS[:5]))) is not None:
        return at
    if first in _ROW_NUMBERS or names.is_id_header(first) or _is_id_like(first):
        return 0
    if not names.find(first, data_names or names.LABELS) and not _are_measurements(grid.cells(0)):
        return 0
    at = _headed(grid, (*names.FEATURE_IDS, *names.OTHER_IDS))
    return 0 if at is None and data_names is None else at


def _headed(grid: Grid, keys: tuple[str, ...]) -> int | None:
    """The first column with one of these names that can hold ids."""
    for name in names.named_like(grid.header, keys):
        at = grid.header.index(name)
        cells = [cell for cell in grid.cells(at) if cell]
        is_fit = len(set(cells)) == len(cells) and not _are_measurements(cells)
        if is_fit or grid.keys[at] == names.SAMPLE_IDS[0]:
            return at
    return None


def to_sheet(grid: Grid, ids_at: int | None) -> Sheet:
    """Parse the cells. Without a column of ids, rows are numbered from 1."""
    n_rows = grid.n_rows
    body = grid.take([at for at in range(len(grid.header)) if at != ids_at and _is_in_use(grid, at)])
    numbers = parse_columns(body.columns, n_rows, commas_are_likely=grid.commas_are_likely)
    sheet = Sheet.of(
        numbers.values,
        range(1, n_rows + 1) if ids_at is None else grid.cells(ids_at),
        body.header,
        format=grid.format,
        words=numbers.words if numbers.words.any() else None,
        written=partial(_written, body.columns, numbers),
        id_header="" if ids_at is None else grid.header[ids_at],
        has_ids=ids_at is not None,
        notes=grid.notes,
    )
    if numbers.has_decimal_commas:
        sheet = sheet.noting("Commas in numbers are decimal marks.")
    if ids_at is None:
        sheet = sheet.noting("No column holds ids, so the rows are numbered from 1.")
    elif sheet.id_header not in _ROW_NUMBERS and not names.is_id_header(sheet.id_header):
        sheet = sheet.noting(f"Column {sheet.id_header!r} holds the ids.")
    sheet = _without_totals(_data_rows(sheet, numbers), "row")
    bare = _without_totals(sheet.transposed(), "column")
    return replace(sheet.take_columns(slice(len(bare.rows))), notes=bare.notes)


def _is_in_use(grid: Grid, position: int) -> bool:
    name = grid.header[position]
    if position == 0 and name in _ROW_NUMBERS:
        return False
    if not name and not _is_blank(grid.columns[position]):
        raise FewmarkError(f"Column {position + 1} has values but no name in the header")
    return bool(name)


def _is_blank(column: pa.ChunkedArray) -> bool:
    return not pc.max(pc.utf8_length(pc.utf8_trim_whitespace(column.cast(pa.string())))).as_py()


def _is_id_like(name: str) -> bool:
    return names.key(name) in names.SUBJECTS or bool(
        re.search(r"(?i)(\b|_)(id|no|number|code)$|sample", name)
    )


def _are_measurements(cells: list[str]) -> bool:
    """Numbers that would make poor ids: some repeat, or have decimals."""
    given = [cell.replace(",", ".") for cell in cells if cell not in GAPS]
    if not given or not all(re.match(NUMBER, cell) for cell in given):
        return False
    return len(set(given)) < len(given) or any("." in cell for cell in given)


def _data_rows(sheet: Sheet, numbers: ParsedCells) -> Sheet:
    """Leave out empty rows, comments, and the rows of column types that QIIME 2 and MetaPhlAn 2 write."""
    keep = np.ones(len(sheet.rows), dtype=bool)
    for at, name in enumerate(sheet.rows):
        if name and not name.startswith("#") and sheet.has_ids:
            continue
        is_empty = not numbers.words[at].any() and np.isnan(numbers.values[at]).all()
        keep[at] = not (is_empty or name.startswith("#q2:") or names.is_id_header(name))
        if keep[at] and not name:
            raise FewmarkError(f"Row {at + 1} below the header has values but no id")
    return sheet.take_rows(keep)


def _without_totals(sheet: Sheet, line: str) -> Sheet:
    if len(sheet.rows) < 3 or names.key(sheet.rows[-1]) not in _TOTALS:
        return sheet
    values = sheet.numbers()
    given = ~np.isnan(values[-1])
    if not np.allclose(np.nansum(values[:-1], axis=0)[given], values[-1][given], rtol=1e-3, atol=0.01):
        return sheet
    return sheet.take_rows(slice(-1)).noting(f"The last {line} is the sum of the others and is left out.")


def _written(
    columns: list[pa.ChunkedArray], numbers: ParsedCells, rows: Positions, wanted: Positions
) -> NDArray[np.object_]:
    text = np.empty((len(rows), len(wanted)), dtype=object)
    for place, at in enumerate(wanted):
        cells = columns[at].take(rows).cast(pa.string()).to_pylist()
        if numbers.has_decimal_commas:
            is_number = pd.notna(numbers.values[rows, at])
            cells = [
                cell.replace(",", ".") if ok else cell for cell, ok in zip(cells, is_number, strict=True)
            ]
        text[:, place] = [text_or_gap(cell) for cell in cells]
    return text


def text_or_gap(cell: object) -> str | None:
    text = "" if cell is None else names.tidy(str(cell))
    return None if text in GAPS else text
