"""The flat keys of results.json. They are an export: nothing in fewmark reads them."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from fewmark.errors import FewmarkError
from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.results.models import Explanation, ModelResult
from fewmark.metrics.decision import DecisionCurve, Sweep
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint
from fewmark.metrics.roc import CURVE_SPECIFICITIES
from fewmark.outcomes.binary.results import Performance, Subgroup
from fewmark.settings.foundation import FOUNDATION_MODELS
from fewmark.settings.targets import Target

Pairs = Iterator[tuple[str, Any]]
MOST_CANCER_TYPES = 10


def flat_keys(evaluation: Findings) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in _pairs(evaluation):
        if key in flat:
            raise FewmarkError(
                f"Two results would have the key {key!r}; rename the score column in that name"
            )
        flat[key] = value
    return flat


def percent(specificity: float) -> str:
    return Target("specificity", specificity).key


def _pairs(evaluation: Findings) -> Pairs:
    if evaluation.kind == "validation":
        yield from _validation(evaluation)
        return
    development = [place for place, part in enumerate(evaluation.samples.sets) if part == "development"]
    yield from _run(evaluation)
    for model in evaluation.models.values():
        yield from _model(model)
    yield from _forest(evaluation)
    yield from _feature_cap(evaluation)
    yield from _deltas(evaluation)
    yield from _studies(evaluation)
    for role in ("cancer_type", "assay"):
        yield f"{role}_stats", _subgroups(evaluation, role)
    others = [table for table in evaluation.subgroups if table.role == "other"]
    yield (
        "subgroup_stats",
        {one.column: [_subgroup("level", group) for group in one.groups] for one in others},
    )
    yield "holdout_subgroup_stats", _holdout_subgroups(evaluation)
    yield "feature_qc", _records(vars(evaluation.feature_qc)) if evaluation.feature_qc else None
    yield "oof_sample_ids", [evaluation.samples.ids[place] for place in development]
    labels = [int(evaluation.samples.labels[place] == 1) for place in development]
    yield "oof_labels", labels
    yield "oof_sample_labels", [evaluation.cohort.class_names[label] for label in labels]
    for name, model in evaluation.models.items():
        yield f"{name}_oof_probs", [model.scores[place] for place in development]


def _validation(evaluation: Findings) -> Pairs:
    yield "evaluator", evaluation.cohort.name
    yield "holdout_n_test", evaluation.cohort.labelled.samples
    yield "cautions", [caution.text for caution in evaluation.cautions]
    for model in evaluation.models.values():
        yield from _holdout(model)
    yield from _deltas(evaluation)
    yield "holdout_subgroup_stats", _holdout_subgroups(evaluation)


def _holdout_subgroups(evaluation: Findings) -> dict[str, list[dict[str, Any]]]:
    return {
        table.column: [_subgroup("level", group) for group in table.holdout_groups]
        for table in evaluation.subgroups
        if table.holdout_groups
    }


def _run(evaluation: Findings) -> Pairs:
    cohort, best = evaluation.cohort, evaluation.models[evaluation.best_model]
    yield "evaluator", cohort.name
    yield "best_model", best.name
    yield "best_auc", best.cv.auc.value
    yield "auc_drop", best.auc_drop
    yield "best_sens_100spec_healthy", best_healthy_sensitivity(evaluation)
    yield "cv_folds_actual", cohort.n_folds
    yield "holdout_n_train", cohort.development.samples
    yield "holdout_n_test", cohort.holdout.samples if cohort.holdout else 0
    yield "nested_cv", evaluation.ablation is not None
    counts = asdict(evaluation.selection) if evaluation.selection else {}
    unselected = {"method": "none", "total_input_features": cohort.n_features, "impute_strategy": "median"}
    share = {"target_percentile": evaluation.settings["top_percentile"]} if counts else {}
    yield "selection_qc", unselected | share | {key: n for key, n in counts.items() if n is not None}
    yield "cautions", [caution.text for caution in evaluation.cautions]
    for name, reason in evaluation.failed.items():
        yield f"auc_{name}", None
        yield f"{name}_error", reason


def best_healthy_sensitivity(evaluation: Findings) -> float | None:
    points = (model.cv.healthy for model in evaluation.models.values())
    return max((point.sensitivity for point in points if point), default=None)


def _model(model: ModelResult) -> Pairs:
    name = model.name
    yield from _estimate(f"auc_{name}", model.cv.auc)
    yield f"auc_{name}_ci_method", model.cv.auc_method
    yield from _estimate(f"auc_{name}_pooled", model.cv.pooled_auc or model.cv.auc)
    if model.cv.adjusted_auc:
        yield from _estimate(f"adjusted_auc_{name}", model.cv.adjusted_auc)
    for key, value in (*_performance(model.cv, model.cv.youden), *_curves(model.cv), *_fitting(model)):
        yield f"{name}_{key}", value
    yield from _holdout(model)


def _holdout(model: ModelResult) -> Pairs:
    name = model.name
    if model.holdout:
        yield from _estimate(f"holdout_{name}_auc", model.holdout.auc)
        yield f"holdout_{name}_auc_ci_method", model.holdout.auc_method
        if model.holdout.adjusted_auc:
            yield from _estimate(f"holdout_{name}_adjusted_auc", model.holdout.adjusted_auc)
        for key, value in (*_performance(model.holdout, model.holdout.headline), *_curves(model.holdout)):
            yield f"holdout_{name}_{key}", value


def _performance(performance: Performance, point: OperatingPoint | None) -> Pairs:
    yield "n_total_positive", performance.n_cases
    yield "n_total_negative", performance.n_controls
    on_curve = {percent(found.specificity): found for found in performance.on_curve}
    read = {percent(level): on_curve.get(percent(level)) for level in CURVE_SPECIFICITIES}
    for at, found in (read | {"100spec_healthy": performance.healthy}).items():
        yield f"sensitivity_at_{at}", found and found.sensitivity
        yield f"threshold_at_{at}", found and found.threshold
        yield f"n_detected_at_{at}", found and found.n_detected
    yield "optimal_threshold", point and point.threshold
    yield "confusion_matrix", point and point.confusion_matrix
    yield "classification_report", point and point.classification_report()
    yield "avg_precision", performance.precision_recall and performance.precision_recall.average_precision
    calibration = performance.calibration
    yield "brier", calibration and calibration.brier
    yield "calibration_slope", calibration and calibration.slope.value
    yield "calibration_intercept", calibration and calibration.intercept.value
    yield from _unbiased_points(performance)
    yield "undefined", dict(performance.undefined)


def _unbiased_points(performance: Performance) -> Pairs:
    points = {"": performance.headline} | {f"_at_{at.aim.key}": at.point for at in performance.locked}
    for at, point in points.items():
        if point:
            yield f"locked_threshold{at}", point.threshold
            yield from _estimate(f"locked_sensitivity{at}", point.sensitivity)
            yield from _estimate(f"locked_specificity{at}", point.specificity)
        if point and point.at_prevalence:
            yield from _estimate(f"locked_ppv{at}", point.at_prevalence.ppv)
            yield from _estimate(f"locked_npv{at}", point.at_prevalence.npv)
    if performance.decided:
        yield "rejection_rate", performance.decided.rejection_rate.value
        yield "decided_confusion_matrix", performance.decided.point.confusion_matrix


def _curves(performance: Performance) -> Pairs:
    curve, bins = performance.precision_recall, performance.calibration
    yield "pr_curve", curve and {"precision": curve.precision, "recall": curve.recall}
    yield (
        "calibration",
        bins and {"prob_true": [seen.value for seen in bins.observed], "prob_pred": bins.predicted},
    )
    yield "threshold_sweep", performance.sweep and _sweep(performance.sweep)
    yield "dca", performance.decision_curve and _decision_curve(performance.decision_curve)


def _fitting(model: ModelResult) -> Pairs:
    yield "fold_aucs", model.fold_aucs
    yield "auc_std", model.auc_std
    yield "auc_drop", model.auc_drop
    yield "training_time_sec", model.training_time_sec
    yield "feature_importances", model.importances
    optional = {
        "coef_direction": model.coefficient_direction,
        "refit_features": model.refit_features,
        "shap_values": model.explanation and _shap_values(model.explanation),
        "repeat_aucs": model.repeats and model.repeats.aucs,
        "permutation_p": model.permutation and model.permutation.p_value,
    }
    yield from ((key, value) for key, value in optional.items() if value is not None)


def _forest(evaluation: Findings) -> Pairs:
    """Keys without a model's name describe the forest, or else the first model that ranks features."""
    ranked = [model for model in evaluation.models.values() if model.importances is not None]
    model = min(ranked, key=lambda model: model.name != "rf", default=None)
    yield "top_features", model and list(model.importances or ())[:10]
    yield "feature_stability", model and model.stability


