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
    ranks = np.empty(features.shape)
    height = max(CELLS_PER_BLOCK // max(n_values, 1), 1)
    for start in range(0, len(features), height):
        block = features[start : start + height]
        order = np.argsort(block, axis=1)
        order += n_values * np.arange(len(block))[:, None]
        starts, lengths = _tie_runs(block.take(order))
        middles = (starts % n_values + lengths / 2) / n_values
        ranks[start : start + height].ravel()[order.ravel()] = np.repeat(middles, lengths)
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
    # Sorting values is several times as fast as sorting positions, so each case is looked up afterwards.
    ordered = np.sort(features, axis=1)
    cases = np.sort(features[:, is_case], axis=1)
    places = np.empty(cases.shape)
    for row, sought, found in zip(ordered, cases, places, strict=True):
        found[:] = row.searchsorted(sought, "left") + row.searchsorted(sought, "right")
    is_counted = ~np.isnan(cases)
    rank_sum = np.sum((places + 1) / 2, axis=1, where=is_counted)
    n_present = np.count_nonzero(~np.isnan(ordered), axis=1)
    return np.array([n_present, is_counted.sum(axis=1), rank_sum, _tie_sums(ordered)], dtype=np.float64)


def _tie_sums(ordered: Floats) -> NDArray[Any]:
    repeats = np.zeros((len(ordered), ordered.shape[1] + 1), dtype=bool)
    np.equal(ordered[:, 1:], ordered[:, :-1], out=repeats[:, 1:-1])
    flat = repeats.ravel()
    firsts, lasts = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T
    lengths = lasts - firsts + 1.0
    return np.bincount(firsts // repeats.shape[1], lengths**3 - lengths, len(ordered))
