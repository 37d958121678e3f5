"""Random forests (Breiman, 2001) of regression trees. On indicators of classes, these split as Gini's do.

The trees are those that scikit-learn would grow, but that over 256 rows a feature is cut only at 255 of its
quantiles. All trees and inner folds then share one ranking of the values, which is many times faster.
"""

from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.table import column_slices
from fewmark.metrics.estimate import Flags, Floats
from fewmark.models import _tree_kernels as kernels
from fewmark.models._tree_kernels import LEAF, N_BINS, Nodes

Draws = NDArray[np.int64]  # (trees, rows): how often each tree's bootstrap holds each row


@dataclass(frozen=True)
class Forest:
    trees: list[Nodes]
    n_features: int

    def predict(self, values: Floats) -> Floats:
        """(samples, targets), or (samples,) for one target."""
        values = np.ascontiguousarray(values, dtype=np.float64)
        if values.shape[1:] != (self.n_features,):
            raise ValueError(f"The forest takes {self.n_features} features; got the shape {values.shape}")
        totals = np.zeros((len(values), self.trees[0].means.shape[1]))
        for tree in self.trees:
            kernels.add_predictions(tree, values, totals)
        means = totals / len(self.trees)
        return means[:, 0] if means.shape[1] == 1 else means

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of a tree's fall in impurity, averaged over the trees that split."""
        total = np.zeros(self.n_features)
        for tree in self.trees:
            is_split = tree.features != LEAF
            np.add.at(total, tree.features[is_split], tree.gains[is_split] / (tree.gains.sum() or 1))
        return total / (total.sum() or 1)


class TwoClassForest(Forest):
    def predict_proba(self, values: Floats) -> Floats:
        case = self.predict(values)
        return np.column_stack([1 - case, case])


class Grower:
    """Grows any number of forests on one table."""

    def __init__(self, values: Floats, seed: int) -> None:
        self.values = np.ascontiguousarray(values, dtype=np.float64)
        self.bins = _binned(self.values)
        self.random = np.random.default_rng(seed)

    def balanced_forest(
        self, labels: NDArray[Any], is_training: Flags, n_trees: int, deepest: int, smallest_leaf: int
    ) -> TwoClassForest:
        """Each tree's bootstrap draws both classes equally often, on average."""
        n_rows = int(is_training.sum())
        controls, cases = (np.flatnonzero(is_training & (labels == label)) for label in (0, 1))
        draws = [
            self._drawn(cases, n_cases) + self._drawn(controls, n_rows - n_cases)
            for n_cases in self.random.binomial(n_rows, 0.5, n_trees)
        ]
        return TwoClassForest(self.trees(labels, np.array(draws), deepest, smallest_leaf), len(self.bins))

    def deep_forest(self, targets: Floats, n_trees: int, smallest_leaf: int) -> Forest:
        rows = np.arange(len(targets))
        draws = np.array([self._drawn(rows, len(rows)) for _ in range(n_trees)])
        return Forest(self.trees(targets, draws, len(rows), smallest_leaf), len(self.bins))

    def trees(
        self, targets: NDArray[Any], draws: Draws, deepest: int, smallest_leaf: int, n_offered: int = 0
    ) -> list[Nodes]:
        """Each node is offered `n_offered` features; by default the root of their number."""
        n_features, n_rows = self.bins.shape
        targets = np.ascontiguousarray(targets, dtype=np.float64).reshape(n_rows, -1)
        n_offered = n_offered or isqrt(n_features)
        task = kernels.TreeTask(self.values, self.bins, targets, n_offered, deepest, smallest_leaf)
        n_columns = kernels.SUMS + targets.shape[1]
        most_nodes = 2 * n_rows
        work = kernels.Scratch(
            rows=np.empty(n_rows + 1, dtype=np.int64),
            spans=np.empty((most_nodes, 3), dtype=np.int64),
            features=np.arange(n_features, dtype=np.int64),
            entries=np.empty((n_rows, n_columns)),
            histogram=np.zeros((N_BINS, n_columns)),
            total=np.empty(n_columns),
            left=np.empty(n_columns),
        )
        nodes = Nodes(
            features=np.empty(most_nodes, dtype=np.int64),
            thresholds=np.empty(most_nodes),
            lefts=np.empty(most_nodes, dtype=np.int64),
            means=np.empty((most_nodes, targets.shape[1])),
            weights=np.empty(most_nodes),
            gains=np.empty(most_nodes),
        )
        state = self.random.integers(2**64, size=1, dtype=np.uint64)
        trees = []
        for weights in draws:
            n_nodes = kernels.grow(task, weights, state, work, nodes)
            trees.append(Nodes(*(array[:n_nodes].copy() for array in nodes)))
        return trees

    def _drawn(self, rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
        return np.bincount(rows[self.random.integers(len(rows), size=count)], minlength=len(self.values))


def _binned(values: Floats) -> NDArray[np.uint8]:
    """(features, rows). Up to `N_BINS` rows, each distinct value has a bin of its own."""
    bins = np.empty(values.shape[::-1], dtype=np.uint8)
    places = np.arange(1, N_BINS) * len(values) // N_BINS - 1
    for part in column_slices(values.shape):
        columns = np.ascontiguousarray(values[:, part].T)
        edges = np.sort(columns, axis=1).take(places.clip(0), axis=1)
        kernels.put_in_bins(columns, edges, bins[part])
    return bins
