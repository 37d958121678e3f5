"""Harrell's and Uno's C, in time that grows little faster than the samples."""

import numpy as np

from fewmark.metrics.estimate import Flags, Floats, Positions


def concordance(
    time: Floats,
    event: Flags,
    scores: Floats,
    blocks: Positions | None = None,
    weights: Floats | None = None,
) -> float | None:
    """Of the pairs whose order is known, the share in which the earlier event has the higher score.

    Equal scores count half. An event is earlier than a censoring at its time, and two events at one time
    have no order (Harrell et al., 1982). With `blocks`, a pair is of one block. With `weights`, it counts
    as its earlier sample does.

    >>> concordance(np.array([1.0, 2, 3]), np.array([True, True, False]), np.array([5.0, 1, 1]))
    0.8333333333333334
    """
    if not event.any():
        return None
    span = 2 * len(time)
    places = 2 * np.unique(time, return_inverse=True)[1] + ~event
    if blocks is not None:
        places += span * np.unique(blocks, return_inverse=True)[1]
    ranks = np.unique(scores, return_inverse=True)[1]
    order = np.argsort(places, kind="stable")
    starts = np.searchsorted(places[order], places[event], side="right")
    ends = np.searchsorted(places[order], (places[event] // span + 1) * span)
    n_lower, n_equal = _lower_and_equal(ranks[order], starts, ends, ranks[event])
    counted = np.ones(len(starts)) if weights is None else weights[event]
    n_pairs = counted @ (ends - starts)
    return float(counted @ (n_lower + n_equal / 2) / n_pairs) if n_pairs else None


def _lower_and_equal(
    ranks: Positions, starts: Positions, ends: Positions, limits: Positions
) -> tuple[Positions, Positions]:
    """How many of each `ranks[start:end]` are under its limit, and at it: a wavelet matrix, bit by bit."""
    n_lower = np.zeros(len(starts), dtype=np.intp)
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_low = (ranks >> bit) & 1 == 0
        n_low = np.concatenate([[0], np.cumsum(is_low)])
        goes_high = (limits >> bit) & 1 == 1
        n_lower += np.where(goes_high, n_low[ends] - n_low[starts], 0)
        starts = np.where(goes_high, n_low[-1] + starts - n_low[starts], n_low[starts])
        ends = np.where(goes_high, n_low[-1] + ends - n_low[ends], n_low[ends])
        ranks = np.concatenate([ranks[is_low], ranks[~is_low]])
    return n_lower, ends - starts
