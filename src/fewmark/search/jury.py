"""A jury: diverse members of the family vote, and abstain where they disagree."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.metrics.estimate import Floats
from fewmark.outcomes.protocols import Outcome
from fewmark.search.family import Family
from fewmark.settings.signature import JurySettings
from fewmark.signature import UNDECIDED, Signature

_DEFAULT_THRESHOLDS = {"majority": 0.5, "consensus": 0.8}
_ROUNDING = 1e-12
# Up to so many samples, a threshold is sought in so many steps. The grids are those of gpredomics.
_GRIDS = {50: 10, 200: 20, np.inf: 100}


@dataclass(frozen=True)
class Jury:
    """Its score is the share of case votes among the experts that do not abstain."""

    experts: tuple[Signature, ...]
    method: str
    threshold: float
    window: float

    @classmethod
    def from_family(
        cls, family: Family, settings: JurySettings, table: ScaledTable, outcome: Outcome
    ) -> Self:
        """Going down the family, seat each able model that differs enough from those seated.

        `table` and `outcome` are of the training rows, on which a majority's threshold of 0 is learned.
        """
        experts: list[Signature] = []
        for member in family:
            fit = member.training
            is_able = fit and min(fit.sensitivity, fit.specificity) >= settings.jury_min_performance
            is_new = all(_distance(member, expert) >= settings.jury_min_diversity for expert in experts)
            if is_able and is_new:
                experts.append(member)
        threshold = settings.jury_threshold or _DEFAULT_THRESHOLDS[settings.jury_method]
        seated = tuple(experts[: settings.jury_max_experts] or family[:1])
        jury = cls(seated, settings.jury_method, threshold, settings.jury_window)
        if settings.jury_threshold == 0 and settings.jury_method == "majority":
            return jury._with_best_threshold(table, outcome.target)
        return jury

    def _with_best_threshold(self, table: ScaledTable, labels: NDArray[np.int8]) -> Self:
        """By Youden's index, an abstention being a miss. Of equals, the nearest to one half wins."""
        n_steps = next(steps for most, steps in _GRIDS.items() if len(table) <= most)
        steps = sorted(range(1, n_steps), key=lambda step: abs(2 * step - n_steps))
        shares = self._shares(table)

        def youden(jury: Jury) -> float:
            calls = jury._verdicts(shares)
            return round(sum(np.mean(calls[labels == label] == label) for label in (0, 1)) - 1, 12)

        return max((replace(self, threshold=step / n_steps) for step in steps), key=youden)

    def score(self, table: ScaledTable) -> Floats:
        """Where every expert abstains, each votes by its plain threshold."""
        scale = self._scale
        table = scale.without_codes(table.select(list(scale.profiles)))
        shares = self._shares(table)
        if (is_open := np.isnan(shares)).any():
            undecided = table.take_rows(np.flatnonzero(is_open))
            votes = [expert.calls_of(expert.score(undecided)).positive for expert in self.experts]
            shares[is_open] = np.mean(votes, axis=0)
        return shares

    @property
    def majority(self) -> float:
        """The share of votes from which a sample is positive, where the jury may not abstain."""
        return self.threshold if self.method == "majority" else 0.5

    def call(self, table: ScaledTable) -> NDArray[np.int8]:
        """As a signature does, it gives no call where any of its features is far out of range."""
        calls = self._verdicts(self._shares(table))
        scale = self._scale
        calls[scale.doubts(table.select(list(scale.profiles))) != ""] = UNDECIDED
        return calls

    @property
    def _scale(self) -> Scale:
        return Family(self.experts).scale()

    def _verdicts(self, shares: Floats) -> NDArray[np.int8]:
        margin = shares - self.threshold
        if self.method == "consensus":
            is_case = margin >= -_ROUNDING
            is_control = 1 - shares - self.threshold >= -_ROUNDING
        else:
            clear = max(self.window - _ROUNDING, _ROUNDING)
            is_case = margin >= clear
            is_control = margin <= -clear
        return np.where(is_case == is_control, UNDECIDED, is_case).astype(np.int8)

    def _shares(self, table: ScaledTable) -> Floats:
        votes = np.array([expert.call(table) for expert in self.experts])
        with np.errstate(invalid="ignore"):
            return (votes == 1).sum(axis=0) / (votes != UNDECIDED).sum(axis=0)


def _distance(first: Signature, second: Signature) -> float:
    """The Jaccard distance of their signed features."""
    a, b = ({(name, value > 0) for name, value in model.coefficients.items()} for model in (first, second))
    return len(a ^ b) / len(a | b)
