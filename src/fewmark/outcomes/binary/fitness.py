"""The fitness of a two-class signature: a metric, less penalties. The controls are the first rows."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, sqrt
from threading import get_ident

import numpy as np

from fewmark._compile import aligned
from fewmark.cohort.splits import Strata, assign_folds, draw_replicates
from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.binary import _fitness_kernels as kernels
from fewmark.outcomes.binary._threshold_kernels import F1, G_MEAN, LINEAR, MCC, ThresholdGoal
from fewmark.outcomes.binary._workspace import Workspace, workspace
from fewmark.settings.signature import SignatureSettings
from fewmark.signature._score_kernels import NicheTables
from fewmark.signature.population import Population
from fewmark.signature.rule import DecisionRule, TrainingFit

_VECTOR_LANES = 64


class ThresholdFitness:
    def __init__(
        self,
        classes: Strata,
        subjects: Positions | None,
        class_names: tuple[str, str],
        settings: SignatureSettings,
        seed: int,
    ) -> None:
        self.rules = _rules(classes, subjects, settings, seed)
        self.class_names = class_names
        self.fit_metric = settings.fit_metric
        n_rows, n_lanes = self.rules.weights.shape
        self.effort = n_rows * (1 + n_lanes // 50)
        self.n_outputs = kernels.N_OUTPUTS
        self._workspaces: dict[int, Workspace] = {}  # by thread

    def assess(
        self, tables: NicheTables, population: Population, rows: Positions, in_full: bool, out: Floats
    ) -> None:
        width = population.genes.shape[1]
        work = self._workspaces.get(get_ident())
        if work is None or len(work.terms) <= width:
            n_rows, n_lanes = self.rules.weights.shape
            work = workspace(n_rows, n_lanes, width, self.rules.totals.max())
            self._workspaces[get_ident()] = work
        kernels.assess(tables, self.rules, *population.arrays[:3], rows, in_full, work, out)

    def describe(self, outputs: Sequence[float]) -> tuple[DecisionRule, TrainingFit]:
        interval = (outputs[kernels.LOW], outputs[kernels.HIGH]) if self.rules.n_replicates else None
        rule = DecisionRule(
            threshold=outputs[kernels.THRESHOLD], interval=interval, class_names=self.class_names
        )
        return rule, TrainingFit(
            fit_metric=self.fit_metric,
            fit=outputs[kernels.FIT],
            auc=outputs[kernels.AUC],
            sensitivity=outputs[kernels.SENSITIVITY],
            specificity=outputs[kernels.SPECIFICITY],
            rejection_rate=outputs[kernels.REJECTED],
            n_samples=len(self.rules.weights),
        )


def _rules(
    classes: Strata, subjects: Positions | None, settings: SignatureSettings, seed: int
) -> kernels.Rules:
    labels = classes.codes
    inner = []
    if settings.overfit_penalty:
        folds = assign_folds(classes, subjects, settings.overfit_folds, seed)
        inner = [part for fold in range(folds.max() + 1) for part in (folds != fold, folds == fold)]
    replicates, share = draw_replicates(
        classes, subjects, settings.threshold_ci_n_bootstrap, settings.threshold_ci_frac_bootstrap, seed
    )
    lanes = np.column_stack([np.ones(len(labels), dtype=np.int16), *inner, replicates])
    # Whole vectors of lanes leave no remainder to be done one by one.
    padding = -lanes.shape[1] % _VECTOR_LANES if replicates.size else 0
    weights = aligned(len(lanes) * (lanes.shape[1] + padding), np.int16).reshape(len(lanes), -1)
    weights[:] = np.pad(lanes, ((0, 0), (0, padding)), constant_values=1)
    return kernels.Rules(
        n_controls=int(np.sum(labels == 0)),
        fits_auc=settings.fit_metric == "auc",
        goal=_goal(settings),
        bias_penalty=float(settings.bias_penalty),
        overfit_penalty=float(settings.overfit_penalty),
        rejection_penalty=float(settings.threshold_ci_penalty),
        weights=weights,
        totals=np.array([weights[labels == label].sum(axis=0) for label in (0, 1)], dtype=np.float64),
        n_inner_folds=len(inner) // 2,
        n_replicates=replicates.shape[1],
        tail_place=ceil(settings.threshold_ci_alpha / 2 * (settings.threshold_ci_n_bootstrap - 1) - 1e-9),
        # Geyer's √(m/n), with the finite-population factor.
        subsampling_factor=sqrt(share / (1 - share)) if share < 1 else 0.0,
    )


def _goal(settings: SignatureSettings) -> ThresholdGoal:
    # As a ratio of whole numbers, so that equally good thresholds tie exactly.
    opposite, target = map(float, Fraction(settings.fr_penalty).limit_denominator(10**6).as_integer_ratio())
    return {
        "auc": ThresholdGoal(LINEAR, 1.0, 1.0),
        "sensitivity": ThresholdGoal(LINEAR, target, opposite),
        "specificity": ThresholdGoal(LINEAR, opposite, target),
        "g_mean": ThresholdGoal(G_MEAN, 0.0, 0.0),
        "mcc": ThresholdGoal(MCC, 0.0, 0.0),
        "f1_score": ThresholdGoal(F1, 0.0, 0.0),
    }[settings.fit_metric]
