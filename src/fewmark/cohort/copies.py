"""Samples that repeat another: exactly, or rounded, rescaled or measured again."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.likeness import Directions, directions, neighbours, telling_columns
from fewmark.cohort.table import Table

_BLOCK = 3000  # so many samples are all compared with each other
# From so many features: how near a copy is, surely or likely, as a share of the distance to the next sample.
_RATIOS = {30: (0.15, 0.5), 10: (0.08, 0.25), 5: (0.02, 0.05)}


def identical_rows(table: Table) -> list[list[int]]:
    """Sets of rows with the same values. Rows so plain that they may agree by chance do not count."""
    groups = defaultdict(list)
    for row in _possibly_identical(table):
        columns, cells = _nonzero(table, row)
        groups[hashlib.sha1(columns.tobytes() + cells.tobytes(), usedforsecurity=False).digest()].append(row)
    repeated = [rows for rows in groups.values() if len(rows) > 1]
    return [rows for rows in repeated if _is_telling(_nonzero(table, rows[0])[1])]


def _possibly_identical(table: Table) -> list[int]:
    """A look at a few columns spares most rows of a wide table from being hashed whole."""
    if table.is_sparse or table.shape[1] <= 256:
        return list(range(len(table)))
    some = np.nan_to_num(table.spaced_columns(64).values) + 0.0
    keys = [row.tobytes() for row in some]
    counts = Counter(keys)
    return [row for row, key in enumerate(keys) if counts[key] > 1]


def copies_in(table: Table, subjects: NDArray[np.object_] | None = None) -> list[list[int]]:
    """Sets of copies. A profile that a tenth of the cohort shares is a common one, and no copy.

    Samples that are known to share a subject are expected to be alike, and count only if identical.
    """
    most = max(5, len(table) // 10)
    near = [rows for rows in _near_copies(table) if subjects is None or len(set(subjects[rows])) > 1]
    identical = [rows for rows in identical_rows(table) if len(rows) <= most]
    return _joined([*identical, *(rows for rows in _joined(near) if len(rows) <= most)])


def _near_copies(table: Table) -> list[list[int]]:
    """Rows that are far nearer to each other than to any other."""
    some = telling_columns(table)
    if some.shape[1] < 5 or len(some) < 6:
        return []
    # The more features, the less can chance bring two samples nearer than the rest.
    strict, loose = next(ratios for fewest, ratios in _RATIOS.items() if some.shape[1] >= fewest)
    rows = directions(some)
    blocks = [(block, *neighbours(rows[block])) for block in _blocks(rows)]

    def sets_within(ratio: float) -> list[list[int]]:
        found = []
        for block, nearest, distances in blocks:
            inner, outer = distances[:, :-1], distances[:, 1:]
            is_apart = (inner < strict * outer) | ((inner < ratio * outer) & (outer > 0.4))
            for at in np.flatnonzero(is_apart.any(axis=1)):
                if _is_telling(_nonzero(some, block[at])[1]):
                    count = np.flatnonzero(is_apart[at])[-1] + 1
                    found.append(block[[at, *nearest[at, :count]]].tolist())
        return found

    # A few close pairs occur in sound cohorts. Many are the mark of samples that were measured twice.
    n_paired = len({found[0] for found in sets_within(loose)})
    return sets_within(1.25 * loose if n_paired >= max(10, 0.15 * len(rows)) else strict)


def _blocks(rows: Directions) -> Iterator[NDArray[np.intp]]:
    """In a larger cohort, overlapping runs of the samples along a line, on which copies lie side by side."""
    if len(rows) <= _BLOCK:
        yield np.arange(len(rows))
        return
    order = np.argsort(rows @ np.random.default_rng(0).normal(size=rows.shape[1]), kind="stable")
    size, step = _BLOCK // 3, _BLOCK // 4
    for start in range(0, len(rows) - size + step, step):
        yield order[min(start, len(rows) - size) :][:size]


def _joined(sets: list[list[int]]) -> list[list[int]]:
    """Sets that share a row become one."""
    set_of: dict[int, set[int]] = {}
    for rows in sets:
        members = set(rows).union(*(set_of.get(row, ()) for row in rows))
        set_of |= dict.fromkeys(members, members)
    return [sorted(members) for row, members in sorted(set_of.items()) if row == min(members)]


def _nonzero(table: Table, row: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """A row's columns and values other than 0. Gaps become inf, which unlike NaN has one bit pattern."""
    if table.is_sparse:
        stored = slice(*table.values.indptr[row : row + 2])
        columns, cells = table.values.indices[stored], table.values.data[stored]
        order = np.argsort(columns)
        order = order[cells[order] != 0]
        columns, cells = columns[order], cells[order]
    else:
        (cells,) = table.take_rows(slice(row, row + 1)).values
        columns = np.flatnonzero(cells)
        cells = cells[columns]
    return columns, np.where(np.isnan(cells), np.inf, cells)


def _is_telling(cells: NDArray[np.float64]) -> bool:
    """Many values, or several distinct ones, or two with more than one decimal."""
    given = cells[np.isfinite(cells)]
    distinct = np.unique(given)
    return bool(len(given) >= 30 or len(distinct) >= 5 or (distinct != distinct.round(1)).sum() >= 2)
