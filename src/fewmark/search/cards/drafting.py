"""From a panel's smooth parts to whole points: each feature's cuts and points in turn, given the others'."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewmark.metrics.estimate import Floats, Positions
from fewmark.search.cards import _steps_kernel as kernel
from fewmark.search.cards.ranges import Bins
from fewmark.signature.transforms import MOST_RANGES, Points

_SWEEPS = 2  # the second lets the first features make up for the rounding of the later ones
_WIDTH = 11  # the points of the widest term, before it is clipped; that leaves finer points for the rest


class CardLine(NamedTuple):
    """One feature of a card."""

    feature: int
    direction: int
    points: Points


class Lesson(NamedTuple):
    """What a card imitates: `scores` in all and, with the weight `faithfulness`, each feature's own part."""

    features: Positions
    scores: Floats
    parts: Floats  # (features, rows)
    multiples: Floats  # of the parts, whose sum is the smooth imitation to start from
    weights: Floats  # of the rows
    faithfulness: float


def draft(lesson: Lesson, bins: Sequence[Bins], n_kept: int, width: float = _WIDTH) -> list[CardLine]:
    """`bins` follows the features. But for the first `n_kept`, one that earns no points is dropped."""
    terms = lesson.parts * lesson.multiples[:, None]
    point = max(float(np.ptp(terms, axis=1).max()), 1e-12) / width
    terms /= point
    weights = lesson.weights / lesson.weights.sum()
    residuals = lesson.scores / point - terms.sum(axis=0)
    lines = {}
    for place in [*range(len(bins))] * _SWEEPS:
        edges, of_row = bins[place]
        part = lesson.parts[place] / point
        direction = _direction(part, of_row, weights)
        residuals += terms[place]
        wanted = direction * (residuals + lesson.faithfulness * part) / (1 + lesson.faithfulness)
        levels = _best_levels(bins[place], wanted, weights, must_rise=place < n_kept)
        terms[place] = direction * levels[of_row]
        residuals -= terms[place]
        lines[place] = (
            CardLine(int(lesson.features[place]), direction, _points(edges, levels)) if levels.any() else None
        )
    return [line for line in lines.values() if line]


def _direction(part: Floats, of_row: Positions, weights: Floats) -> int:
    covariance = (part - part @ weights) * of_row @ weights
    return -1 if covariance < 0 else 1


def _best_levels(bins: Bins, wanted: Floats, weights: Floats, *, must_rise: bool) -> Positions:
    n_bins = len(bins.edges) + 1
    levels = np.zeros(n_bins, dtype=np.intp)
    kernel.best_steps(
        np.bincount(bins.of_row, weights, n_bins),
        np.bincount(bins.of_row, weights * wanted, n_bins),
        must_rise,
        np.empty((n_bins + 1, MOST_RANGES, kernel.N_LEVELS, kernel.N_LANES)),
        levels,
    )
    return levels


def _points(edges: Floats, levels: Positions) -> Points:
    is_step = levels[1:] > levels[:-1]
    return Points(tuple(edges[is_step].tolist()), tuple(levels[1:][is_step].tolist()))
