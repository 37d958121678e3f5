"""Putting one fit's scores on the scale of another, by rows that both were trained on."""

import numpy as np

from fewmark.metrics.calibration import log_odds
from fewmark.metrics.estimate import Floats

_SATURATED = 1e-6
_DECIMALS = 9


def aligned_scores(scores: Floats, own: Floats, reference: Floats) -> Floats:
    """`scores` under the rising line that gives `own` the mean and spread of `reference`.

    >>> aligned_scores(np.array([1.0, 4.0]), own=np.array([0.0, 2.0]), reference=np.array([10.0, 14.0]))
    array([12., 18.])
    """
    stretch = reference.std() / own.std() if np.ptp(own) and np.ptp(reference) else 1.0
    return reference.mean() + stretch * (scores - own.mean())


def aligned_probabilities(probabilities: Floats, own: Floats, reference: Floats) -> Floats:
    """The same on the log-odds. Two fits that differ only in slope and intercept then agree, ties and all."""
    from scipy.special import expit

    is_usable = (np.minimum(own, reference) > _SATURATED) & (np.maximum(own, reference) < 1 - _SATURATED)
    if is_usable.sum() < 2:
        return probabilities
    logits = aligned_scores(log_odds(probabilities), log_odds(own[is_usable]), log_odds(reference[is_usable]))
    is_certain = (probabilities == 0) | (probabilities == 1)
    return np.where(is_certain, probabilities, expit(logits.round(_DECIMALS)))
