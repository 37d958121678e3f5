"""A jury: diverse members of the family vote, and abstain where they disagree."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.table import as_table
from fewmark.search.classifier import Scorer, SignatureClassifier
from fewmark.search.family import Family
from fewmark.search.job import Found
from fewmark.search.validation import STRATEGIES
from fewmark.settings import Settings
from fewmark.settings.declare import validated, values_of
from fewmark.settings.signature import JurySettings, SignatureSettings
from fewmark.signature.calibration import Calibration
from fewmark.signature.model import UNDECIDED, Signature

Values = NDArray[np.float64]

_DEFAULT_THRESHOLDS = {"majority": 0.5, "consensus": 0.8}
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Jury:
    """Its score is the share of case votes among the experts that do not abstain."""

    experts: tuple[Signature, ...]
    method: str
    threshold: float
    window: float

    @classmethod
    def from_family(cls, family: Family, settings: JurySettings) -> Self:
        """Going down the family, seat each able model that differs enough from those seated."""
        experts: list[Signature] = []
        for member in family:
            is_able = member.training and (
                min(member.training.sensitivity, member.training.specificity) >= settings.jury_min_performance
            )
            if is_able and all(
                _distance(member, expert) >= settings.jury_min_diversity for expert in experts
            ):
                experts.append(member)
        threshold = settings.jury_threshold or _DEFAULT_THRESHOLDS[settings.jury_method]
        seated = tuple(experts[: settings.jury_max_experts] or family[:1])
        return cls(seated, settings.jury_method, threshold, settings.jury_window)

    def score(self, X: Any) -> Values:
        """An even 0.5 where every expert abstains."""
        return np.nan_to_num(self._shares(X), nan=0.5)

    def call(self, X: Any) -> NDArray[np.int8]:
        shares = self._shares(X)
        margin = shares - self.threshold
        if self.method == "consensus":
            is_case, is_control = margin >= -_ROUNDING, 1 - shares - self.threshold >= -_ROUNDING
        else:
            clear = max(self.window - _ROUNDING, _ROUNDING)
            is_case, is_control = margin >= clear, margin <= -clear
        return np.where(is_case == is_control, UNDECIDED, is_case).astype(np.int8)

    def _shares(self, X: Any) -> Values:
        table = as_table(X)
        votes = np.array([expert.call(table) for expert in self.experts])
        with np.errstate(invalid="ignore"):
            return (votes == 1).sum(axis=0) / (votes != UNDECIDED).sum(axis=0)


@dataclass(kw_only=True, eq=False, repr=False)
class JuryClassifier(JurySettings, SignatureClassifier):
    """A `SignatureClassifier` whose predictions are those of a jury of its family, `jury_`."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._jury_settings = validated(JurySettings, **values_of(JurySettings, self))
        return super().fit(X, y, groups)

    def decision_function(self, X: Any) -> Values:
        """The share of case votes, less the share that makes a majority. `predict` never abstains."""
        table = self._table(X)
        return self.jury_.score(table) - (self.jury_.threshold if self.jury_.method == "majority" else 0.5)

    def call(self, X: Any) -> NDArray[np.int8]:
        table = self._table(X)
        return self.jury_.call(table)

    def _adopt(self, found: Found, calibration: Calibration) -> None:
        super()._adopt(found, calibration)
        self.jury_ = Jury.from_family(self.family_, self._jury_settings)

    def _scorer(self, found: Found) -> Scorer:
        return Jury.from_family(found.family, self._jury_settings)

    def _fitted_scorer(self) -> Scorer:
        return self.jury_

    def _signature_calibration(self) -> None:
        return None


def classifier_from(
    settings: Settings, *, jury: bool = False, abundances: bool | None = None, **overrides: Any
) -> SignatureClassifier:
    """The unfitted estimator of a run. `abundances` is what the run recognised; the user's setting wins."""
    arguments = values_of(SignatureSettings, settings.signature)
    if arguments["abundances"] is None:
        arguments["abundances"] = abundances
    if isinstance(name := arguments["search"], str):
        arguments["search"] = STRATEGIES[name](**vars(getattr(settings, name)))
    arguments |= {"random_state": settings.execution.seed, "n_jobs": settings.execution.jobs, **overrides}
    return JuryClassifier(**vars(settings.jury), **arguments) if jury else SignatureClassifier(**arguments)


def _distance(first: Signature, second: Signature) -> float:
    """The Jaccard distance of their signed features."""
    a, b = ({(name, value > 0) for name, value in model.coefficients.items()} for model in (first, second))
    return len(a ^ b) / len(a | b)
