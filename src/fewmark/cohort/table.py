"""One in-memory form for every feature table: values, sample ids and feature ids."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.excerpt import Excerpt, Numbers
from fewmark.errors import FewmarkError, listed

# An array, a pandas or polars frame, a sparse matrix or an AnnData. They share no type.
TableLike = Any
# What a file's format says that its values are. Abundances are parts of a sample's total, in any unit.
# Intensities and measurements are never divided by totals; an intensity of 0, or a blank, was not detected.
Holds = Literal["unknown", "abundances", "intensities", "measurements"]

CellTest = Callable[[Numbers], NDArray[Any]]

_CELLS_PER_BLOCK = 2**20


@dataclass(frozen=True)
class Table:
    """Samples in rows; a gap is NaN; ids are text.

    `cells` is a float64 ndarray, a SciPy `csr_array`, or an `Excerpt` of a large array. `values` and `dense`
    copy an excerpt whole, so what may meet a large table uses `has`, `count`, `of_each_row` or `blocks`.
    """

    cells: Any
    samples: pd.Index
    features: pd.Index
    has_names: bool = True
    is_low: NDArray[np.bool_] | None = None  # cells written as <LOD or the like; `cells` has a stand-in

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.cells, np.ndarray | Excerpt)

    @property
    def values(self) -> Any:
        """A float64 ndarray or a `csr_array`."""
        return self.cells.by_row() if isinstance(self.cells, Excerpt) else self.cells

    def pieces(self) -> Iterator[Numbers]:
        """The cells in no order, without a sparse table's zeros."""
        if isinstance(self.cells, Excerpt):
            yield from self.cells.pieces()
        else:
            yield _stored(self.cells)

    def has(self, test: CellTest) -> bool:
        """Whether any cell passes the test, which 0 must not."""
        return any(test(piece).any() for piece in self.pieces())

    def count(self, test: CellTest) -> int:
        """How many cells pass the test, which 0 must not."""
        return sum(int(np.count_nonzero(test(piece))) for piece in self.pieces())

    @property
    def has_gaps(self) -> bool:
        return self.has(np.isnan)

    @property
    def has_negatives(self) -> bool:
        return self.has(lambda cells: cells < 0)

    def exceeds(self, bound: float) -> bool:
        return self.has(lambda cells: cells > bound)

    def of_each_row(self, summary: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        """`summary` is handed some of the `values`' rows, and gives one value for each."""
        return self.cells.of_each_row(summary) if isinstance(self.cells, Excerpt) else summary(self.cells)

    def __len__(self) -> int:
        return self.shape[0]

    def take_rows(self, rows: Any) -> Self:
        """The rows at these positions, or under this mask."""
        if isinstance(rows, np.ndarray) and rows.dtype != bool and np.array_equal(rows, np.arange(len(self))):
            return self
        is_low = None if self.is_low is None else self.is_low[rows]
        if self.is_sparse or (isinstance(rows, slice) and isinstance(self.cells, np.ndarray)):
            cells = self.cells[rows]
        else:
            cells = Excerpt.of(self.cells).take(rows).copied_if_small()
        return replace(self, cells=cells, samples=self.samples[rows], is_low=is_low)

    def take_columns(self, columns: Any) -> Self:
        """The columns at these positions, or under this mask."""
        positions = np.arange(self.shape[1])[columns]
        if self.is_sparse:
            cells = self.cells[:, positions]
        else:
            cells = Excerpt.of(self.cells).take(columns=positions).copied_if_small()
        is_low = None if self.is_low is None else self.is_low[:, positions]
        return replace(self, cells=cells, features=self.features[positions], is_low=is_low)

    def spaced_rows(self, most: int) -> Self:
        """A sample from all over the table, for a quick look."""
        return self if len(self) <= most else self.take_rows(_spaced(len(self), most))

    def spaced_columns(self, most: int) -> Self:
        return self if self.shape[1] <= most else self.take_columns(_spaced(self.shape[1], most))

    def select(self, names: Collection[str]) -> Self:
        """These features, which it must have, in this order."""
        columns = self.features.get_indexer(pd.Index(names, dtype=object))
        if (columns < 0).any():
            raise KeyError(listed(pd.Index(names)[columns < 0]))
        return self if np.array_equal(columns, np.arange(self.shape[1])) else self.take_columns(columns)

    def in_name_order(self) -> Self:
        """The features sorted, so that the order they came in cannot matter. Unnamed ones stay."""
        return self.select(self.features.sort_values()) if self.has_names else self

    def tidied(self) -> Self:
        """Row by row in memory, and by feature in a sparse row, so that sums round alike."""
        if isinstance(self.cells, Excerpt):
            return self
        return replace(
            self, cells=self.cells.sorted_indices() if self.is_sparse else np.ascontiguousarray(self.cells)
        )

    def without(self, names: Collection[str]) -> Self:
        is_named = self.features.isin(names)
        return self.take_columns(~is_named) if is_named.any() else self

    def dense(self) -> NDArray[np.float64]:
        return self.values.toarray() if self.is_sparse else self.values

    def own_copy(self) -> Any:
        """The `values`, free to be changed."""
        return self.cells.by_row() if isinstance(self.cells, Excerpt) else self.cells.copy()

    def dense_copy(self) -> NDArray[np.float64]:
        return self.dense() if self.is_sparse else self.own_copy()

    def with_gaps_for(self, codes: tuple[float, ...]) -> Self:
        if not codes:
            return self
        cells = self.own_copy()
        _stored(cells)[np.isin(_stored(cells), codes)] = np.nan
        return replace(self, cells=cells)

    def with_gaps_as(self, by_column: NDArray[np.float64]) -> Self:
        cells = self.own_copy()
        fills = by_column[cells.indices] if self.is_sparse else by_column
        np.copyto(_stored(cells), fills, where=np.isnan(_stored(cells)))
        return replace(self, cells=cells)

    def column_reader(self) -> Callable[[Any], NDArray[np.float64]]:
        """A function from positions, or a slice, to a dense copy with each column together in memory."""
        if self.is_sparse:
            by_column = self.cells.tocsc()
            return lambda columns: by_column[:, columns].toarray()
        excerpt = Excerpt.of(self.cells)
        return lambda columns: excerpt.take(columns=columns).by_column()

    def blocks(self) -> Iterator[NDArray[np.float64]]:
        """The columns a few at a time, so that a sparse or large table is never copied as a whole."""
        return map(self.column_reader(), column_slices(self.shape))

    def to_frame(self) -> pd.DataFrame:
        values = self.cells.in_any_layout() if isinstance(self.cells, Excerpt) else self.dense()
        return pd.DataFrame(values, index=self.samples, columns=self.features, copy=False)


def column_slices(shape: tuple[int, ...], n_cells: int = _CELLS_PER_BLOCK) -> list[slice]:
    """At least one, each of about so many cells. Under 16 columns would be slow to read from rows."""
    width = max(n_cells // max(shape[0], 1), 16)
    return [slice(start, start + width) for start in range(0, max(shape[1], 1), width)]


def zero_filled(values: Any) -> Any:
    """Dense or sparse values with 0 for each gap, for sums."""
    if not np.isnan(_stored(values)).any():
        return values
    copy = values.copy()
    np.nan_to_num(_stored(copy), copy=False)
    return copy


def _stored(values: Any) -> NDArray[np.float64]:
    return values if isinstance(values, np.ndarray) else values.data


def require_finite(table: Table) -> None:
    if table.has(np.isinf):
        rows, columns = (abs(table.values) == np.inf).nonzero()
        raise FewmarkError(
            f"{cell_name(table.samples[rows[0]], table.features[columns[0]])} is infinite (inf)"
        )


def require_distinct(found: pd.Index, complaint: str) -> None:
    if found.has_duplicates:
        raise FewmarkError(f"{complaint}: {listed(found[found.duplicated()].unique())}")


def cell_name(sample: object, feature: object) -> str:
    return f"Sample {str(sample)!r}, feature {str(feature)!r}"


def _spaced(size: int, count: int) -> NDArray[np.intp]:
    """At random rather than in even steps, which may keep time with a pattern in the table."""
    return np.sort(np.random.default_rng(0).choice(size, count, replace=False))
