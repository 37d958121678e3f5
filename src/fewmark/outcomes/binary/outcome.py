"""`Binary`: who is a case, who a control, and which controls are healthy."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.splits import Strata
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.pairs import Pairs
from fewmark.metrics.roc import above_all_healthy
from fewmark.outcomes.binary.link import calibrate
from fewmark.outcomes.protocols import Objective, Rule
from fewmark.settings.signature import SignatureSettings
from fewmark.settings.targets import delivered_target, locked_targets
from fewmark.signature.calibration import Calibration, Unseen
from fewmark.signature.rule import UNDECIDED, Calls, TrainingFit

_ABOVE_HEALTHY = "sensitivity_at_100spec_healthy"


@dataclass(frozen=True)
class Binary:
    is_case: Flags
    healthy: Flags
    class_names: tuple[str, str] = ("0", "1")  # control, case

    @classmethod
    def of(cls, labels: NDArray[np.integer | np.bool_], class_names: tuple[str, str] = ("0", "1")) -> Self:
        return cls(labels == 1, np.zeros(len(labels), dtype=bool), class_names)

    @property
    def target(self) -> NDArray[np.int8]:
        return self.is_case.astype(np.int8)

    @property
    def strata(self) -> Strata:
        return Strata(self.target, ("control", "case"))

    @property
    def response(self) -> Floats:
        return self.is_case.astype(np.float64)

    @property
    def views(self) -> list[Self]:
        return [self]

    def take(self, rows: Positions | Flags) -> Self:
        return replace(self, is_case=self.is_case[rows], healthy=self.healthy[rows])

    def objective(self, subjects: Positions | None, settings: SignatureSettings) -> Objective:
        from fewmark.outcomes.binary.objective import AucObjective  # scoring new samples needs no Numba

        return AucObjective(self.strata, subjects, self.class_names, settings)

    def link(self, training_scores: Floats, unseen: Unseen | None, n_subjects: int) -> Calibration:
        return calibrate(training_scores, self.is_case, unseen, n_subjects)

    def locked(
        self,
        rule: Rule,
        subjects: Positions,
        training_scores: Floats,
        unseen: Unseen | None,
        settings: SignatureSettings,
    ) -> Rule:
        """Without unseen scores, only a rule that was asked for is locked."""
        from fewmark.outcomes.binary.locking import lock

        is_asked = delivered_target(settings) is not None
        if not (unseen or is_asked):
            return rule
        alpha = settings.threshold_ci_alpha if settings.threshold_ci_n_bootstrap else None
        fits = unseen.fits if unseen else ()
        locks = [
            lock(target, self.is_case, subjects, training_scores, fits, alpha)
            for target in locked_targets(settings)
        ]
        rule = replace(rule, locks=tuple(locks))
        return rule.locked_at(locks[0]) if is_asked else rule

    def training_fit(self, fit: TrainingFit, calls: Calls) -> TrainingFit:
        made = calls.three_way()
        is_decided = made != UNDECIDED

        def rate(rows: Flags) -> float:
            return float(np.sum(made[rows] == self.is_case[rows]) / max(np.sum(rows & is_decided), 1))

        return replace(
            fit,
            sensitivity=rate(self.is_case),
            specificity=rate(~self.is_case),
            rejection_rate=float(np.mean(~is_decided)),
        )

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        if name != _ABOVE_HEALTHY:
            return Pairs.of(self.is_case, scores, folds).auc
        if not (self.healthy.any() and self.is_case.any()):
            return None
        return above_all_healthy(self.is_case, self.healthy, scores).sensitivity

    @property
    def criterion(self) -> str:
        return _ABOVE_HEALTHY if self.healthy.any() else "auc"
