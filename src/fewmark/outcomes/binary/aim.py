"""Aiming a search at a specificity or a sensitivity."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from fewmark.metrics.estimate import Flags, Floats
from fewmark.settings.targets import Target

# The class whose rate is locked weighs this share of level / (1 - level) times as much as the other: forty
# times at 99%. The full odds would leave the fit to a handful of rows.
_SHARE_OF_ODDS = 0.4
_HIGHEST_LEVEL = 0.995


@dataclass(frozen=True)
class WeightedLogLoss:
    is_case: Flags
    weights: Floats

    @classmethod
    def of(cls, is_case: Flags, weights: Floats, target: Target) -> Self:
        level = min(target.level, _HIGHEST_LEVEL)
        is_guarded = is_case if target.rate == "sensitivity" else ~is_case
        emphasis = max(_SHARE_OF_ODDS * level / (1 - level), 1)
        balanced = weights / np.bincount(is_case, weights)[is_case.astype(int)] * np.sum(~is_guarded)
        return cls(is_case, np.where(is_guarded, emphasis, 1) * balanced)

    def loss(self, scores: Floats) -> tuple[float, Floats, Floats]:
        chances = expit(scores)
        value = self.weights @ np.logaddexp(0, np.where(self.is_case, -scores, scores))
        return float(value), self.weights * (self.is_case - chances), self.weights * chances * (1 - chances)
