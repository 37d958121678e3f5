"""From one model's scores to its performance. No headline threshold is judged on the rows that chose it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewmark.evaluation.plan import Plan
from fewmark.evaluation.results.models import Decided, LockedPoint, ModelResult, Performance
from fewmark.metrics.bootstrap import Samples, auc_estimate, roc_curve
from fewmark.metrics.calibration import calibration, shift_prevalence
from fewmark.metrics.decision import decision_curve, sweep
from fewmark.metrics.estimate import ONE_CLASS, Flags, Floats, Positions, proportion
from fewmark.metrics.operating import choose_threshold, controls_to_confirm, controls_to_set, operating_point
from fewmark.metrics.roc import CURVE_SPECIFICITIES, Ranking, above_all_healthy, auc
from fewmark.settings.evaluation import EvaluationSettings
from fewmark.signature.model import UNDECIDED

_CURVES = (
    "youden",
    "on_curve",
    "healthy",
    "roc",
    "precision_recall",
    "sweep",
    "calibration",
    "decision_curve",
)


@dataclass(frozen=True)
class Calls:
    """Over all rows. `threshold` is the one for rows outside the development set."""

    positive: Flags
    threshold: float | None
    undecided: Flags | None = None


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Over all rows, NaN where there is none: out-of-fold, or from the final model."""

    scores: Floats
    own_calls: Calls | None = None  # of a model that has its own rule
    are_probabilities: bool = True
    trained_prevalence: float | None = None


@dataclass(frozen=True)
class Judge:
    predictions: Predictions
    plan: Plan
    settings: EvaluationSettings

    def result(self, name: str) -> ModelResult:
        plan, scores, calls = self.plan, self.predictions.scores, self.headline_calls()
        locked = {target: self._calls_at(target) for target in self.settings.specificity}
        cv = self._performance(plan.development, plan.development_samples, calls, locked)
        holdout = (
            self._performance(plan.holdout, plan.holdout_samples, calls, locked)
            if len(plan.holdout)
            else None
        )
        fold_aucs = [auc(plan.design.labels[rows], scores[rows]) for rows in self._fold_rows()]
        defined = [value for value in fold_aucs if value is not None]
        aucs = [part.auc.value for part in (cv, holdout) if part and part.auc.value is not None]
        return ModelResult(
            name=name,
            cv=cv,
            holdout=holdout,
            auc_drop=aucs[0] - aucs[1] if len(aucs) == 2 else None,
            fold_aucs=fold_aucs,
            auc_std=float(np.std(defined)) if len(defined) > 1 else None,
            scores=self._listed(scores),
            are_probabilities=self.predictions.are_probabilities,
            calls=self._listed(_three_way(calls)) if calls else [None] * len(scores),
            threshold=calls.threshold if calls else None,
            threshold_unit="probability"
            if self.predictions.are_probabilities and not self.predictions.own_calls
            else "score",
        )

    def headline_calls(self) -> Calls | None:
        return self.predictions.own_calls or self._calls_at(None)

    def _calls_at(self, specificity: float | None) -> Calls | None:
        """Each fold by a threshold from the other folds; all other rows by the development set's."""
        scores, labels = self.predictions.scores, self.plan.design.labels
        setting = [
            self._scored(rows)
            for rows in (self.plan.development, *(split.train for split in self.plan.splits))
        ]
        if any(len(np.unique(labels[rows])) < 2 for rows in setting):
            return None
        locked, *by_fold = (
            choose_threshold(labels[rows] == 1, scores[rows], specificity) for rows in setting
        )
        thresholds = np.full(len(scores), locked)
        thresholds[self.plan.development] = np.array(by_fold)[self.plan.folds]
        return Calls(scores >= thresholds, locked)

    def _performance(
        self, rows: Positions, samples: Samples, calls: Calls | None, locked: dict[float, Calls | None]
    ) -> Performance:
        is_holdout = rows is self.plan.holdout
        samples, rows = samples.take(~np.isnan(self.predictions.scores[rows])), self._scored(rows)
        found = curves(samples, self.predictions.scores[rows], self.predictions, self.settings.prevalence)
        if calls is None:
            reason = "there are too few cases or controls to set a threshold on other samples"
            return replace(found, undefined=found.undefined | dict.fromkeys(("headline", "locked"), reason))

        def point(made: Calls, among: Flags) -> Any:
            threshold = made.threshold if is_holdout else None
            return operating_point(
                samples.take(among), made.positive[rows][among], threshold, self.settings.prevalence
            )

        everyone, decided = np.ones(len(rows), dtype=bool), None
        if calls.undecided is not None:
            undecided = calls.undecided[rows]
            rate = proportion(undecided, samples.subjects, if_empty="there are no samples")
            decided = Decided(
                n_undecided=int(undecided.sum()), rejection_rate=rate, point=point(calls, ~undecided)
            )
        n_setting = self._n_setting_controls(is_holdout)
        points = [
            LockedPoint(
                target=target,
                point=point(made, everyone),
                n_setting_controls=n_setting,
                warning=_too_few_controls(target, n_setting, samples.n_subjects[0]),
            )
            for target, made in locked.items()
            if made
        ]
        return replace(found, headline=point(calls, everyone), decided=decided, locked=points)

    def _n_setting_controls(self, is_holdout: bool) -> int:
        parts = [self.plan.development] if is_holdout else [split.train for split in self.plan.splits]
        return min(self.plan.design.samples(self._scored(rows), 0).n_subjects[0] for rows in parts)

    def _fold_rows(self) -> list[Positions]:
        return [self._scored(split.test) for split in self.plan.splits]

    def _scored(self, rows: Positions) -> Positions:
        return rows[~np.isnan(self.predictions.scores[rows])]

    def _listed(self, values: Any) -> list[Any]:
        listed = values.astype(object)
        listed[np.isnan(self.predictions.scores)] = None
        return self.plan.as_in_cohort(listed).tolist()


