"""Filling gaps with values learned on training rows."""

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.splits import Strata
from fewmark.metrics.estimate import Flags, Floats

_CLEAR_Z = 3.0
_FEWEST_TO_COMPARE = 3


def fill_values(training: Floats, strata: Strata | None = None) -> Floats:
    """Each column's median. A column with no value at all becomes the constant 0, which no model can use.

    With `strata`, a column whose gaps they show to lie below detection gets its floor instead.
    """
    fills = percentiles_of(training, [50])[0]
    if strata is not None and np.isnan(training).any():
        is_low = _are_below_detection(training, strata.codes)
        fills[is_low] = floors_of(training[:, is_low])
    return fills


def percentiles_of(values: Floats, wanted: list[int]) -> Floats:
    """(wanted, columns), without the gaps; 0 for an empty column. Far faster than `np.nanpercentile`."""
    ordered = np.array(values, order="F")  # each column together in memory, which sorts faster
    ordered.sort(axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 0)
    places = np.outer(wanted, last) / 100
    columns = np.arange(values.shape[1])
    below = ordered[np.floor(places).astype(int), columns]
    above = ordered[np.ceil(places).astype(int), columns]
    part = places % 1
    return np.nan_to_num(np.where(below == above, below, below * (1 - part) + above * part))


def floors_of(training: Floats) -> Floats:
    """For each column, a round value a little under all that were measured; negative only if they are."""
    lowest, lower, upper = percentiles_of(training, [0, 25, 75])
    step = np.where(upper > lower, (upper - lower) / 2, np.abs(lowest) / 2)
    step = np.where(lowest >= 0, np.minimum(step, lowest / 2), step)
    return np.where(step > 0, rounded(lowest - step, step), lowest)


def rounded(numbers: Floats, tolerance: Floats) -> Floats:
    """Round to the largest power of ten within `tolerance`, giving the float that the decimal reads as."""
    exponent = np.clip(np.floor(np.log10(np.maximum(tolerance, 1e-300))), -300, 300)
    power = 10.0 ** np.abs(exponent)
    is_fine = exponent < 0
    units = np.rint(numbers / np.where(is_fine, 1 / power, power))
    return units / np.where(is_fine, power, 1) * np.where(is_fine, 1, power) + 0.0


def filled(values: Floats, fills: Floats) -> Floats:
    gaps = np.isnan(values)
    return np.where(gaps, fills, values) if gaps.any() else values


def without_gaps(training: Floats, strata: Strata | None = None) -> Floats:
    """Training rows, filled from themselves."""
    return filled(training, fill_values(training, strata)) if np.isnan(training).any() else training


def _are_below_detection(values: Floats, strata: NDArray[np.integer]) -> Flags:
    """One stratum has clearly more gaps than the rest, and what was measured in it is lower too.

    Gaps that only follow the class, as when one site skipped a test, fail the second condition. A fold may
    have too few values to compare; `unsettled` has then stopped the run, unless a limit is the likely cause.
    """
    gaps = np.isnan(values)
    is_low = np.zeros(values.shape[1], dtype=bool)
    overall = gaps.mean(axis=0)
    for code in np.unique(strata):
        is_inside = strata == code
        if is_inside.all():
            continue
        excess = gaps[is_inside].mean(axis=0) - gaps[~is_inside].mean(axis=0)
        error = np.sqrt(overall * (1 - overall) * (1 / is_inside.sum() + 1 / (~is_inside).sum()))
        for column in np.flatnonzero(excess > _CLEAR_Z * error):
            is_measured = ~gaps[:, column]
            inside = values[is_measured & is_inside, column]
            others = np.sort(values[is_measured & ~is_inside, column])
            n_higher = len(others) - np.searchsorted(others, inside, side="right")
            is_low[column] |= len(inside) < _FEWEST_TO_COMPARE or n_higher.mean() >= 0.6 * len(others)
    return is_low
