"""The compiled fitness of a whole population."""

from typing import NamedTuple

import numpy as np

from fewmark._compile import Array, bare_kernel, wide
from fewmark.outcomes.binary._auc_kernels import auc_of, lane_auc, sort_order
from fewmark.outcomes.binary._threshold_kernels import ThresholdGoal, best_thresholds, metric, nth_extreme
from fewmark.outcomes.binary._workspace import Workspace
from fewmark.signature._score_kernels import NicheTables, are_siblings, penalised, score, score_stem

# The first two are those that every fitness gives.
FIT, AUC, THRESHOLD, LOW, HIGH, SENSITIVITY, SPECIFICITY, REJECTED = range(8)
N_OUTPUTS = 8


class Rules(NamedTuple):
    """How scores are judged.

    Lane 0 is all samples; then come each inner fold's training and validation parts; then the replicates.
    """

    n_controls: int
    fits_auc: bool
    goal: ThresholdGoal
    bias_penalty: float
    overfit_penalty: float
    rejection_penalty: float
    weights: Array  # (samples, lanes)
    totals: Array
    n_inner_folds: int
    n_replicates: int
    tail_place: int
    subsampling_factor: float  # 0 for the bootstrap


@bare_kernel
def assess(
    tables: NicheTables,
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
        if index == 0 or not are_siblings(genes, sizes, niches, rows[index - 1], row):
            score_stem(tables, model[:-1], niches[row], work.terms, work.stems)
        score(tables, work.stems, model[-1], niches[row], work.padded_scores)
        fit = result[AUC] = auc_of(work.scores, rules.n_controls, work)
        if needs_threshold:
            fit = _fit_with_threshold(rules, work, result)
        result[FIT] = penalised(tables, model, fit)


@bare_kernel
def _fit_with_threshold(rules: Rules, work: Workspace, result: Array) -> float:
    sort_order(work.scores, work)
    best_thresholds(work.scores, rules.n_controls, rules.weights, rules.totals, rules.goal, work)
    threshold = result[THRESHOLD] = work.thresholds[0]
    tp, tn = _right_calls(rules, work.scores, threshold, wide(0))
    controls, cases = rules.totals[0, 0], rules.totals[1, 0]
    result[SENSITIVITY], result[SPECIFICITY] = tp / cases, tn / controls
    fit = result[AUC] if rules.fits_auc else metric(rules.goal, tp, tn, cases, controls)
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
    return metric(rules.goal, tp, tn, rules.totals[1, lane], rules.totals[0, lane])


@bare_kernel
def _interval(rules: Rules, work: Workspace, result: Array) -> None:
    replicates = work.thresholds[1 + 2 * rules.n_inner_folds :][: rules.n_replicates]
    threshold = result[THRESHOLD]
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
    for value in work.scores:
        undecided += (low <= value) & (value <= high)
    result[LOW], result[HIGH], result[REJECTED] = low, high, undecided / len(work.scores)
