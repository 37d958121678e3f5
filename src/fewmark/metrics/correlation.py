"""Rank correlation, in which only samples of one block are compared."""

import numpy as np

from fewmark.metrics.estimate import Floats, Positions


def spearman(observed: Floats, predicted: Floats, blocks: Positions | None = None) -> float | None:
    """Spearman's correlation or, with `blocks`, its mean over them, each weighted by its size less 1.

    A block whose predictions are all equal counts as 0. One whose observed values are is left out.

    >>> spearman(np.array([1.0, 2, 3, 4]), np.array([1.0, 2, 0, 5]), blocks=np.array([0, 0, 1, 1]))
    1.0
    """
    codes = np.zeros(len(observed), np.intp) if blocks is None else np.unique(blocks, return_inverse=True)[1]
    first = _centred_ranks(observed, codes)
    second = _centred_ranks(predicted, codes)
    spreads = np.bincount(codes, first**2)
    weights = (np.bincount(codes) - 1) * (spreads > 0)
    if not weights.any():
        return None
    scales = np.sqrt(spreads * np.bincount(codes, second**2))
    return float(weights @ (np.bincount(codes, first * second) / np.maximum(scales, 1e-300)) / weights.sum())


def _centred_ranks(values: Floats, blocks: Positions) -> Floats:
    places = blocks * len(values) + np.unique(values, return_inverse=True)[1]
    _, inverse, counts = np.unique(places, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[inverse]
    return ranks - (np.bincount(blocks, ranks) / np.maximum(np.bincount(blocks), 1))[blocks]
