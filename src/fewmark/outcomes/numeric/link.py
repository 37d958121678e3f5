"""Fitting the table from a score to a value, and its prediction interval."""

from math import ceil, floor

import numpy as np

from fewmark.cohort.fill import rounded
from fewmark.metrics.estimate import ALPHA, Floats
from fewmark.outcomes.linking import FLATTEST_SLOPE, Scored, cautious_slope
from fewmark.signature.links import ValueLink

_KNOTS = np.array([0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1])
_PULL_TO_A_LINE = 1.0  # in rows
_NARROWEST = 0.4  # of the mean width, wherever the errors happened to be small


def value_link(training_scores: Floats, scored: Scored, values: Floats, n_subjects: int) -> ValueLink:
    knots = np.unique(np.rint(np.quantile(training_scores, _KNOTS)))
    table = _rising_table(knots, scored, values, n_subjects)
    tolerance = values.std() / 1000
    tolerance = min(tolerance, np.diff(table).min(initial=tolerance) / 2)

    def printed(line: Floats) -> tuple[float, ...]:
        return tuple(rounded(line, np.full(len(line), tolerance)).tolist())

    scores = tuple(int(knot) for knot in knots)
    if not scored.is_validated:
        return ValueLink(scores=scores, values=printed(table))
    lows, highs, level = _interval(knots, table, scored.scores, values, n_subjects)
    return ValueLink(
        scores=scores, values=printed(table), lows=printed(lows), highs=printed(highs), level=level
    )


def _rising_table(knots: Floats, scored: Scored, values: Floats, n_subjects: int) -> Floats:
    """Least squares with no falling stretch, drawn towards a line, and flattened for chance."""
    from scipy.optimize import nnls

    if len(knots) == 1:
        return np.array([values.mean()])
    standard = (values - values.mean()) / values.std()
    positions = scored.positions
    slope = float(positions @ standard / (positions @ positions + 1e-12))
    shrunk = cautious_slope(slope, len(values) / n_subjects / float(positions @ positions + 1e-12), True)
    widths = np.diff(knots) / scored.spread
    ramps = np.clip((scored.scores[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    pull = np.sqrt(_PULL_TO_A_LINE * len(values) / n_subjects) * np.eye(len(widths))
    # The less the score explains, the less the rows can tell of a curve.
    pull /= slope if slope > FLATTEST_SLOPE else FLATTEST_SLOPE
    system = np.vstack([ramps - ramps.mean(axis=0), pull])
    rises = nnls(system, np.concatenate([standard, pull @ (max(slope, 0) * widths)]))[0]
    rises *= min(shrunk / max(slope, 1e-12), 1)
    rises = np.maximum(rises, FLATTEST_SLOPE / 5 * widths)
    curve = np.concatenate([[0], np.cumsum(rises)]) - ramps.mean(axis=0) @ rises
    table = values.mean() + values.std() * curve
    # No value is predicted beyond those seen, and the table still rises.
    margin = np.arange(len(table)) * values.std() / 500
    return np.clip(table, values.min() + margin, values.max() - margin[::-1])


def _interval(
    knots: Floats, table: Floats, scores: Floats, values: Floats, n_subjects: int
) -> tuple[Floats, Floats, float]:
    """Conformal bounds on errors that are scaled by their size at each score (Lei et al., 2018)."""
    predicted = np.interp(scores, knots, table)
    errors = values - predicted
    sizes = np.abs(errors)
    centred = predicted - predicted.mean()
    growth = centred @ sizes / max(centred @ centred, 1e-300)
    widths = np.maximum(sizes.mean() + growth * (table - predicted.mean()), _NARROWEST * sizes.mean())
    scaled = np.sort(errors / np.maximum(np.interp(scores, knots, widths), 1e-300))
    # Few subjects cannot vouch for 95%; the level is then the most that they can.
    n_beyond = max(floor((n_subjects + 1) * ALPHA / 2), 1)
    level = min(1 - ALPHA, floor(100 * (1 - 2 / (n_subjects + 1))) / 100)
    place = ceil(n_beyond * len(values) / n_subjects) - 1
    lows = table + min(scaled[place], 0) * widths
    highs = table + max(scaled[-1 - place], 0) * widths
    return (np.maximum(lows, 0) if values.min() >= 0 else lows), highs, level
