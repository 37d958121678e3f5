"""The strictly increasing map from a score to a probability."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError

Values = NDArray[np.float64]

FLATTEST_SLOPE = 0.05
UNVALIDATED_SLOPE = 1.0
_SLOPE_PRIOR_SD = 3.0
_SOFT_LOGIT_LIMIT = 8.0


@dataclass(frozen=True)
class ScoreScale:
    """Puts any search's scores on one scale: centred, of unit spread, with heavy tails pulled in."""

    center: float
    spread: float

    @classmethod
    def of(cls, training_scores: Values) -> Self:
        center = float(np.median(training_scores))
        distances = np.abs(training_scores - center)
        return cls(center, 1.4826 * float(np.median(distances[distances > 0])) if distances.any() else 1.0)

    def __call__(self, scores: Values) -> Values:
        return 2 * np.arcsinh((scores - self.center) / self.spread / 2)


@dataclass(frozen=True)
class Calibration:
    """A logistic curve on the common scale. `validated` says that it was learned on unseen rows."""

    scale: ScoreScale
    intercept: float
    slope: float
    validated: bool

    def __post_init__(self) -> None:
        if self.slope <= 0 or self.scale.spread <= 0:
            raise FewmarkError("A calibration's slope and spread should be above 0")

    def __call__(self, scores: Values) -> Values:
        return _probability(self.intercept + self.slope * self.scale(scores))


def calibrate(
    training_scores: Values, labels: NDArray[Any], unseen: Values | None, n_subjects: int
) -> Calibration:
    """Fit the curve to `unseen`: each row's score, on the common scale, from a search that left it out.

    Training scores flatter a signature, so without `unseen` the slope is held to a modest one.
    """
    scale = ScoreScale.of(training_scores)
    positions = scale(training_scores) if unseen is None else unseen
    steepest = UNVALIDATED_SLOPE if unseen is None else np.inf
    slope = float(np.clip(_logistic_slope(positions, labels, n_subjects), FLATTEST_SLOPE, steepest))
    return Calibration(scale, _intercept(slope * positions, float(labels.mean())), slope, unseen is not None)


def _probability(logits: Values) -> Values:
    # Softened far out, so that probabilities stay distinct and never round to 0 or 1.
    return 1 / (1 + np.exp(-_SOFT_LOGIT_LIMIT * np.arcsinh(logits / _SOFT_LOGIT_LIMIT)))


def _logistic_slope(positions: Values, labels: NDArray[Any], n_subjects: int) -> float:
    """Logistic regression with a weak prior that keeps it finite, shrunk as far as chance explains it."""
    design = np.column_stack([np.ones(len(positions)), positions - positions.mean()])
    prior = np.diag([1e-9, _SLOPE_PRIOR_SD**-2])
    # A quarter bounds the curvature, so these steps cannot overshoot.
    step = np.linalg.inv(design.T @ design / 4 + prior)
    weights = np.zeros(2)
    for _ in range(2000):
        change = step @ (design.T @ (labels - (1 + np.tanh(design @ weights / 2)) / 2) - prior @ weights)
        weights += change
        if np.abs(change).max() < 1e-5:
            break
    # The variance where the score tells nothing; it doubles, as each row both trains and is judged.
    variance = 2 * step[1, 1] * len(labels) / n_subjects
    return float(weights[1] * max(1 - variance / max(weights[1] ** 2, 1e-12), 0))


def _intercept(logits: Values, prevalence: float) -> float:
    """The shift that makes the mean probability the prevalence."""
    low, high = -50.0, 50.0
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if _probability(logits + middle).mean() < prevalence else (low, middle)
    return (low + high) / 2
