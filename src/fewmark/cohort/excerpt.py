"""Some rows and columns of a large array, which are copied only when, and as far as, they are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import Floats, Positions

MOST_CELLS_COPIED = 2**22  # a smaller excerpt is simply copied
_CELLS_PER_PIECE = 2**18  # so many stay in the processor's cache
_FEWEST_PER_PIECE = 16  # rows or columns; fewer would use only part of each cache line

Numbers = NDArray[np.floating]


@dataclass(frozen=True)
class Excerpt:
    """`whole` is never changed. It may be float32, and in either order in memory; what is read is float64."""

    whole: Numbers
    rows: Positions
    columns: Positions

    @classmethod
    def of(cls, cells: "Numbers | Self") -> Self:
        if isinstance(cells, np.ndarray):
            return cls(cells, np.arange(cells.shape[0]), np.arange(cells.shape[1]))
        return cells

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> Self:
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def transposed(self) -> Self:
        return type(self)(self.whole.T, self.columns, self.rows)

    def copied_if_small(self) -> "Floats | Self":
        return self.by_row() if len(self.rows) * len(self.columns) <= MOST_CELLS_COPIED else self

    def by_row(self, out: Floats | None = None) -> Floats:
        """A copy with each row together in memory, so that sums round alike however `whole` is laid out."""
        copy = np.empty(self.shape) if out is None else out
        if self._lies_by_row:
            for part in _parts(*self.shape):
                copy[part] = self._picked(part)
        else:
            turned = self.transposed()
            for part in _parts(*turned.shape):
                copy[:, part] = turned._picked(part).T
        return copy

    def by_column(self) -> Floats:
        return self.transposed().by_row().T

    def in_any_layout(self) -> Floats:
        """Without a copy, where it is all of `whole`."""
        sides = zip((self.rows, self.columns), self.whole.shape, strict=True)
        if all(np.array_equal(taken, np.arange(size)) for taken, size in sides):
            return np.asarray(self.whole, dtype=np.float64)
        return self.by_row()

    def of_each_row(self, summary: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        """`summary` gives one value for each of the rows that it is handed."""
        order = np.argsort(self.rows)  # neighbours in memory are read together
        parts = [summary(self.take(order[part]).by_row()) for part in _parts(*self.shape)]
        return np.concatenate(parts)[np.argsort(order)]

    def pieces(self) -> Iterator[Numbers]:
        """Every cell, in whatever order and precision is quickest."""
        lines = self if self._lies_by_row else self.transposed()
        has_every_column = np.array_equal(np.sort(lines.columns), np.arange(lines.whole.shape[1]))
        for part in _parts(*lines.shape):
            yield lines.whole[lines.rows[part]] if has_every_column else lines._picked(part)

    @property
    def _lies_by_row(self) -> bool:
        return abs(self.whole.strides[0]) >= abs(self.whole.strides[1])

    def _picked(self, part: slice) -> Numbers:
        rows = self.rows[part]
        if 4 * len(self.columns) < self.whole.shape[1]:
            return self.whole[np.ix_(rows, self.columns)]
        return self.whole[rows].take(self.columns, axis=1)  # three times as fast for each cell


def _parts(n_lines: int, length: int) -> Iterator[slice]:
    step = max(_CELLS_PER_PIECE // max(length, 1), _FEWEST_PER_PIECE)
    for start in range(0, n_lines, step):
        yield slice(start, start + step)