def curves(
    samples: Samples, scores: Floats, predictions: Predictions, prevalence: float | None
) -> Performance:
    """All that needs no threshold from elsewhere."""
    is_case, (area, method) = samples.is_case, auc_estimate(samples, scores)
    found = Performance(
        n_cases=int(is_case.sum()), n_controls=int((~is_case).sum()), auc=area, auc_method=method
    )
    if not samples.has_both_classes:
        return replace(found, undefined=dict.fromkeys(_CURVES, ONE_CLASS))
    ranking, has_healthy = Ranking.of(is_case, scores), samples.healthy.any()
    found = replace(
        found,
        youden=operating_point(samples, scores >= ranking.youden(), ranking.youden(), prevalence),
        on_curve=[ranking.at_specificity(level) for level in CURVE_SPECIFICITIES],
        healthy=above_all_healthy(is_case, samples.healthy, scores) if has_healthy else None,
        roc=roc_curve(samples, scores),
        precision_recall=ranking.precision_recall(),
        sweep=sweep(is_case, scores, are_probabilities=predictions.are_probabilities),
        undefined={} if has_healthy else {"healthy": "no control is marked as healthy"},
    )
    if not predictions.are_probabilities:
        reasons = dict.fromkeys(("calibration", "decision_curve"), "the scores are not probabilities")
        return replace(found, undefined=found.undefined | reasons)
    return replace(
        found,
        calibration=calibration(is_case, scores, samples.subjects),
        decision_curve=decision_curve(is_case, scores),
        decision_curve_at_prevalence=_in_population(
            is_case, scores, predictions.trained_prevalence, prevalence
        ),
    )


def _in_population(is_case: Flags, probabilities: Floats, trained: float | None, target: float | None) -> Any:
    """Probabilities made elsewhere are taken as they are, since the prevalence behind them is not known."""
    if target is None:
        return None
    risks = probabilities if trained is None else shift_prevalence(probabilities, trained, target)
    return decision_curve(is_case, risks, target)


def _three_way(calls: Calls) -> Positions:
    two_way = calls.positive.astype(np.intp)
    return two_way if calls.undecided is None else np.where(calls.undecided, UNDECIDED, two_way)


def _too_few_controls(target: float, n_setting: int, n_judging: int) -> str | None:
    aim = f"{100 * target:.10g}% specificity"
    if target == 1:
        return f"No number of controls can confirm {aim}; the threshold is above the highest of {n_setting}."
    if n_setting < (needed := controls_to_set(target)):
        return f"Too few controls to set a threshold for {aim}: there are {n_setting}, and it takes {needed}."
    if n_judging < (needed := controls_to_confirm(target)):
        return f"Too few controls to confirm {aim}: it was judged on {n_judging}, and it takes {needed}."
    return None
