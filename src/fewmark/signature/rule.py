"""The rule that turns a score into a call."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.settings.signature import FitMetric

UNDECIDED = 2
CALL_WORDS = ("0", "1", "undecided")


@dataclass(frozen=True)
class Calls:
    """`positive` calls every sample, even those that are `undecided`."""

    positive: Flags
    threshold: float | None
    undecided: Flags | None = None  # None for a rule that never abstains

    def take(self, rows: Positions | Flags) -> "Calls":
        undecided = None if self.undecided is None else self.undecided[rows]
        return Calls(self.positive[rows], self.threshold, undecided)

    def three_way(self) -> NDArray[np.int8]:
        calls = self.positive.astype(np.int8)
        if self.undecided is not None:
            calls[self.undecided] = UNDECIDED
        return calls


@dataclass(frozen=True, kw_only=True)
class DecisionRule:
    threshold: float | None = None
    interval: tuple[float, float] | None = None
    class_names: tuple[str, str] = ("0", "1")  # control, case

    def calls_of(self, scores: Floats) -> Calls:
        if self.threshold is None:
            raise FewmarkError("This signature has no threshold, so it makes no calls")
        undecided = None
        if self.interval:
            undecided = (self.interval[0] <= scores) & (scores <= self.interval[1])
        return Calls(scores >= self.threshold, self.threshold, undecided)


@dataclass(frozen=True)
class TrainingFit:
    """How a signature and its rule did on the rows that they were fitted to. These figures flatter them."""

    fit_metric: FitMetric
    fit: float
    auc: float
    sensitivity: float
    specificity: float
    rejection_rate: float
    n_samples: int
