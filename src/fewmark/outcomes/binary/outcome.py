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
from fewmark.outcomes.protocols import Objective
from fewmark.settings.signature import SignatureSettings
from fewmark.signature.calibration import Calibration, Unseen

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

    def take(self, rows: Positions | Flags) -> Self:
        return replace(self, is_case=self.is_case[rows], healthy=self.healthy[rows])

    def objective(self, subjects: Positions | None, settings: SignatureSettings) -> Objective:
        from fewmark.outcomes.binary.objective import AucObjective  # scoring new samples needs no Numba

        return AucObjective(self.strata, subjects, self.class_names, settings)

    def link(self, training_scores: Floats, unseen: Unseen | None, n_subjects: int) -> Calibration:
        return calibrate(training_scores, self.is_case, unseen, n_subjects)

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        if name != _ABOVE_HEALTHY:
            return Pairs.of(self.is_case, scores, folds).auc
        if not (self.healthy.any() and self.is_case.any()):
            return None
        return above_all_healthy(self.is_case, self.healthy, scores).sensitivity

    @property
    def criterion(self) -> str:
        return _ABOVE_HEALTHY if self.healthy.any() else "auc"
