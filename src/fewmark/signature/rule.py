"""The rule that turns a score into a call."""

from dataclasses import dataclass, replace
from math import ceil, floor
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.settings.signature import FitMetric
from fewmark.settings.targets import Target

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


@dataclass(frozen=True)
class Lock:
    """The score from which new samples should meet a target."""

    target: Target
    threshold: float
    interval: tuple[float, float] | None
    n_subjects: int  # of the class that set it, each scored by a search that had not seen it


@dataclass(frozen=True, kw_only=True)
class DecisionRule:
    threshold: float | None = None
    interval: tuple[float, float] | None = None
    class_names: tuple[str, str] = ("0", "1")  # control, case
    target: Target | None = None  # that `threshold` is locked at; None for Youden's, or the fit metric's
    locks: tuple[Lock, ...] = ()

    def at(self, *, specificity: float | None = None, sensitivity: float | None = None) -> Self:
        """The same score, with the threshold that was locked at this specificity or sensitivity."""
        asked = [("specificity", specificity), ("sensitivity", sensitivity)]
        asked = [(rate, level) for rate, level in asked if level is not None]
        if len(asked) != 1:
            raise FewmarkError("Give one specificity or one sensitivity")
        for lock in self.locks:
            if (lock.target.rate, lock.target.level) == asked[0]:
                return self.locked_at(lock)
        stored = " and ".join(str(lock.target) for lock in self.locks)
        raise FewmarkError(
            f"The signature has no threshold for a {asked[0][0]} of {asked[0][1]}; "
            f"{f'it is locked at {stored}' if stored else 'it has no locked points'}. "
            "A new one must be set on training samples, with fit or run"
        )

    def locked_at(self, lock: Lock) -> Self:
        return replace(self, threshold=lock.threshold, interval=lock.interval, target=lock.target)

    def between_whole_scores(self) -> Self:
        """The same calls for a score of whole points, with no score on a bound."""
        locks = [
            replace(lock, threshold=_under(lock.threshold), interval=_around(lock.interval))
            for lock in self.locks
        ]
        threshold = None if self.threshold is None else _under(self.threshold)
        return replace(self, threshold=threshold, interval=_around(self.interval), locks=tuple(locks))

    def calls_of(self, scores: Floats) -> Calls:
        if self.threshold is None:
            raise FewmarkError("This signature has no threshold, so it makes no calls")
        undecided = None
        if self.interval:
            undecided = (self.interval[0] <= scores) & (scores <= self.interval[1])
        return Calls(scores >= self.threshold, self.threshold, undecided)


def _under(score: float) -> float:
    return ceil(score) - 0.5


def _around(interval: tuple[float, float] | None) -> tuple[float, float] | None:
    return interval and (_under(interval[0]), floor(interval[1]) + 0.5)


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