def _feature_cap(evaluation: Findings) -> Pairs:
    """Of the first foundation model's final fit."""
    if model := next((model for name, model in evaluation.models.items() if name in FOUNDATION_MODELS), None):
        offered = len(model.refit_features or ()) or evaluation.cohort.n_features
        if evaluation.selection:
            offered = evaluation.selection.n_selected
        yield "gpu_feature_cap_applied", offered > evaluation.settings["max_gpu_features"] == model.n_features
        yield "gpu_feature_cap_original", offered
        yield "gpu_feature_cap_final", model.n_features


def _studies(evaluation: Findings) -> Pairs:
    for name, transfer in evaluation.leave_out.models.items() if evaluation.leave_out else ():
        yield f"leave_out_{name}_mean_auc", transfer.mean_auc
        if transfer.pooled:
            yield from _estimate(f"leave_out_{name}_auc", transfer.pooled.estimate)
            yield f"leave_out_{name}_i_squared", transfer.pooled.i_squared


def _deltas(evaluation: Findings) -> Pairs:
    for pair in evaluation.comparisons:
        key = f"{'holdout_' if pair.stage == 'holdout' else ''}auc_delta_{pair.first}_{pair.second}"
        yield from _estimate(key, pair.difference.estimate)
        yield f"{key}_p", pair.difference.p_value
        yield f"{key}_n", pair.difference.n_samples


