"""From a card's score to what is predicted: a number, a risk over time, or one of several classes."""

from dataclasses import dataclass
from itertools import pairwise
from math import log
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Floats, Positions
from fewmark.signature.card_text import percent
from fewmark.signature.transforms import in_decimals

Columns = dict[str, NDArray[Any]]
Rows = tuple[tuple[str, ...], ...]

RISK_GROUPS = ("low", "middle", "high")

_UNVALIDATED = "This was not calibrated on unseen rows; use it only to order samples."


@dataclass(frozen=True, kw_only=True)
class ValueLink:
    """A table from scores to values. It is read along straight lines between them, and is flat beyond."""

    kind: Literal["number"] = "number"
    scores: tuple[int, ...]
    values: tuple[float, ...]
    lows: tuple[float, ...] = ()  # of the prediction interval, which needs unseen rows
    highs: tuple[float, ...] = ()
    level: float | None = None

    def __post_init__(self) -> None:
        n_bounds = 0 if self.level is None else len(self.scores)
        if not self.scores or len(self.values) != len(self.scores):
            raise FewmarkError("The table needs a value for each of its scores")
        if {len(self.lows), len(self.highs)} != {n_bounds}:
            raise FewmarkError("A prediction interval needs a level, and both bounds at each score")
        if any(low >= high for low, high in pairwise(self.scores)):
            raise FewmarkError(f"The table's scores should rise; got {self.scores}")

    @property
    def validated(self) -> bool:
        return self.level is not None

    def __call__(self, scores: Floats) -> Floats:
        """(samples, 3): the value, and the bounds of its interval or NaN."""
        blank = np.full(len(self.scores), np.nan)
        lines = (self.values, self.lows or blank, self.highs or blank)
        return np.column_stack([np.interp(scores, self.scores, line) for line in lines])

    def columns(self, scores: Floats) -> Columns:
        value, low, high = self(scores).T
        return {"score": scores, "value": value, "low": low, "high": high}

    def rows(self, shown: Floats) -> Rows:
        lines = {"Score": self.scores, "Value": self.values, "From": self.lows, "To": self.highs}
        return tuple((name, *map(in_decimals, line)) for name, line in lines.items() if line)

    def instruction(self) -> str:
        return "Read the value off the table, along a straight line between scores. Beyond it, take its end."

    def caveat(self) -> str:
        if self.level is None:
            return _UNVALIDATED
        return (
            f"The true value lies between From and To for {self.level:.0%} of samples like the training ones."
        )


@dataclass(frozen=True, kw_only=True)
class HazardLink:
    """Proportional hazards: each point multiplies the hazard by the same factor."""

    kind: Literal["survival"] = "survival"
    center: float
    slope: float  # the log hazard ratio of a point
    horizons: tuple[float, ...]
    hazards: tuple[float, ...]  # cumulative at each horizon, for a score of `center`
    cuts: tuple[int, ...]  # the lowest score of each risk group but the first
    validated: bool

    def __post_init__(self) -> None:
        if self.slope <= 0 or len(self.hazards) != len(self.horizons) or min(self.hazards, default=-1) < 0:
            raise FewmarkError("A risk needs a slope above 0, and a hazard of 0 or more at each horizon")
        if len(self.cuts) > 2 or any(low >= high for low, high in pairwise(self.cuts)):
            raise FewmarkError(f"Risk groups need at most two rising cuts; got {self.cuts}")

    def groups(self, scores: Floats) -> Positions:
        """Places in `RISK_GROUPS`."""
        places = [RISK_GROUPS.index(name) for name in self.group_names]
        return np.array(places)[np.searchsorted(self.cuts, scores, side="right")]

    @property
    def group_names(self) -> tuple[str, ...]:
        return (RISK_GROUPS[1:2], RISK_GROUPS[::2], RISK_GROUPS)[len(self.cuts)]

    def risks(self, scores: Floats) -> Floats:
        """(samples, horizons): the chance of the event by each."""
        return -np.expm1(-np.outer(np.exp(self.slope * (scores - self.center)), self.hazards))

    def __call__(self, scores: Floats) -> Floats:
        """The log hazard ratio, the group as 0 (low), 1 or 2 (high), and then the risks."""
        return np.column_stack([self.slope * (scores - self.center), self.groups(scores), self.risks(scores)])

    def columns(self, scores: Floats) -> Columns:
        groups = np.array(RISK_GROUPS, dtype=object)[self.groups(scores)]
        risks = zip(self.horizons, self.risks(scores).T, strict=True)
        return {"score": scores, "group": groups} | {f"risk_by_{in_decimals(by)}": one for by, one in risks}

    def rows(self, shown: Floats) -> Rows:
        risks = zip(self.horizons, self.risks(shown).T, strict=True)
        lines = [(f"Risk by {in_decimals(by)}", *map(percent, line)) for by, line in risks]
        return (("Score", *map(in_decimals, shown)), *lines)

    def instruction(self) -> str:
        steps = [f"{name} from {cut}" for name, cut in zip(self.group_names[1:], self.cuts, strict=True)]
        return f"The risk group is {', '.join(reversed(steps))}, and else low." if steps else ""

    def caveat(self) -> str:
        if not self.validated:
            return _UNVALIDATED
        doubling = in_decimals(float(f"{log(2) / self.slope:.2g}"))
        return (
            f"The hazard doubles with every {doubling} points. "
            "Times are in the unit of the training data, and risks hold for people like those."
        )


@dataclass(frozen=True, kw_only=True)
class ClassLink:
    """A softmax of the classes' scores, so the highest score is the likeliest class."""

    kind: Literal["classes"] = "classes"
    classes: tuple[str, ...]
    slope: float
    validated: bool

    def __post_init__(self) -> None:
        if self.slope <= 0 or len(set(self.classes)) < max(len(self.classes), 3):
            raise FewmarkError(
                "A card for classes needs a slope above 0, and three or more different classes"
            )

    def __call__(self, scores: Floats) -> Floats:
        """(samples, classes): the probabilities."""
        odds = np.exp(self.slope * (scores - scores.max(axis=1, keepdims=True, initial=-np.inf)))
        return odds / odds.sum(axis=1, keepdims=True)

    def columns(self, scores: Floats) -> Columns:
        columns = {"call": np.array(self.classes, dtype=object)[scores.argmax(axis=1)]}
        for kind, numbers in (("score", scores), ("probability", self(scores))):
            columns |= {f"{kind}_{name}": one for name, one in zip(self.classes, numbers.T, strict=True)}
        return columns

    def rows(self, shown: Floats) -> Rows:
        halvings = np.array([0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6])
        behind = np.unique(np.rint(halvings * log(2) / self.slope))
        weights = [f"{weight:.2f}" for weight in np.exp(-self.slope * behind)]
        return ("Points behind the highest", *map(in_decimals, behind)), ("Weight", *weights)

    def instruction(self) -> str:
        return (
            "Call the class with the highest score; of equals, the first. "
            "A class's probability is its weight over the sum of all the weights."
        )

    def caveat(self) -> str:
        if not self.validated:
            return _UNVALIDATED
        return "Probabilities hold where the classes are as common as in the training rows."


Link = ValueLink | HazardLink | ClassLink
