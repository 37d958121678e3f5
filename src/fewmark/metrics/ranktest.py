"""The Mann-Whitney test of every column at once, and the false discovery rate across them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import Floats

CELLS_PER_BLOCK = 2**16


def rank_test(values: NDArray[Any], labels: NDArray[Any]) -> tuple[Floats, Floats]:
    """Each column's AUC and two-sided p, from `values` (samples, features) and 0/1 `labels`.

    AUC = U / (cases × controls), never flipped. The p is the normal approximation with tie and continuity
    corrections, and 1 for a constant. Gaps are dropped per column; both are NaN where that leaves one class.

    >>> auc, p = rank_test(np.array([[1.0, 5], [2, 5], [3, 5], [4, 5]]), np.array([0, 0, 1, 1]))
    >>> auc, p.round(3)
    (array([1. , 0.5]), array([0.245, 1.   ]))
    """
    from scipy.special import ndtr

    is_case = np.asarray(labels, dtype=bool)
    sums = [_rank_sums(block, is_case) for block in column_blocks(values)]
    n, cases, rank_sum, ties = np.concatenate(sums, axis=1)
    pairs = cases * (n - cases)
    u = rank_sum - cases * (cases + 1) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(pairs * (n**3 - n - ties) / (12 * n * (n - 1)))
        p_value = np.minimum(2 * ndtr((0.5 - np.abs(u - pairs / 2)) / spread), 1)
        return u / pairs, np.where(pairs > 0, p_value, np.nan)


def benjamini_hochberg(p_values: NDArray[Any]) -> Floats:
    """Adjusted p-values. NaN stays NaN and does not count as a test.

    >>> benjamini_hochberg(np.array([0.01, np.nan, 0.04, 0.03]))
    array([0.03,  nan, 0.04, 0.04])
    """
    from scipy.stats import false_discovery_control

    is_tested = ~np.isnan(p_values)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[is_tested] = false_discovery_control(p_values[is_tested])
    return adjusted


def mid_ranks(features: Floats) -> Floats:
    """Of each row of `features`, as shares between 0 and 1. Equal values get their mean rank.

    >>> mid_ranks(np.array([[7.0, 0, 0, 3]]))
    array([[0.875, 0.25 , 0.25 , 0.625]])
    """
    n_values = features.shape[1]
    order = np.argsort(features, axis=1)
    starts, lengths = _tie_runs(np.take_along_axis(features, order, axis=1))
    middles = (starts % n_values + lengths / 2) / n_values
    ranks = np.empty(features.shape)
    np.put_along_axis(ranks, order, np.repeat(middles, lengths).reshape(features.shape), axis=1)
    return ranks


def column_blocks(values: NDArray[Any]) -> Iterator[Floats]:
    """A few columns at a time, as rows, so that working copies stay in the processor's cache."""
    width = max(CELLS_PER_BLOCK // max(len(values), 1), 1)
    for start in range(0, max(values.shape[1], 1), width):
        yield np.ascontiguousarray(values[:, start : start + width].T, dtype=np.float64)


def _tie_runs(ordered: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The flat start and the length of each run of equal values in sorted rows. Each NaN is its own run."""
    is_start = np.ones(ordered.shape, dtype=bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_start[:, 1:])
    starts = np.flatnonzero(is_start)
    return starts, np.diff(starts, append=ordered.size)


def _rank_sums(features: Floats, is_case: NDArray[np.bool_]) -> Floats:
    """(4, features): values present, cases among them, the cases' rank sum, and Σ(t³ − t) over ties."""
    order = np.argsort(features, axis=1)
    ordered = np.take_along_axis(features, order, axis=1)
    present = ~np.isnan(ordered)
    counted = is_case[order] & present
    starts, lengths = _tie_runs(ordered)
    feature, position = np.divmod(starts, features.shape[1])
    cases_in_run = np.add.reduceat(counted.ravel(), starts, dtype=np.float64)
    rank_sum = np.bincount(feature, cases_in_run * (position + (lengths + 1) / 2), len(features))
    ties = np.bincount(feature, lengths * (lengths * lengths - 1.0), len(features))
    return np.array([present.sum(axis=1), counted.sum(axis=1), rank_sum, ties], dtype=np.float64)
