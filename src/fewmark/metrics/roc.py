"""The ROC and precision-recall curves, and what is read off them. Positive means score ≥ threshold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fewmark.metrics.estimate import Flags, Floats, Positions, rounded

CURVE_SPECIFICITIES = (1.0, 0.99, 0.95)
MOST_CURVE_POINTS = 600


def auc(labels: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a case outscores a control, ties counting half. None unless both classes occur.

    >>> auc([0, 0, 1, 1], [4, 3, 2, 1]), auc([0, 1], [7, 7]), auc([1, 1], [0, 1])
    (0.0, 0.5, None)
    """
    is_case, values = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=np.float64)
    cases, controls = values[is_case], values[~is_case]
    if not len(cases) or not len(controls):
        return None
    return float(twice_beaten(cases, controls).sum() / (2 * len(cases) * len(controls)))


def twice_beaten(scores: Floats, others: Floats) -> Positions:
    """For each score, twice the number of `others` below it plus the number tied with it."""
    ordered = np.sort(others)
    return np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")


def count_at_least(scores: Floats, thresholds: Floats) -> Positions:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds, "left")


@dataclass(frozen=True, kw_only=True)
class RocCurve:
    """The curve's corners, and a pointwise 95% bootstrap band of the true positive rate."""

    fpr: list[float]
    tpr: list[float]
    band_fpr: list[float]
    band_low: list[float]
    band_high: list[float]


@dataclass(frozen=True, kw_only=True)
class PrecisionRecall:
    """In scikit-learn's order: recall falls to 0."""

    precision: list[float]
    recall: list[float]
    average_precision: float


@dataclass(frozen=True, kw_only=True)
class CurvePoint:
    """The highest sensitivity on the curve at a specificity. `threshold` is None if no case is detected."""

    specificity: float
    sensitivity: float
    threshold: float | None
    n_detected: int
    n_controls: int


@dataclass(frozen=True)
class Ranking:
    """Every distinct score, falling, with the cases and controls at or above it. Both classes must occur."""

    thresholds: Floats
    cases: Positions
    controls: Positions

    @classmethod
    def of(cls, is_case: Flags, scores: Floats) -> Self:
        thresholds = np.unique(scores)[::-1]
        return cls(thresholds, *(count_at_least(scores[rows], thresholds) for rows in (is_case, ~is_case)))

    def youden(self) -> float:
        """The highest score at which sensitivity plus specificity is greatest, compared exactly."""
        return float(
            self.thresholds[np.argmax(self.cases * self.controls[-1] - self.controls * self.cases[-1])]
        )

    def at_specificity(self, specificity: float) -> CurvePoint:
        n_controls = int(self.controls[-1])
        allowed = self.controls <= (1 - specificity) * n_controls + 1e-9
        detected = int(self.cases[allowed].max(initial=0))
        return CurvePoint(
            specificity=specificity,
            sensitivity=detected / int(self.cases[-1]),
            threshold=float(self.thresholds[np.searchsorted(self.cases, detected)]) if detected else None,
            n_detected=detected,
            n_controls=n_controls,
        )

    def corners(self) -> tuple[list[float], list[float]]:
        """False and true positive rates from (0, 0) to (1, 1), without the points on a straight stretch."""
        x, y = np.r_[0, self.controls], np.r_[0, self.cases]
        dx, dy = np.diff(x), np.diff(y)
        turns = np.r_[True, dx[:-1] * dy[1:] != dy[:-1] * dx[1:], True]
        return _drawn(x[turns] / x[-1]), _drawn(y[turns] / y[-1])

    def precision_recall(self) -> PrecisionRecall:
        precision, recall = self.cases / (self.cases + self.controls), self.cases / self.cases[-1]
        return PrecisionRecall(
            precision=_drawn(np.r_[precision[::-1], 1]),
            recall=_drawn(np.r_[recall[::-1], 0]),
            average_precision=float(np.diff(recall, prepend=0) @ precision),
        )


def above_all_healthy(is_case: Flags, healthy: Flags, scores: Floats) -> CurvePoint:
    """The cases that score strictly above the threshold, which here is the highest healthy score."""
    highest = float(scores[healthy].max())
    detected = scores[is_case] > highest
    return CurvePoint(
        specificity=1.0,
        sensitivity=float(detected.mean()),
        threshold=highest,
        n_detected=int(detected.sum()),
        n_controls=int(healthy.sum()),
    )


def _drawn(values: Floats) -> list[float]:
    return rounded(
        values[np.linspace(0, len(values) - 1, min(len(values), MOST_CURVE_POINTS)).round().astype(int)]
    )
