"""A `Table` from what a user gives in Python, and other columns matched to its rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.excerpt import Excerpt
from fewmark.cohort.table import Table, TableLike, cell_name, require_distinct, require_finite
from fewmark.cohort.undetected import low_value
from fewmark.errors import FewmarkError, listed


def as_table(data: TableLike) -> Table:
    """Without names, features are called x0, x1, ... and samples 0, 1, ...

    >>> list(as_table([[1, 2]]).features)
    ['x0', 'x1']
    """
    if isinstance(data, Table):
        return data
    is_low = None
    if hasattr(data, "to_pandas") and not hasattr(data, "obs_names"):
        data = data.to_pandas()
    if isinstance(data, pd.Series):
        data = data.to_frame().T
    if isinstance(data, pd.DataFrame):
        data, is_low = _with_low_cells_read(data)
    values, samples, features = _parts(data)
    if values.ndim != 2:
        raise FewmarkError(f"X should have two dimensions, samples by features; got the shape {values.shape}")
    table = Table(
        _held(values),
        _as_text(range(values.shape[0]) if samples is None else samples),
        _as_text([f"x{i}" for i in range(values.shape[1])] if features is None else features),
        has_names=features is not None,
        is_low=is_low,
    )
    require_distinct(table.features, "Features named twice")
    require_finite(table)
    return table


def matching_rows(given: pd.Index, samples: pd.Index, name: str) -> NDArray[np.intp]:
    """Where each of `samples` is in the index `given`: by id, or by position if one side is a plain count."""
    given, samples = _as_text(given), _as_text(samples)
    if given.equals(samples):
        return np.arange(len(given))
    is_count = any(side.equals(_as_text(range(len(side)))) for side in (given, samples))
    if given.is_unique and samples.isin(given).all():
        if is_count and len(given) == len(samples):
            raise FewmarkError(
                f"X and {name} have the same row numbers in different orders, so it is unclear which rows "
                f"belong together. Give them one index, or pass {name} as a plain array"
            )
        return given.get_indexer(samples)
    if is_count:
        return np.arange(len(given))
    cause = f"lacks the samples {listed(samples.difference(given))}"
    if given.has_duplicates:
        cause = f"has {listed(given[given.duplicated()])} twice"
    raise FewmarkError(f"The index of {name} {cause}; match it to X's, or pass a plain array")


def has_ids(data: TableLike) -> bool:
    return isinstance(data, pd.DataFrame | Table) or hasattr(data, "obs_names")


def _parts(data: Any) -> tuple[Any, Any, Any]:
    if hasattr(data, "obs_names"):
        return _parts(data.X)[0], data.obs_names, data.var_names
    if isinstance(data, pd.DataFrame):
        return _frame_values(data), data.index, data.columns
    if hasattr(data, "tocsr"):
        from scipy.sparse import csr_array

        return csr_array(data, dtype=np.float64), None, None
    is_single = getattr(data, "dtype", None) == np.float32
    return np.asarray(data, dtype=np.float32 if is_single else np.float64), None, None


def _held(values: Any) -> Any:
    """A large array stays as the user has it."""
    return Excerpt.of(values).copied_if_small() if isinstance(values, np.ndarray) else values


def _with_low_cells_read(frame: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.bool_] | None]:
    """With a number for each cell such as <LOD, as a file is read, and where those cells are."""
    of_text = np.flatnonzero([not pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes])
    if not len(of_text):
        return frame, None
    cells = frame.iloc[:, of_text].to_numpy(dtype=object, copy=True)
    lows = np.array([low_value(cell) if isinstance(cell, str) else None for cell in cells.flat], dtype=float)
    lows = lows.reshape(cells.shape)
    if np.isnan(lows).all():
        return frame, None
    is_low = np.zeros(frame.shape, dtype=bool)
    is_low[:, of_text] = ~np.isnan(lows)
    read = frame.to_numpy(dtype=object, copy=True)
    read[is_low] = lows[~np.isnan(lows)]
    return pd.DataFrame(read, frame.index, frame.columns), is_low


def _frame_values(frame: pd.DataFrame) -> Any:
    kinds = set(frame.dtypes)
    if kinds and all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in kinds):
        return _parts(frame.sparse.to_coo())[0]
    if kinds in ({np.dtype(np.float32)}, {np.dtype(np.float64)}):
        return frame.to_numpy()
    try:
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        numbers = frame.apply(pd.to_numeric, errors="coerce")
    rows, columns = np.nonzero(numbers.isna().to_numpy() & frame.notna().to_numpy())
    if len(rows):
        cell = cell_name(frame.index[rows[0]], frame.columns[columns[0]])
        raise FewmarkError(f"{cell} is {frame.iat[rows[0], columns[0]]!r}, which is not a number")
    return numbers.to_numpy(dtype=np.float64, na_value=np.nan)


def _as_text(names: Any) -> pd.Index:
    return pd.Index([str(name) for name in names], dtype=object)
