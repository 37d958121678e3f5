"""Results as tidy tables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from fewmark.evaluation.results.cohort import SampleList
from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.results.flat import percent
from fewmark.evaluation.results.models import ModelResult
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint
from fewmark.outcomes.binary.results import Performance, PerSample, Subgroup
from fewmark.signature.rule import CALL_WORDS

Measures = Iterator[tuple[str, Estimate]]


class Row(NamedTuple):
    model: str
    set: str
    group: str | None
    metric: str
    estimate: Estimate


def metrics_table(evaluation: Findings) -> pd.DataFrame:
    rows = [row for model in evaluation.models.values() for row in _model(model)]
    rows += [*_comparisons(evaluation), *_subgroups(evaluation), *_left_out(evaluation), *_drift(evaluation)]
    for name, reason in evaluation.failed.items():
        rows.append(Row(name, "cv", None, "auc", Estimate.undefined(f"failed: {reason}")))
    return pd.DataFrame(
        [(*row[:4], *vars(row.estimate).values()) for row in rows],
        columns=["model", "set", "group", "metric", "value", "ci_lower", "ci_upper", "note"],
    )


def predictions_table(
    samples: SampleList, models: Mapping[str, PerSample], signature_scores: list[float] | None
) -> pd.DataFrame:
    columns = {
        "sample_id": samples.ids,
        "label": pd.array(samples.labels, dtype="Int64"),
        "set": samples.sets,
        "fold": pd.array(samples.folds, dtype="Int64"),
    }
    for name, model in models.items():
        kind = "probability" if model.are_probabilities else "score"
        columns[f"{name}_{kind}"] = pd.Series(model.scores, dtype=float)
        columns[f"{name}_call"] = [None if call is None else CALL_WORDS[call] for call in model.calls]
    if signature_scores:
        columns["signature_score"] = signature_scores
    return pd.DataFrame(columns)


def _model(model: ModelResult) -> Iterator[Row]:
    for stage, performance in (("cv", model.cv), ("holdout", model.holdout)):
        if performance and (performance.n_samples or not model.holdout):
            yield from (Row(model.name, stage, None, *measure) for measure in _performance(performance))
    for fold, value in enumerate(model.fold_aucs):
        reason = "the fold lacks a class" if value is None else None
        yield Row(model.name, "cv", f"fold={fold}", "auc", Estimate(value, reason=reason))
    summaries = {
        "auc_std": model.auc_std,
        "auc_drop": model.auc_drop,
        "repeated_auc": model.repeats.mean if model.repeats else None,
        "repeated_auc_std": model.repeats.std if model.repeats else None,
        "permutation_p": model.permutation.p_value if model.permutation else None,
    }
    for metric, value in summaries.items():
        if value is not None:
            yield Row(model.name, "cv", None, metric, Estimate(value))


def _performance(performance: Performance) -> Measures:
    yield "n_cases", Estimate(performance.n_cases)
    yield "n_controls", Estimate(performance.n_controls)
    yield "auc", performance.auc
    if performance.pooled_auc:
        yield "pooled_auc", performance.pooled_auc
    if performance.adjusted_auc:
        yield "adjusted_auc", performance.adjusted_auc
    if performance.precision_recall:
        yield "average_precision", Estimate(performance.precision_recall.average_precision)
    if performance.calibration:
        yield "brier", Estimate(performance.calibration.brier)
        yield "calibration_slope", performance.calibration.slope
        yield "calibration_intercept", performance.calibration.intercept
    else:
        yield "brier", Estimate.undefined(performance.undefined["calibration"])
    yield from _points(performance)
    read = {percent(found.specificity): found for found in performance.on_curve}
    for at, found in (read | {"100spec_healthy": performance.healthy}).items():
        if found:
            note = f"read off the curve of {found.n_controls} controls"
            yield f"sensitivity_at_{at}", Estimate(found.sensitivity, reason=note)


def _points(performance: Performance) -> Measures:
    if performance.headline:
        yield from _point(performance.headline)
    for locked in performance.locked:
        for metric, estimate in _point(locked.point):
            noted = replace(estimate, reason=estimate.reason or locked.warning)
            yield f"locked_{metric}_at_{locked.aim.key}", noted
    if performance.decided:
        yield "rejection_rate", performance.decided.rejection_rate
        yield from ((f"decided_{metric}", estimate) for metric, estimate in _point(performance.decided.point))


def _point(point: OperatingPoint) -> Measures:
    if point.threshold is not None:
        yield "threshold", Estimate(point.threshold)
    yield from _estimates(point)
    if point.at_prevalence:
        yield from ((f"target_{metric}", estimate) for metric, estimate in _estimates(point.at_prevalence))


def _estimates(holder: object) -> Measures:
    return ((name, value) for name, value in vars(holder).items() if isinstance(value, Estimate))


def _comparisons(evaluation: Findings) -> Iterator[Row]:
    for pair in evaluation.comparisons:
        place, tested = (pair.first, pair.stage, f"versus={pair.second}"), pair.difference
        yield Row(*place, "auc_difference", tested.estimate)
        yield Row(*place, "auc_difference_n", Estimate(tested.n_samples))
        yield Row(
            *place,
            "auc_difference_p",
            Estimate(tested.p_value, reason=tested.estimate.reason or tested.method),
        )


def _subgroups(evaluation: Findings) -> Iterator[Row]:
    for table in evaluation.subgroups:
        for stage, groups in (("cv", table.groups), ("holdout", table.holdout_groups)):
            for group in groups:
                for name in group.models:
                    for measure in _subgroup(group, name):
                        yield Row(name, stage, f"{table.column}={group.level}", *measure)


def _subgroup(group: Subgroup, model: str) -> Measures:
    yield "n_cases", Estimate(group.n_cases)
    yield "n_controls", Estimate(group.n_samples - group.n_cases)
    yield from _estimates(group.models[model])
    for point in group.models[model].points:
        measures = [("true_positives", Estimate(point.tp)), ("true_negatives", Estimate(point.tn))]
        if point.target:
            measures += _estimates(point)
            measures = [(f"locked_{name}_at_{point.target.key}", value) for name, value in measures]
        yield from measures


def _drift(evaluation: Findings) -> Iterator[Row]:
    for one in evaluation.signature_result.features if evaluation.signature_result else ():
        if one.drift:
            estimate = replace(one.drift.auc, reason=one.drift.auc.reason or one.drift.verdict)
            yield Row("signature", "holdout", f"feature={one.feature}", "auc_in_direction", estimate)


def _left_out(evaluation: Findings) -> Iterator[Row]:
    if study := evaluation.leave_out:
        for name, transfer in study.models.items():
            for tested, estimate in zip(study.groups, transfer.left_out, strict=True):
                yield Row(name, "leave_out", f"{study.column}={tested}", "auc", estimate)
            for tested, point in zip(study.groups, transfer.rule, strict=False):
                yield from (Row(name, "leave_out", f"{study.column}={tested}", *one) for one in _point(point))
            if pooled := transfer.pooled:
                yield Row(name, "leave_out", None, "pooled_auc", pooled.estimate)
                yield Row(name, "leave_out", None, "auc_in_a_new_study", pooled.in_a_new_study)
                yield Row(name, "leave_out", None, "i_squared", Estimate(pooled.i_squared))
            for trained, estimates in zip(study.groups, transfer.matrix, strict=True):
                for tested, estimate in zip(study.groups, estimates, strict=True):
                    yield Row(name, "transfer", f"train={trained}; test={tested}", "auc", estimate)
        for feature, estimates in study.directions.items():
            for tested, estimate in zip(study.groups, estimates, strict=True):
                yield Row(
                    "signature",
                    "leave_out",
                    f"{study.column}={tested}; feature={feature}",
                    "auc_in_direction",
                    estimate,
                )