def _subgroups(evaluation: Findings, role: str) -> list[dict[str, Any]] | None:
    for table in evaluation.subgroups:
        if table.role == role:
            groups = table.groups[:MOST_CANCER_TYPES] if role == "cancer_type" else table.groups
            return [_subgroup(role, group) for group in groups]
    return None


def _subgroup(key: str, group: Subgroup) -> dict[str, Any]:
    row: dict[str, Any] = {key: group.level, "n_samples": group.n_samples, "n_positives": group.n_cases}
    for name, score in group.models.items():
        row.update(_estimate(f"{name}_sensitivity", score.youden_sensitivity))
        row.update(_estimate(f"{name}_specificity", score.youden_specificity))
        for point in score.points:
            at = f"_at_{point.target.key}" if point.target else ""
            row.update(_estimate(f"{name}_locked_sensitivity{at}", point.sensitivity))
            row.update(_estimate(f"{name}_locked_specificity{at}", point.specificity))
            row[f"{name}_locked_confusion_matrix{at}"] = [[point.tn, point.fp], [point.fn, point.tp]]
    return row


def _estimate(key: str, estimate: Estimate) -> Pairs:
    yield key, estimate.value
    yield f"{key}_ci_lower", estimate.low
    yield f"{key}_ci_upper", estimate.high


def _sweep(sweep: Sweep) -> list[dict[str, Any]]:
    columns = vars(sweep).copy()
    return _records({"threshold": columns.pop("thresholds"), **columns})


def _decision_curve(curve: DecisionCurve) -> dict[str, list[float]]:
    return {
        "thresholds": curve.thresholds,
        "net_benefit_model": curve.model,
        "net_benefit_treat_all": curve.treat_all,
    }


def _shap_values(explanation: Explanation) -> dict[str, Any]:
    by_feature = [effect.contributions for effect in explanation.effects]
    return {
        "unit": explanation.unit,
        "feature_names": [effect.feature for effect in explanation.effects],
        "shap_values": [list(row) for row in zip(*by_feature, strict=True)],
        "mean_abs_shap": explanation.mean_abs,
    }


def _records(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
