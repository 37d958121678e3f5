"""Filling gaps with values learned on training rows."""

import numpy as np
from numpy.typing import NDArray


def fill_values(training: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each column's median. A column with no value at all becomes the constant 0, which no model can use."""
    ordered = np.array(training, order="F")  # each column together in memory, which sorts faster
    ordered.sort(axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(training), axis=0) - 1, 0)
    columns = np.arange(training.shape[1])
    return np.nan_to_num((ordered[last // 2, columns] + ordered[(last + 1) // 2, columns]) / 2)


def filled(values: NDArray[np.float64], fills: NDArray[np.float64]) -> NDArray[np.float64]:
    gaps = np.isnan(values)
    return np.where(gaps, fills, values) if gaps.any() else values


def without_gaps(training: NDArray[np.float64]) -> NDArray[np.float64]:
    """Training rows, filled from themselves."""
    return filled(training, fill_values(training)) if np.isnan(training).any() else training
