"""The strictly increasing map from a score to a probability."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fewmark.cohort.design import Design, Stratified
from fewmark.errors import FewmarkError
from fewmark.metrics.calibration import log_odds
from fewmark.metrics.estimate import Flags, Floats

_SOFT_LOGIT_LIMIT = 8.0


@dataclass(frozen=True)
class ScoreScale:
    """Puts any search's scores on one scale: centred, of unit spread, with heavy tails pulled in."""

    center: float
    spread: float

    @classmethod
    def of(cls, training_scores: Floats) -> Self:
        center = float(np.median(training_scores))
        distances = np.abs(training_scores - center)
        return cls(center, 1.4826 * float(np.median(distances[distances > 0])) if distances.any() else 1.0)

    def __call__(self, scores: Floats) -> Floats:
        return 2 * np.arcsinh((scores - self.center) / self.spread / 2)


@dataclass(frozen=True)
class Calibration:
    """A logistic curve on the common scale. `validated` says that all of it was learned on unseen rows."""

    scale: ScoreScale
    intercept: float
    slope: float
    validated: bool
    prevalence: float | None = None  # the share of cases that its risks are for; older files lack it
    shift: float = 0.0  # of the log-odds, where that is not the share in the training rows

    def __post_init__(self) -> None:
        if self.slope <= 0 or self.scale.spread <= 0:
            raise FewmarkError("A calibration's slope and spread should be above 0")
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise FewmarkError(f"A prevalence should be between 0 and 1; got {self.prevalence}")

    def __call__(self, scores: Floats) -> Floats:
        return soft_logistic(self.intercept + self.slope * self.scale(scores), self.shift)

    def at_prevalence(self, prevalence: float) -> Self:
        """By Bayes' rule."""
        if self.prevalence is None:
            raise FewmarkError("This signature does not record its training prevalence; fit it again")
        before, after = log_odds(np.array([self.prevalence, prevalence]))
        return replace(self, prevalence=prevalence, shift=self.shift + float(after - before))


class InnerFit(NamedTuple):
    is_training: Flags
    scores: Floats  # of every row


class Unseen(NamedTuple):
    """Each row's score, on the common scale, from a fit that left it out."""

    scores: Floats
    is_complete: bool  # else some fit found nothing, and its rows stand at the centre of the scale
    fits: Sequence[InnerFit] = ()


def unseen_scores(
    design: Design[Stratified], n_folds: int, seed: int, score_all: Callable[[Flags, int], Floats | None]
) -> Unseen | None:
    """`score_all(is_training, fold)` fits anew on those rows and scores every row; None if it cannot."""
    if not n_folds or design.most_folds < 3:
        return None
    folds = design.folds(n_folds, seed)
    fits = []
    for fold in range(folds.max() + 1):
        is_training = folds != fold
        scores = score_all(is_training, fold)
        if scores is not None:
            fits.append(InnerFit(is_training, scores))
    unseen = np.zeros(fits[0].scores.shape if fits else 0)
    for is_training, scores in fits:
        unseen[~is_training] = ScoreScale.of(scores[is_training])(scores[~is_training])
    return Unseen(unseen, len(fits) > int(folds.max()), fits) if unseen.any() else None


def soft_logistic(logits: Floats, shift: float = 0.0) -> Floats:
    """Softened far out, so that probabilities stay distinct and never round to 0 or 1."""
    return 1 / (1 + np.exp(-_SOFT_LOGIT_LIMIT * np.arcsinh(logits / _SOFT_LOGIT_LIMIT) - shift))
