"""Samples whose values are all the same as another's."""

import hashlib
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.table import Table


def identical_rows(table: Table) -> list[list[int]]:
    """Sets of rows with the same values. Rows so plain that they may agree by chance do not count."""
    groups = defaultdict(list)
    for row in range(len(table)):
        columns, cells = _nonzero(table, row)
        groups[hashlib.sha1(columns.tobytes() + cells.tobytes(), usedforsecurity=False).digest()].append(row)
    repeated = [rows for rows in groups.values() if len(rows) > 1]
    return [rows for rows in repeated if _is_telling(_nonzero(table, rows[0])[1])]


def copies_in(table: Table) -> list[list[int]]:
    """Sets of copies. A profile that a tenth of the cohort shares is a common one, and no copy."""
    most = max(5, len(table) // 10)
    return [rows for rows in identical_rows(table) if len(rows) <= most]


def _nonzero(table: Table, row: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """A row's columns and values other than 0. Gaps become inf, which unlike NaN has one bit pattern."""
    if table.is_sparse:
        stored = slice(*table.values.indptr[row : row + 2])
        columns, cells = table.values.indices[stored], table.values.data[stored]
        order = np.argsort(columns)
        order = order[cells[order] != 0]
        columns, cells = columns[order], cells[order]
    else:
        columns = np.flatnonzero(table.values[row])
        cells = table.values[row, columns]
    return columns, np.where(np.isnan(cells), np.inf, cells)


def _is_telling(cells: NDArray[np.float64]) -> bool:
    """Many values, or several distinct ones, or two with more than one decimal."""
    given = cells[np.isfinite(cells)]
    distinct = np.unique(given)
    return bool(len(given) >= 30 or len(distinct) >= 5 or (distinct != distinct.round(1)).sum() >= 2)
