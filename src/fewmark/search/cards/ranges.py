"""The cut points that a feature may have: round numbers near its percentiles."""

from typing import NamedTuple

import numpy as np

from fewmark.cohort.fill import rounded
from fewmark.metrics.estimate import Floats, Positions

_TAILS = np.array([0.005, 0.01, 0.025])
_FEWEST_IN_A_TAIL = 5
_DIGITS = np.arange(2, 16)
_MAY_MOVE = 0.025  # the share of the rows that rounding may move across a cut


class Bins(NamedTuple):
    edges: Floats
    of_row: Positions  # how many of the edges each row's value is above


def bins_of(values: Floats, n_bins: int = 20) -> Bins:
    """`values` must vary."""
    ordered = np.sort(values)
    n_rows = len(ordered)
    tails = _TAILS[_TAILS * n_rows >= _FEWEST_IN_A_TAIL]
    wanted = np.concatenate([tails, np.arange(1, n_bins) / n_bins, 1 - tails]) * n_rows
    possible = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    n_below = np.unique(possible[np.searchsorted((possible[1:] + possible[:-1]) / 2, wanted)])
    edges = _round_cuts(ordered, n_below)
    # Two cuts may have been rounded into one gap.
    edges = edges[np.unique(np.searchsorted(ordered, edges, side="right"), return_index=True)[1]]
    return Bins(edges, np.searchsorted(edges, values))


def _round_cuts(ordered: Floats, n_below: Positions) -> Floats:
    """For each count, the number of fewest digits that has about so many of the values at or under it."""
    low = ordered[n_below - 1]
    high = ordered[n_below]
    middle = low / 2 + high / 2
    size = np.maximum(np.abs(middle), (high - low) / 10)
    short = rounded(middle, size * 10.0 ** (1 - _DIGITS[:, None]))
    # Between whole numbers, and above "absent", the lower value itself reads best.
    is_plain = (low == 0) | ((low == np.rint(low)) & (high == low + 1) & (np.abs(low) < 100))
    options = np.vstack([np.where(is_plain, low, short[0]), short, low])
    n_moved = np.abs(np.searchsorted(ordered, options, side="right") - n_below)
    in_tail = np.minimum(n_below, len(ordered) - n_below)
    is_near = n_moved <= np.minimum(_MAY_MOVE * len(ordered), in_tail / 3)
    return options[is_near.argmax(axis=0), np.arange(len(n_below))] + 0.0
