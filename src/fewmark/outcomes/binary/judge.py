"""Judging models' predictions under a plan. No headline threshold is judged on the rows that chose it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fewmark.cohort.plan import Plan, Split, Stage, folds_by_row
from fewmark.metrics.area import auc_estimate
from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.difference import Difference, auc_difference
from fewmark.metrics.estimate import Estimate, Flags, Floats, Positions
from fewmark.metrics.operating import (
    choose_threshold,
    controls_to_confirm,
    controls_to_set,
    operating_point,
    sensitivity_and_specificity,
)
from fewmark.outcomes.binary.outcome import Binary
from fewmark.outcomes.binary.performance import Predictions, curves, with_calls
from fewmark.outcomes.binary.results import (
    Headcount,
    Judgement,
    LockedPoint,
    Performance,
    PerSample,
    Subgroup,
    SubgroupScore,
)
from fewmark.outcomes.protocols import Outcome
from fewmark.signature.rule import UNDECIDED, Calls


class Judge:
    """`is_trained` says that each fold was scored by a model of its own."""

    def __init__(
        self,
        plan: Plan[Binary],
        specificities: tuple[float, ...] = (),
        prevalence: float | None = None,
        is_trained: bool = True,
    ) -> None:
        self.plan = plan
        self.is_case = plan.design.outcome.is_case
        self.specificities = specificities
        self.prevalence = prevalence
        # Kept, so that all the models share one set of bootstrap draws.
        self.judged = {
            "cv": self.samples(plan.development, plan.splits if is_trained else ()),
            "holdout": self.samples(plan.holdout),
        }

    def samples(self, rows: Positions, splits: Sequence[Split[Outcome]] = ()) -> JudgedRows:
        design = self.plan.design.take(rows)
        folds = folds_by_row(splits)[rows] if splits else None
        return JudgedRows(
            design.outcome.is_case, design.subjects, design.outcome.healthy, self.plan.seed, folds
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
        fold_aucs = [self.plan.design.outcome.take(rows).metric(scores[rows]) for rows in folds]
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
            **vars(self.per_sample(predictions)),
        )

    def performance(self, stage: Stage, predictions: Predictions) -> Performance:
        scores = predictions.comparable
        samples = self.judged[stage].take(~np.isnan(scores[self.plan.rows(stage)]))
        rows = _scored(self.plan.rows(stage), scores)
        found = curves(samples, rows, predictions, self.prevalence)
        headline = self.headline_calls(predictions)
        if headline is None:
            reason = "there are too few cases or controls to set a threshold on other samples"
            return replace(found, undefined=found.undefined | dict.fromkeys(("headline", "locked"), reason))

        def on_rows(calls: Calls) -> Calls:
            """In cross-validation each fold had a threshold of its own."""
            return replace(calls.take(rows), threshold=calls.threshold if stage == "holdout" else None)

        setting = (
            [self.plan.development] if stage == "holdout" else [split.train for split in self.plan.splits]
        )
        locked = []
        for target in self.specificities:
            if calls := self._calls_at(scores, target):
                calls = on_rows(calls)
                n_setting = min(self.samples(_scored(part, scores)).n_subjects[0] for part in setting)
                point = operating_point(samples, calls.positive, calls.threshold, self.prevalence)
                warning = _doubt(target, n_setting, samples.n_subjects[0], point.specificity)
                locked.append(
                    LockedPoint(target=target, point=point, n_setting_controls=n_setting, warning=warning)
                )
        headline = on_rows(headline)
        may_abstain = predictions.own_calls and predictions.own_calls.undecided is not None
        if not may_abstain and not (headline.three_way() == UNDECIDED).any():
            headline = replace(headline, undecided=None)  # only other rows had calls withheld
        return replace(with_calls(found, samples, headline, self.prevalence), locked=locked)

    def headline_calls(self, predictions: Predictions) -> Calls | None:
        calls = predictions.own_calls or self._calls_at(predictions.comparable, None)
        is_withheld = predictions.withheld
        if calls is None or is_withheld is None or not is_withheld[: len(self.is_case)].any():
            return calls
        return replace(calls, undecided=is_withheld | (calls.three_way() == UNDECIDED))

    def difference(self, stage: Stage, first: Predictions, second: Predictions) -> Difference:
        """On the samples that have both scores."""
        one = first.scores[self.plan.rows(stage)]
        other = second.scores[self.plan.rows(stage)]
        has_both = ~np.isnan(one + other)
        return auc_difference(self.judged[stage].take(has_both), one[has_both], other[has_both])

    def estimate(self, rows: Positions, scores: Floats, splits: Sequence[Split[Outcome]] = ()) -> Estimate:
        """The AUC of these rows, which `scores` follows; of one model, or of one for each of `splits`."""
        return _auc(self.samples(rows, splits), scores)

    def subgroups(
        self, levels: dict[str, Flags], models: Mapping[str, Judgement], predictions: dict[str, Predictions]
    ) -> list[Subgroup]:
        """Out of fold. `levels` say which of the development rows are in each."""
        everyone, development = self.judged["cv"], self.plan.development
        headlines = {name: self.headline_calls(made) for name, made in predictions.items()}
        groups = []
        for level, is_inside in levels.items():
            inside, rows = everyone.take(is_inside), development[is_inside]
            with_controls = is_inside | ~everyone.is_case
            widened = everyone.take(with_controls) if inside.is_case.all() else None
            found = {}
            for name, made in predictions.items():
                scores, youden = made.scores, models[name].cv.youden
                at_youden = (
                    Calls(made.comparable >= youden.threshold, None)
                    if youden and youden.threshold is not None
                    else None
                )
                sensitivity, specificity = _rates(inside, rows, scores, headlines[name])
                youden_sensitivity, youden_specificity = _rates(inside, rows, scores, at_youden)
                found[name] = SubgroupScore(
                    sensitivity=sensitivity,
                    specificity=specificity,
                    auc=_auc(inside, scores[rows]),
                    auc_against_all_controls=_auc(widened, scores[development[with_controls]])
                    if widened
                    else None,
                    youden_sensitivity=youden_sensitivity,
                    youden_specificity=youden_specificity,
                )
            groups.append(
                Subgroup(level=level, n_samples=len(rows), n_cases=int(inside.is_case.sum()), models=found)
            )
        return groups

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

    def _calls_at(self, scores: Floats, specificity: float | None) -> Calls | None:
        """Each fold by a threshold from the other folds; all other rows by the development set's."""
        if not self.plan.splits:
            return None
        thresholds = np.empty(len(scores))
        for split in (*self.plan.splits, self.plan.final_split):
            rows = _scored(split.train, scores)
            if len(np.unique(self.is_case[rows])) < 2:
                return None
            thresholds[split.test] = threshold = choose_threshold(
                self.is_case[rows], scores[rows], specificity
            )
        return Calls(scores >= thresholds, threshold)


