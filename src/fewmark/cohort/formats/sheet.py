"""What every format gives: a table with named rows and columns, not yet known to be samples or features."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.excerpt import Excerpt
from fewmark.cohort.names import tidy
from fewmark.cohort.table import Holds

Axis = Literal["rows", "columns"]
Positions = NDArray[np.intp]
OTHER_AXIS: dict[Axis | None, Axis] = {"rows": "columns", "columns": "rows"}


def as_names(names: Any) -> pd.Index:
    return pd.Index([tidy(str(name)) for name in names], dtype=object)


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """A view of a file's cells. Taking rows or columns and transposing copy no values."""

    format: str
    rows: pd.Index
    columns: pd.Index
    row_at: Positions
    column_at: Positions
    values: Any  # the whole file's: dense or sparse floats; NaN for a gap or a word
    words: NDArray[np.bool_] | None = None  # the whole file's cells that are neither a number nor a gap
    written: Callable[[Positions, Positions], NDArray[np.object_]] | None = None  # cells as text
    id_header: str = ""
    has_ids: bool = True
    features_in: Axis | None = None  # where the format fixes it
    holds: Holds = "unknown"
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)  # text that the format keeps by sample
    label: str | None = None  # the annotation that the format keeps the classes in
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: Any, rows: Any, columns: Any, **details: Any) -> Self:
        n_rows, n_columns = values.shape
        return cls(
            values=values,
            rows=as_names(rows),
            columns=as_names(columns),
            row_at=np.arange(n_rows),
            column_at=np.arange(n_columns),
            **details,
        )

    def take_rows(self, rows: Any) -> Self:
        return replace(self, rows=self.rows[rows], row_at=self.row_at[rows])

    def take_columns(self, columns: Any) -> Self:
        return replace(self, columns=self.columns[columns], column_at=self.column_at[columns])

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def known_as(self, format: str, features_in: Axis, holds: Holds) -> Self:
        # Someone has taken logs of such intensities, so 0 no longer means "not detected".
        if holds == "intensities" and (self.values < 0).any():
            holds = "measurements"
        return replace(self, format=format, features_in=features_in, holds=holds)

    def transposed(self) -> Self:
        written = self.written
        return replace(
            self,
            rows=self.columns,
            columns=self.rows,
            row_at=self.column_at,
            column_at=self.row_at,
            values=self.values.T,
            words=None if self.words is None else self.words.T,
            written=(lambda rows, columns: written(columns, rows).T) if written else None,
            features_in=OTHER_AXIS.get(self.features_in),
        )

    def numbers(self) -> Any:
        """A copy of the values in view: an ndarray or a `csr_array`."""
        if not isinstance(self.values, np.ndarray):
            return self.values.tocsr()[self.row_at][:, self.column_at].sorted_indices()
        return Excerpt(self.values, self.row_at, self.column_at).by_row()

    def cells(self) -> Any:
        """The same for a `Table`, which need not copy a large array."""
        if not isinstance(self.values, np.ndarray):
            return self.numbers()
        return Excerpt(self.values, self.row_at, self.column_at).copied_if_small()

    def dense(self) -> NDArray[np.float64]:
        numbers = self.numbers()
        return numbers if isinstance(numbers, np.ndarray) else numbers.toarray()

    def word_cells(self) -> NDArray[np.bool_] | None:
        """Which cells in view are words; None if no cell of the file is."""
        return None if self.words is None else self.words[self.row_at][:, self.column_at]

    def text(self) -> NDArray[np.object_]:
        """The cells in view as they were written, with None for a gap."""
        if self.written:
            return self.written(self.row_at, self.column_at)
        numbers = self.dense()
        text = numbers.astype(str).astype(object)
        text[np.isnan(numbers)] = None
        return text
