"""The compiled fitness of a whole population. Scores equal `Signature.score` bit for bit."""

from typing import NamedTuple

import numpy as np

from fewmark._compile import bare_kernel
from fewmark.signature._auc_kernels import auc_of, lane_auc, sort_order
from fewmark.signature._threshold_kernels import Objective, best_thresholds, metric, nth_extreme
from fewmark.signature._workspace import Array, Workspace, wide

FIT, AUC, THRESHOLD, LOW, HIGH, SENSITIVITY, SPECIFICITY, REJECTED = range(8)
N_OUTPUTS = 8


class Rules(NamedTuple):
    """Everything that a fitness depends on, but the model.

    Lane 0 is all samples; then come each inner fold's training and validation parts; then the replicates.
    """

    values: Array  # (data types, features, samples)
    n_controls: int
    niche_data_type: Array
    niche_is_ratio: Array
    epsilon: float
    fits_auc: bool
    objective: Objective
    k_penalty: float
    bias_penalty: float
    overfit_penalty: float
    rejection_penalty: float
    feature_costs: Array  # empty where there are none
    weights: Array  # (samples, lanes)
    totals: Array
    n_inner_folds: int
    n_replicates: int
    tail_place: int
    subsampling_factor: float  # 0 for the bootstrap


@bare_kernel
def feature_of(gene: int) -> int:
    return gene >> 8


@bare_kernel
def coefficient_of(gene: int) -> int:
    return (gene & 255) - 128


@bare_kernel
def assess(
    rules: Rules,
    genes: Array,
    sizes: Array,
    niches: Array,
    rows: Array,
    in_full: bool,
    work: Workspace,
    out: Array,
) -> None:
    """Fill `out[i]` for the model `rows[i]`: its fit, or with `in_full` every output."""
    is_resampled = rules.weights.shape[1] > 1
    needs_threshold = in_full or is_resampled or not rules.fits_auc or rules.bias_penalty > 0
    for index in range(len(rows)):
        row, result = rows[index], out[index]
        model = genes[row, : sizes[row]]
        _score(rules, model, niches[row], work)
        fit = result[AUC] = auc_of(work.scores, rules.n_controls, work)
        if needs_threshold:
            fit = _fit_with_threshold(rules, work, result)
        result[FIT] = fit - rules.k_penalty * len(model) - _mean_cost(rules.feature_costs, model)


@bare_kernel
def _score(rules: Rules, model: Array, niche: int, work: Workspace) -> None:
    values, scores = rules.values[rules.niche_data_type[niche]], work.scores
    if not rules.niche_is_ratio[niche]:
        _add_terms(values, model, scores)
        return
    _add_terms(values, work.terms[: _copy_signed(model, 1.0, work.terms)], scores)
    _add_terms(values, work.terms[: _copy_signed(model, -1.0, work.terms)], work.below[: len(scores)])
    for sample in range(len(scores)):
        scores[sample] /= rules.epsilon - work.below[sample]


@bare_kernel
def _copy_signed(model: Array, sign: float, out: Array) -> int:
    count = 0
    for gene in model:
        out[count] = gene
        count += coefficient_of(gene) * sign > 0
    return count


@bare_kernel
def _add_terms(values: Array, model: Array, out: Array) -> None:
    """Four terms to a pass, in the model's order, which saves loads and stores without changing the sum."""
    for sample in range(len(out)):
        out[sample] = 0.0
    whole = len(model) - len(model) % 4
    for start in range(0, whole, 4):
        g0, g1, g2, g3 = model[start], model[start + 1], model[start + 2], model[start + 3]
        c0, c1, c2, c3 = coefficient_of(g0), coefficient_of(g1), coefficient_of(g2), coefficient_of(g3)
        v0, v1 = values[feature_of(g0)], values[feature_of(g1)]
        v2, v3 = values[feature_of(g2)], values[feature_of(g3)]
        for i in range(len(out)):
            out[i] = out[i] + c0 * v0[i] + c1 * v1[i] + c2 * v2[i] + c3 * v3[i]
    for gene in model[whole:]:
        coefficient, column = coefficient_of(gene), values[feature_of(gene)]
        for i in range(len(out)):
            out[i] += coefficient * column[i]


@bare_kernel
def _mean_cost(costs: Array, model: Array) -> float:
    if not len(costs):
        return 0.0
    cost = weight = 0.0
    for gene in model:
        cost += costs[feature_of(gene)] * abs(coefficient_of(gene))
        weight += abs(coefficient_of(gene))
    return cost / weight


@bare_kernel
def _fit_with_threshold(rules: Rules, work: Workspace, result: Array) -> float:
    sort_order(work.scores, work)
    best_thresholds(work.scores, rules.n_controls, rules.weights, rules.totals, rules.objective, work)
    threshold = result[THRESHOLD] = work.thresholds[0]
    tp, tn = _right_calls(rules, work.scores, threshold, wide(0))
    controls, cases = rules.totals[0, 0], rules.totals[1, 0]
    result[SENSITIVITY], result[SPECIFICITY] = tp / cases, tn / controls
    fit = result[AUC] if rules.fits_auc else metric(rules.objective, tp, tn, cases, controls)
    for rate in (tp / cases, tn / controls):
        fit -= rules.bias_penalty * (1 - rate) * (rate < 0.5)
    for fold in range(rules.n_inner_folds):
        training, validation = 1 + 2 * fold, 2 + 2 * fold
        learned = work.thresholds[training]
        gap = _lane_fit(rules, work, learned, training) - _lane_fit(rules, work, learned, validation)
        fit -= rules.overfit_penalty * abs(gap) / rules.n_inner_folds
    _interval(rules, work, result)
    return fit - rules.rejection_penalty * result[REJECTED]


@bare_kernel
def _right_calls(rules: Rules, scores: Array, threshold: float, lane: int) -> tuple[float, float]:
    tp = tn = 0.0
    for sample in range(rules.n_controls):
        tn += rules.weights[sample, lane] * (scores[sample] < threshold)
    for sample in range(rules.n_controls, len(scores)):
        tp += rules.weights[sample, lane] * (scores[sample] >= threshold)
    return tp, tn


@bare_kernel
def _lane_fit(rules: Rules, work: Workspace, threshold: float, lane: int) -> float:
    if rules.fits_auc:
        return lane_auc(work.scores, work.order, rules.n_controls, rules.weights, lane)
    tp, tn = _right_calls(rules, work.scores, threshold, lane)
    return metric(rules.objective, tp, tn, rules.totals[1, lane], rules.totals[0, lane])


@bare_kernel
def _interval(rules: Rules, work: Workspace, result: Array) -> None:
    replicates, threshold = (
        work.thresholds[1 + 2 * rules.n_inner_folds :][: rules.n_replicates],
        result[THRESHOLD],
    )
    result[LOW], result[HIGH], result[REJECTED] = np.nan, np.nan, 0.0
    if not len(replicates):
        return
    low = nth_extreme(replicates, rules.tail_place, 1.0, work.extremes)
    high = nth_extreme(replicates, rules.tail_place, -1.0, work.extremes)
    if rules.subsampling_factor:
        factor = rules.subsampling_factor
        # Not mirrored: replicates lean towards the true threshold, so their mirror image misses it.
        low, high = threshold + factor * (low - threshold), threshold + factor * (high - threshold)
    low, high = min(low, threshold), max(high, threshold)
    undecided = 0
    for score in work.scores:
        undecided += (low <= score) & (score <= high)
    result[LOW], result[HIGH], result[REJECTED] = low, high, undecided / len(work.scores)
