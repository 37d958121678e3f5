"""What each feature says about the label on its own. `values` is (samples, features); gaps are dropped."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fewmark.metrics.estimate import Floats
from fewmark.metrics.ranktest import benjamini_hochberg, column_blocks, rank_test

NEIGHBOURS = 3
# On a grid such as 0.1, 0.2, 0.3, equal distances differ in their last bits.
DISTANCE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class FeatureStatistics:
    """One entry per feature, NaN where undefined. A constant is not tested, so it adds nothing to the FDR."""

    n_missing: NDArray[np.intp]
    pct_missing: Floats
    is_zero_variance: NDArray[np.bool_]
    auc: Floats
    mutual_info: Floats
    p_value: Floats
    fdr: Floats


def feature_statistics(values: Floats, labels: NDArray[Any]) -> FeatureStatistics:
    """Gaps, variance, AUC, mutual information and the rank test, which takes samples to be independent."""
    n_missing = np.isnan(values).sum(axis=0)
    is_constant = ~varies(values)
    auc, p_value = rank_test(values, labels)
    p_value[is_constant] = np.nan
    return FeatureStatistics(
        n_missing=n_missing,
        pct_missing=100 * n_missing / len(values),
        is_zero_variance=is_constant,
        auc=auc,
        mutual_info=mutual_information(values, labels),
        p_value=p_value,
        fdr=benjamini_hochberg(p_value),
    )


def varies(values: Floats) -> NDArray[np.bool_]:
    """Whether each column has two different values."""
    return np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)


def univariate_auc(values: Floats, labels: NDArray[Any]) -> Floats:
    """Each column's AUC as a score; below 0.5 where cases are lower."""
    return rank_test(values, labels)[0]


def mutual_information(values: Floats, labels: NDArray[Any]) -> Floats:
    """Each column's mutual information with the label, in nats; NaN unless each class has two values.

    Ross's nearest-neighbour estimator, ψ(n) + mean(ψ(k) − ψ(m) − ψ(class size)), floored at 0: k and m count
    the other samples, of the same class and of either, that are no further away than a sample's third
    neighbour in its class. Without ties this is scikit-learn's `mutual_info_classif`. Ties are counted
    where scikit-learn breaks them with noise, so no seed is needed and order does not matter.

    >>> mutual_information(np.repeat([[0.0, 5.0], [1.0, 5.0]], 500, axis=0), np.arange(1000) >= 500).round(2)
    array([0.69, 0.  ])
    """
    is_case = np.asarray(labels, dtype=bool)
    if min(is_case.sum(), (~is_case).sum()) < 2:
        return np.full(values.shape[1], np.nan)
    # ψ(0) ... ψ(n) less Euler's constant, which cancels. ψ(0) is reached only by gaps.
    digamma = np.concatenate([[0, 0], np.cumsum(1 / np.arange(1, len(values)))])
    return np.concatenate([_information(block, is_case, digamma) for block in column_blocks(values)])


def _information(features: Floats, is_case: NDArray[np.bool_], digamma: Floats) -> Floats:
    controls, cases = np.sort(features[:, ~is_case], axis=1), np.sort(features[:, is_case], axis=1)
    sizes = np.array([np.count_nonzero(~np.isnan(group), axis=1) for group in (controls, cases)])
    total = -(sizes * digamma[sizes]).sum(axis=0)
    for own, other in ((controls, cases), (cases, controls)):
        reach = _radii(own) * (1 + DISTANCE_TOLERANCE)
        bounds = np.stack([own - reach, np.nextafter(own + reach, np.inf)], axis=1)
        same = np.maximum(_count_between(own, bounds) - 1, 0)
        total += (digamma[same] - digamma[same + _count_between(other, bounds)]).sum(axis=1)
    n = sizes.sum(axis=0)
    return np.where(sizes.min(axis=0) > 1, np.maximum(digamma[n] + total / np.maximum(n, 1), 0), np.nan)


def _radii(ordered: Floats) -> Floats:
    """The distance from each value of sorted rows to its third neighbour, or to the furthest of fewer."""
    padded = np.pad(ordered, ((0, 0), (NEIGHBOURS, NEIGHBOURS)), constant_values=np.nan)
    around = sliding_window_view(padded, 2 * NEIGHBOURS + 1, axis=1)
    radii = np.maximum(ordered - ordered[:, :1], np.fmax.reduce(ordered, axis=1, keepdims=True) - ordered)
    for first in range(NEIGHBOURS + 1):
        span = np.maximum(ordered - around[..., first], around[..., first + NEIGHBOURS] - ordered)
        np.fmin(radii, span, out=radii)
    return radii


def _count_between(ordered: Floats, bounds: Floats) -> NDArray[np.intp]:
    """How many values of each sorted row lie in each [low, high) of `bounds` (rows, 2, ranges)."""
    places = np.empty(bounds.shape, dtype=np.intp)
    for row, (sought, found) in zip(ordered, zip(bounds, places, strict=True), strict=True):
        found[:] = row.searchsorted(sought)
    return places[:, 1] - places[:, 0]
