"""What the links of all outcomes share: scores that a search did not train on, and a cautious slope."""

from typing import NamedTuple, Self

import numpy as np

from fewmark.metrics.estimate import Floats
from fewmark.signature.calibration import Unseen

FLATTEST_SLOPE = 0.05  # for each spread of the score, so that a link always keeps the scores' order
UNVALIDATED_SLOPE = 1.0
SLOPE_PRECISION = 3.0**-2  # of a weak prior, which only keeps a slope finite


class Scored(NamedTuple):
    """A score for each training row, or one for each class, in the units of the final card."""

    scores: Floats
    is_validated: bool  # else they are the training scores, which flatter the card
    spread: float

    @classmethod
    def of(cls, training_scores: Floats, unseen: Unseen | None) -> Self:
        """Each inner card's scores are moved and stretched so that its training scores match the final's."""
        spread = _spread(training_scores)
        if unseen is None or not unseen.is_complete:
            return cls(training_scores, False, spread)
        scores = np.empty(training_scores.shape)
        for fit in unseen.fits:
            own = fit.scores[fit.is_training]
            standard = (fit.scores[~fit.is_training] - own.mean(axis=0)) / _spread(own)
            scores[~fit.is_training] = training_scores.mean(axis=0) + spread * standard
        return cls(scores, True, spread)

    @property
    def positions(self) -> Floats:
        return (self.scores - self.scores.mean(axis=0)) / self.spread


def cautious_slope(slope: float, variance: float, is_validated: bool) -> float:
    """Shrunk as far as chance explains it. `variance` is the slope's where the score tells nothing."""
    # The variance doubles, as each row both trains and is judged.
    shrunk = max(slope * max(1 - 2 * variance / max(slope**2, 1e-12), 0), FLATTEST_SLOPE)
    return shrunk if is_validated else min(shrunk, UNVALIDATED_SLOPE)


def _spread(scores: Floats) -> float:
    return float(np.sqrt(scores.var(axis=0).mean())) or 1.0