def _scored(rows: Positions, scores: Floats) -> Positions:
    return rows[~np.isnan(scores[rows])]


def _auc(samples: JudgedRows, scores: Floats) -> Estimate:
    is_scored = ~np.isnan(scores)
    return auc_estimate(samples.take(is_scored), scores[is_scored])[0]


def _rates(
    samples: JudgedRows, rows: Positions, scores: Floats, calls: Calls | None
) -> tuple[Estimate, Estimate]:
    if calls is None:
        undefined = Estimate.undefined("the model has no threshold")
        return undefined, undefined
    return sensitivity_and_specificity(
        samples.take(~np.isnan(scores[rows])), calls.positive[_scored(rows, scores)]
    )


def _doubt(target: float, n_setting: int, n_judging: int, achieved: Estimate) -> str | None:
    aim = f"{100 * target:.10g}% specificity"
    if target == 1:
        return f"No number of controls can confirm {aim}; the threshold is above the highest of {n_setting}."
    if n_setting < (needed := controls_to_set(target)):
        return f"Too few controls to set a threshold for {aim}: there are {n_setting}, and it takes {needed}."
    if achieved.low is None or achieved.high is None:
        return None
    interval = f"95% interval {achieved.low:.1%} to {achieved.high:.1%}"
    shown = f"{achieved.value:.1%} on {n_judging} controls ({interval})"
    if achieved.high < target:
        return f"The threshold set for {aim} missed it: it gave {shown}."
    if n_judging < controls_to_confirm(target):
        return f"Too few controls to confirm {aim}: the threshold gave {shown}."
    return None
