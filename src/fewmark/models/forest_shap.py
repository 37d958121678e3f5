"""TreeSHAP for a scikit-learn forest, equal to the shap package's but without its slow import.

A leaf of value v is a box with one side per feature on its path. With zⱼ the share of training weight that
side j lets through, and oⱼ 1 where the sample is inside it, the leaf adds to feature i's Shapley value

    v (oᵢ − zᵢ) ∫₀¹ ∏ⱼ≠ᵢ (zⱼ + t (oⱼ − zⱼ)) dt,

a polynomial that Gauss-Legendre quadrature integrates exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import Floats

SAMPLES_PER_BLOCK = 16


class Sides(NamedTuple):
    """Conditions low < x[feature] ≤ high. One that is unbounded, with share 1, changes nothing."""

    feature: NDArray[np.intp]
    low: Floats
    high: Floats
    share: Floats


def forest_shap(forest: Any, values: NDArray[Any]) -> tuple[Floats, float]:
    """The contributions (samples, features) to the case probability, and its expected value."""
    depth = max(1, *(member.tree_.max_depth for member in forest.estimators_))
    paths, leaves = zip(*(_paths(member.tree_, depth) for member in forest.estimators_), strict=True)
    boxes = _merged(Sides(*map(np.hstack, zip(*paths, strict=True))))
    worth = np.concatenate(leaves) / len(leaves)
    shares = np.empty(values.shape)
    for start in range(0, len(values), SAMPLES_PER_BLOCK):
        block = slice(start, start + SAMPLES_PER_BLOCK)
        for row, by_side in zip(shares[block], worth * _weights(boxes, values[block]), strict=True):
            row[:] = np.bincount(boxes.feature.ravel(), by_side.ravel(), len(row))
    return shares, float(worth @ boxes.share.prod(axis=0))


def _paths(tree: Any, depth: int) -> tuple[Sides, Floats]:
    """The conditions (depth, leaves) on the way to each leaf, and the leaves' case probabilities."""
    left, right, weight = tree.children_left, tree.children_right, tree.weighted_n_node_samples
    splits, leaves = np.flatnonzero(left >= 0), np.flatnonzero(left < 0)
    parent = np.zeros(len(left), dtype=np.intp)  # The root is its own, which pads short paths.
    parent[left[splits]] = parent[right[splits]] = splits
    low, high = np.full(len(left), -np.inf), np.full(len(left), np.inf)
    high[left[splits]] = low[right[splits]] = tree.threshold[splits]
    steps = [leaves]
    while len(steps) < depth:
        steps.append(parent[steps[-1]])
    path = np.array(steps)
    sides = Sides(tree.feature[parent[path]].clip(0), low[path], high[path], (weight / weight[parent])[path])
    return sides, tree.value[leaves, 0, 1]


def _merged(paths: Sides) -> Sides:
    """A feature that is met twice on a path is one player: its first side takes on the others."""
    same = paths.feature[:, None] == paths.feature[None]
    taken = same.argmax(axis=0) == np.arange(len(same))[:, None, None]
    return Sides(
        paths.feature,
        np.where(taken, paths.low, -np.inf).max(axis=1),
        np.where(taken, paths.high, np.inf).min(axis=1),
        np.where(taken, paths.share, 1).prod(axis=1),
    )


def _weights(boxes: Sides, values: NDArray[Any]) -> Floats:
    """The formula without v, as (samples, depth, leaves). scikit-learn compares in single precision."""
    x = np.take(values, boxes.feature, axis=1).astype(np.float32)
    gain = ((boxes.low < x) & (x <= boxes.high)) - boxes.share
    integral = np.zeros(gain.shape)
    for point, weight in zip(*np.polynomial.legendre.leggauss((len(boxes.share) + 1) // 2), strict=True):
        factors = boxes.share + (point + 1) / 2 * gain
        integral += weight / 2 * factors.prod(axis=1, keepdims=True) / factors
    return gain * integral
