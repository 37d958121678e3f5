"""What a search for a two-class signature aims at. The controls are the first rows."""

from dataclasses import dataclass
from math import log, sqrt
from statistics import NormalDist

import numpy as np

from fewmark.cohort.splits import Strata
from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.binary._auc_kernels import aucs_of
from fewmark.outcomes.binary._workspace import workspace
from fewmark.outcomes.binary.aim import WeightedLogLoss
from fewmark.outcomes.binary.fitness import ThresholdFitness
from fewmark.outcomes.binary.loss import LogisticLoss
from fewmark.outcomes.binary.screening import TESTS
from fewmark.settings.signature import SignatureSettings
from fewmark.settings.targets import delivered_target


@dataclass(frozen=True)
class AucObjective:
    classes: Strata
    subjects: Positions | None
    class_names: tuple[str, str]
    settings: SignatureSettings

    def screen(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        return TESTS[self.settings.preselection](values, self.classes.codes == 1)

    def contrast(self) -> Floats:
        """Whole numbers, so that equally good cuts tie exactly."""
        n_controls, n_cases = np.bincount(self.classes.codes)
        return np.where(self.classes.codes == 1, float(n_controls), -float(n_cases))

    def loss(self, weights: Floats) -> LogisticLoss:
        """Each class weighs one half."""
        labels = self.classes.codes
        balanced = weights / (2 * np.bincount(labels, weights)[labels])
        return LogisticLoss(labels.astype(np.float32), balanced.astype(np.float32))

    def aim(self, weights: Floats) -> WeightedLogLoss | None:
        target = delivered_target(self.settings)
        return WeightedLogLoss.of(self.classes.codes == 1, weights, target) if target else None

    def fitness(self, seed: int) -> ThresholdFitness:
        return ThresholdFitness(self.classes, self.subjects, self.class_names, self.settings, seed)

    def metrics(self, scores: Floats) -> Floats:
        aucs = np.empty(len(scores))
        n_controls = int(np.sum(self.classes.codes == 0))
        aucs_of(np.ascontiguousarray(scores), n_controls, workspace(scores.shape[1]), aucs)
        return aucs

    def implied_metrics(self, best: float, fidelity: Floats) -> Floats:
        """For normal scores, the classes' separation is in proportion to the correlation."""
        normal = NormalDist()
        separation = normal.inv_cdf(float(np.clip(best, 0.6, 0.97))) / max(fidelity.max(), 1e-9)
        return np.array([normal.cdf(separation * share) for share in fidelity])

    def standard_error(self, metric: float) -> float:
        return sqrt(metric * (1 - metric) / self._n_subjects)

    def nats(self, fits: Floats) -> Floats:
        """Close to the labels' conditional entropy for normal scores of each AUC."""
        share = self.classes.codes.mean()
        entropy = -share * log(share) - (1 - share) * log(1 - share)
        error = np.clip(1 - fits, 0, 0.5)
        return self._n_subjects * entropy * (4 * error * (1 - error)) ** 0.55

    @property
    def _n_subjects(self) -> int:
        return len(self.classes.codes if self.subjects is None else np.unique(self.subjects))
