"""Judging models' predictions under a plan. No headline threshold is judged on the rows that chose it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewmark.cohort.plan import Plan, Split, Stage, folds_by_row
from fewmark.metrics.adjusted import adjusted_auc, share_compared
from fewmark.metrics.area import auc_estimate
from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.calibration import log_odds
from fewmark.metrics.difference import Difference, auc_difference
from fewmark.metrics.estimate import ONE_CLASS, Estimate, Floats, Positions
from fewmark.metrics.operating import (
    choose_threshold,
    controls_to_confirm,
    operating_point,
    too_few_to_set,
)
from fewmark.outcomes.binary.outcome import Binary
from fewmark.outcomes.binary.performance import Predictions, curves, with_calls
from fewmark.outcomes.binary.results import (
    Headcount,
    Judgement,
    LockedPoint,
    Performance,
    PerSample,
)
from fewmark.outcomes.protocols import Outcome
from fewmark.settings import Settings
from fewmark.settings.targets import Target, delivered_target, locked_targets
from fewmark.signature.rule import UNDECIDED, Calls

_MOST_CASES = 0.5


class Judge:
    """`is_trained` says that each fold was scored by a model of its own."""

    def __init__(
        self,
        plan: Plan[Binary],
        settings: Settings | None = None,
        is_trained: bool = True,
    ) -> None:
        self.plan = plan
        self.is_case = plan.design.outcome.is_case
        self.targets = locked_targets(settings.signature) if settings else ()
        self.delivered = delivered_target(settings.signature) if settings else None
        self.prevalence = settings.evaluation.prevalence if settings else None
        # Kept, so that all the models share one set of bootstrap draws.
        self.judged = {
            "cv": self.samples(plan.development, plan.splits if is_trained else ()),
            "holdout": self.samples(plan.holdout),
        }

    def samples(self, rows: Positions, splits: Sequence[Split[Outcome]] = ()) -> JudgedRows:
        design = self.plan.design.take(rows)
        folds = folds_by_row(splits)[rows] if splits else None
        return JudgedRows(
            design.outcome.is_case,
            design.subjects,
            design.outcome.healthy,
            self.plan.seed,
            folds,
            design.sets,
        )

    def headcount(self, rows: Positions) -> Headcount:
        design = self.plan.design.take(rows)
        cases = int(design.outcome.is_case.sum())
        healthy = int(design.outcome.healthy.sum())
        return Headcount(
            samples=len(rows),
            cases=cases,
            controls=len(rows) - cases,
            healthy=healthy,
            subjects=design.n_subjects,
        )

    def judgement(self, name: str, predictions: Predictions) -> Judgement:
        scores = predictions.scores
        calls = self.headline_calls(predictions)
        cv = self.performance("cv", predictions)
        holdout = self.performance("holdout", predictions) if len(self.plan.holdout) else None
        folds = [_scored(split.test, scores) for split in self.plan.splits]
        fold_aucs = [self.samples(rows).pairs(scores[rows]).auc for rows in folds]
        defined = [value for value in fold_aucs if value is not None]
        drop = None
        if holdout and holdout.auc.value is not None and cv.auc.value is not None:
            drop = cv.auc.value - holdout.auc.value
        is_on_score = predictions.own_calls or not predictions.are_probabilities
        return Judgement(
            name=name,
            cv=cv,
            holdout=holdout,
            auc_drop=drop,
            fold_aucs=fold_aucs,
            auc_std=float(np.std(defined)) if len(defined) > 1 else None,
            threshold=calls.threshold if calls else None,
            threshold_unit="score" if is_on_score else "probability",
            target=self.delivered if self.delivered in self.locked_calls(predictions) else None,
            **vars(self.per_sample(predictions)),
        )

    def performance(self, stage: Stage, predictions: Predictions) -> Performance:
        scores = predictions.comparable
        samples = self.judged[stage].take(~np.isnan(scores[self.plan.rows(stage)]))
        rows = _scored(self.plan.rows(stage), scores)
        found = curves(samples, rows, predictions, self.prevalence)
        if self.plan.design.is_adjusted:
            found = replace(found, adjusted_auc=self._adjusted_auc(samples, rows, predictions))
        headline = self.headline_calls(predictions)
        if headline is None:
            reason = "there are too few cases or controls to set a threshold on other samples"
            if not len(self.plan.development):
                reason = "it came with no threshold"
            return replace(found, undefined=found.undefined | dict.fromkeys(("headline", "locked"), reason))

        locked = [
            self._locked_point(stage, samples, predictions, target, calls)
            for target, calls in self.locked_calls(predictions).items()
        ]
        headline = _on_rows(headline, rows, stage)
        may_abstain = predictions.own_calls and predictions.own_calls.undecided is not None
        if not may_abstain and not (headline.three_way() == UNDECIDED).any():
            headline = replace(headline, undecided=None)  # only other rows had calls withheld
        return replace(with_calls(found, samples, headline, self.prevalence), locked=locked)

    def _adjusted_auc(self, samples: JudgedRows, rows: Positions, predictions: Predictions) -> Estimate:
        if not samples.has_both_classes:
            return Estimate.undefined(ONE_CLASS)
        scores = predictions.comparable[rows]
        if predictions.are_probabilities:
            scores = log_odds(scores)
        adjustment = self.plan.design.take(rows).adjustment
        everyone = np.zeros(len(rows), dtype=np.intp)
        if adjustment is None:
            return adjusted_auc(samples, scores, everyone, np.empty((len(rows), 0)))
        # Where the categories leave most cases without a like control, their effects are taken as additive.
        if share_compared(samples, adjustment.cells) < _MOST_CASES:
            return adjusted_auc(
                samples, scores, everyone, np.hstack([adjustment.slopes(), adjustment.indicators()])
            )
        return adjusted_auc(samples, scores, adjustment.cells, adjustment.slopes())

    def headline_calls(self, predictions: Predictions) -> Calls | None:
        calls = predictions.own_calls or self._calls_at(predictions.comparable, self.delivered)
        is_withheld = predictions.withheld
        if calls is None or is_withheld is None or not is_withheld[: len(self.is_case)].any():
            return calls
        return replace(calls, undecided=is_withheld | (calls.three_way() == UNDECIDED))

    def locked_calls(self, predictions: Predictions) -> dict[Target, Calls]:
        """A formula is judged by the thresholds that it is delivered with."""
        if predictions.own_calls and not predictions.are_probabilities and not predictions.own_locked:
            return {}  # a yes or no has no other threshold
        found = {
            target: predictions.own_locked.get(target) or self._calls_at(predictions.comparable, target)
            for target in self.targets
        }
        return {target: calls for target, calls in found.items() if calls}

    def _locked_point(
        self, stage: Stage, samples: JudgedRows, predictions: Predictions, target: Target, calls: Calls
    ) -> LockedPoint:
        scores = predictions.scores
        calls = _on_rows(calls, _scored(self.plan.rows(stage), scores), stage)
        point = operating_point(samples, calls.positive, calls.threshold, self.prevalence)
        guarded = int(target.rate == "sensitivity")
        setting = [self.plan.development]
        if stage == "cv" and self.plan.splits:
            setting = [split.train for split in self.plan.splits]
        n_setting = min(self.samples(_scored(part, scores)).n_subjects[guarded] for part in setting)
        n_setting = predictions.n_behind_locks.get(target, n_setting)
        achieved = getattr(point, target.rate)
        return LockedPoint(
            target=target.level,
            rate=target.rate,
            point=point,
            is_on_score=target in predictions.own_locked,
            n_setting_controls=n_setting,
            warning=too_few_to_set(target, n_setting)
            or _doubt(target, samples.n_subjects[guarded], achieved),
        )

    def difference(self, stage: Stage, first: Predictions, second: Predictions) -> Difference:
        """On the samples that have both scores."""
        one = first.scores[self.plan.rows(stage)]
        other = second.scores[self.plan.rows(stage)]
        has_both = ~np.isnan(one + other)
        return auc_difference(self.judged[stage].take(has_both), one[has_both], other[has_both])

    def estimate(self, rows: Positions, scores: Floats, splits: Sequence[Split[Outcome]] = ()) -> Estimate:
        """The AUC of these rows, which `scores` follows; of one model, or of one for each of `splits`."""
        return auc_of_scored(self.samples(rows, splits), scores)

    def per_sample(self, predictions: Predictions) -> PerSample:
        is_scored = ~np.isnan(predictions.scores)
        scores, aligned, three_way = np.full((3, len(is_scored)), None)
        scores[is_scored] = predictions.scores[is_scored]
        aligned[is_scored] = predictions.comparable[is_scored]
        if calls := self.headline_calls(predictions):
            three_way[is_scored] = calls.three_way()[is_scored]
            if predictions.withheld is not None:  # the unlabelled too
                three_way[is_scored & predictions.withheld] = UNDECIDED
        return PerSample(
            scores=self.plan.listed(scores),
            are_probabilities=predictions.are_probabilities,
            calls=self.plan.listed(three_way),
            aligned=None if predictions.aligned is None else self.plan.listed(aligned),
        )

    def _calls_at(self, scores: Floats, target: Target | None) -> Calls | None:
        """Each fold by a threshold from the other folds; all other rows by the development set's."""
        if not self.plan.splits:
            return None
        thresholds = np.empty(len(scores))
        for split in (*self.plan.splits, self.plan.final_split):
            rows = _scored(split.train, scores)
            if len(np.unique(self.is_case[rows])) < 2:
                return None
            thresholds[split.test] = threshold = choose_threshold(self.is_case[rows], scores[rows], target)
        return Calls(scores >= thresholds, threshold)


def _scored(rows: Positions, scores: Floats) -> Positions:
    return rows[~np.isnan(scores[rows])]


def auc_of_scored(samples: JudgedRows, scores: Floats) -> Estimate:
    is_scored = ~np.isnan(scores)
    return auc_estimate(samples.take(is_scored), scores[is_scored])[0]


def _on_rows(calls: Calls, rows: Positions, stage: Stage) -> Calls:
    """In cross-validation each fold had a threshold of its own."""
    return replace(calls.take(rows), threshold=calls.threshold if stage == "holdout" else None)


def _doubt(target: Target, n_judging: int, achieved: Estimate) -> str | None:
    if achieved.low is None or achieved.high is None:
        return None
    interval = f"95% interval {achieved.low:.1%} to {achieved.high:.1%}"
    shown = f"{achieved.value:.1%} on {n_judging} {target.guarded} ({interval})"
    if achieved.high < target.level:
        return f"The threshold set for {target} missed it: it gave {shown}."
    if n_judging < controls_to_confirm(target.level):
        return f"Too few {target.guarded} to confirm {target}: the threshold gave {shown}."
    return None
