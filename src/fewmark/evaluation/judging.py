"""From one model's scores to its performance. No headline threshold is judged on the rows that chose it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewmark.evaluation.plan import Plan
from fewmark.evaluation.results.models import Decided, LockedPoint, ModelResult, Performance, Stage
from fewmark.metrics.bootstrap import Samples, auc_estimate, roc_curve
from fewmark.metrics.calibration import calibration, shift_prevalence
from fewmark.metrics.decision import DecisionCurve, decision_curve, sweep
from fewmark.metrics.estimate import ONE_CLASS, Flags, Floats, Positions, proportion
from fewmark.metrics.operating import (
    OperatingPoint,
    choose_threshold,
    controls_to_confirm,
    controls_to_set,
    operating_point,
)
from fewmark.metrics.roc import CURVE_SPECIFICITIES, Ranking, above_all_healthy, auc
from fewmark.settings.evaluation import EvaluationSettings
from fewmark.signature.model import UNDECIDED

_NEED_PROBABILITIES = ("calibration", "decision_curve")
_CURVES = ("youden", "on_curve", "healthy", "roc", "precision_recall", "sweep", *_NEED_PROBABILITIES)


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
        plan, predictions, calls = self.plan, self.predictions, self.headline_calls()
        locked = {target: made for target in self.settings.specificity if (made := self._calls_at(target))}
        cv = self._performance("cv", calls, locked)
        holdout = self._performance("holdout", calls, locked) if len(plan.holdout) else None
        folds = (self._scored(split.test) for split in plan.splits)
        fold_aucs = [auc(plan.design.labels[rows], predictions.scores[rows]) for rows in folds]
        defined = [value for value in fold_aucs if value is not None]
        aucs = [part.auc.value for part in (cv, holdout) if part and part.auc.value is not None]
        return ModelResult(
            name=name,
            cv=cv,
            holdout=holdout,
            auc_drop=aucs[0] - aucs[1] if len(aucs) == 2 else None,
            fold_aucs=fold_aucs,
            auc_std=float(np.std(defined)) if len(defined) > 1 else None,
            scores=self._listed(predictions.scores),
            are_probabilities=predictions.are_probabilities,
            calls=self._listed(_three_way(calls)) if calls else [None] * len(predictions.scores),
            threshold=calls.threshold if calls else None,
            threshold_unit="score"
            if predictions.own_calls or not predictions.are_probabilities
            else "probability",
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

    def _performance(self, stage: Stage, calls: Calls | None, locked: dict[float, Calls]) -> Performance:
        rows, samples = self.plan.judged(stage)
        samples, rows = samples.take(~np.isnan(self.predictions.scores[rows])), self._scored(rows)
        found = curves(samples, self.predictions.scores[rows], self.predictions, self.settings.prevalence)
        if calls is None:
            reason = "there are too few cases or controls to set a threshold on other samples"
            return replace(found, undefined=found.undefined | dict.fromkeys(("headline", "locked"), reason))
        bench = _Bench(stage, rows, samples, self.settings.prevalence)
        setting = (
            [self.plan.development] if stage == "holdout" else [split.train for split in self.plan.splits]
        )
        n_setting = min(self.plan.design.samples(self._scored(part), 0).n_subjects[0] for part in setting)
        points = [bench.locked(target, made, n_setting) for target, made in locked.items()]
        return replace(found, headline=bench.point(calls), decided=bench.decided(calls), locked=points)

    def _scored(self, rows: Positions) -> Positions:
        return rows[~np.isnan(self.predictions.scores[rows])]

    def _listed(self, values: Any) -> list[Any]:
        listed = values.astype(object)
        listed[np.isnan(self.predictions.scores)] = None
        return self.plan.as_in_cohort(listed).tolist()


@dataclass(frozen=True)
class _Bench:
    """The rows that calls are judged on."""

    stage: Stage
    rows: Positions
    samples: Samples
    prevalence: float | None

    def point(self, calls: Calls) -> OperatingPoint:
        threshold = calls.threshold if self.stage == "holdout" else None
        return operating_point(self.samples, calls.positive[self.rows], threshold, self.prevalence)

    def decided(self, calls: Calls) -> Decided | None:
        if calls.undecided is None:
            return None
        undecided = calls.undecided[self.rows]
        rest = replace(self, rows=self.rows[~undecided], samples=self.samples.take(~undecided))
        rate = proportion(undecided, self.samples.subjects, if_empty="there are no samples")
        return Decided(n_undecided=int(undecided.sum()), rejection_rate=rate, point=rest.point(calls))

    def locked(self, target: float, calls: Calls, n_setting: int) -> LockedPoint:
        warning = _too_few_controls(target, n_setting, self.samples.n_subjects[0])
        return LockedPoint(
            target=target, point=self.point(calls), n_setting_controls=n_setting, warning=warning
        )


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
        reasons = dict.fromkeys(_NEED_PROBABILITIES, "the scores are not probabilities")
        return replace(found, undefined=found.undefined | reasons)
    return replace(
        found,
        calibration=calibration(is_case, scores, samples.subjects),
        decision_curve=decision_curve(is_case, scores),
        decision_curve_at_prevalence=_in_population(
            is_case, scores, predictions.trained_prevalence, prevalence
        ),
    )


def _in_population(
    is_case: Flags, probabilities: Floats, trained: float | None, target: float | None
) -> DecisionCurve | None:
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
