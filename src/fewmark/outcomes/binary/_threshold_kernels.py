"""Compiled thresholds of one model's scores. The controls are the first samples.

A "lane" is one weighting of the samples: all of them, an inner fold, or a bootstrap replicate.
"""

from typing import NamedTuple

import numpy as np

from fewmark._compile import Array, bare_kernel
from fewmark.outcomes.binary._workspace import Workspace

LINEAR, G_MEAN, MCC, F1 = range(4)

_NEARBY = 8
_ROUNDING = 1e-14  # 0.1 + 0.2 and 0.3 are one score to whoever works them out by hand


class ThresholdGoal(NamedTuple):
    """What a threshold maximises. A linear one is a weighted mean of sensitivity and specificity."""

    kind: int
    sensitivity_weight: float
    specificity_weight: float


@bare_kernel
def merit(goal: ThresholdGoal, tp: float, tn: float, cases: float, controls: float) -> float:
    """A number that orders thresholds as the goal does.

    It is made of whole numbers and at most one division, so equally good thresholds give the same float.
    """
    if goal.kind == LINEAR:
        return goal.sensitivity_weight * tp * controls + goal.specificity_weight * tn * cases
    if goal.kind == G_MEAN:
        return tp * tn
    called = tp + controls - tn
    if goal.kind == F1:
        return 2 * tp / (called + cases)
    agreement = tp * tn - (controls - tn) * (cases - tp)
    return agreement * abs(agreement) / max(called * (cases + controls - called), 1.0)


@bare_kernel
def metric(goal: ThresholdGoal, tp: float, tn: float, cases: float, controls: float) -> float:
    """The goal's own value."""
    value = merit(goal, tp, tn, cases, controls)
    if goal.kind == F1:
        return value
    value /= cases * controls
    if goal.kind == LINEAR:
        return value / (goal.sensitivity_weight + goal.specificity_weight)
    return np.sqrt(value) if value >= 0 else -np.sqrt(-value)


@bare_kernel
def best_thresholds(
    scores: Array, n_controls: int, weights: Array, totals: Array, goal: ThresholdGoal, work: Workspace
) -> None:
    """Put each lane's threshold in `work.thresholds`. The samples must be in `work.order` already.

    `weights` is (samples, lanes), and `totals` (2, lanes) holds each lane's controls and cases.
    """
    order, n = work.order, len(scores)
    for lane in range(weights.shape[1]):
        work.true_negatives[lane] = work.false_negatives[lane] = 0
        work.best[lane] = -np.inf
    start, control_below = 0, True
    usual_size = max(abs(scores[order[n // 4]]), abs(scores[order[3 * n // 4]]))
    while start < n:
        end, has_control, has_case = start, False, False
        rounding = _ROUNDING * max(abs(scores[order[start]]), usual_size)
        while end < n and scores[order[end]] - scores[order[start]] <= rounding:
            has_control |= order[end] < n_controls
            has_case |= order[end] >= n_controls
            end += 1
        # Only a cut with a control just below it and a case just above can be the best.
        if start == 0 or (control_below and has_case):
            _try_cut(start, totals, goal, work)
        for place in range(start, end):
            counts = work.true_negatives if order[place] < n_controls else work.false_negatives
            weight = weights[order[place]]
            for lane in range(len(weight)):
                counts[lane] += weight[lane]
        start, control_below = end, has_control
    _try_cut(n, totals, goal, work)
    _midpoints(scores, weights, work)


@bare_kernel
def _try_cut(cut: int, totals: Array, goal: ThresholdGoal, work: Workspace) -> None:
    controls, cases, best, best_cut = totals[0], totals[1], work.best, work.cut
    for lane in range(len(best)):
        tp, tn = cases[lane] - work.false_negatives[lane], np.float64(work.true_negatives[lane])
        value = merit(goal, tp, tn, cases[lane], controls[lane])
        if value > best[lane]:
            best_cut[lane], best[lane] = cut, value


@bare_kernel
def _midpoints(scores: Array, weights: Array, work: Workspace) -> None:
    """Midway between each lane's own samples on the two sides of its cut."""
    order, cuts, narrow = work.order, work.cut, work.cut.dtype.type
    n = narrow(len(scores))
    below, above = work.true_negatives, work.false_negatives  # their counts are no longer needed
    first, last = len(scores), 0
    for lane in range(len(cuts)):
        below[lane], above[lane] = -1, n
        first, last = min(first, cuts[lane]), max(last, cuts[lane])
    # A lane's own samples are nearly always close to its cut; only if one's are not is the rest looked at.
    for margin in (_NEARBY, len(scores)):
        for position in range(max(first - margin, 0), min(last + margin, len(scores))):
            weight, place = weights[order[position]], narrow(position)
            for lane in range(len(cuts)):
                is_own, is_below = weight[lane] > 0, place < cuts[lane]
                below[lane] = max(below[lane], place if is_own & is_below else narrow(-1))
                above[lane] = min(above[lane], place if is_own & (not is_below) else n)
        unfound = 0
        for lane in range(len(cuts)):
            unfound += ((below[lane] < 0) & (first > margin)) | ((above[lane] == n) & (last + margin < n))
        if not unfound:
            break
    for lane in range(len(cuts)):
        low = scores[order[below[lane] if below[lane] >= 0 else above[lane]]]
        high = scores[order[above[lane]]] if above[lane] < n else low + max(abs(low), 1.0) * 2e-6
        work.thresholds[lane] = (low + high) / 2 if (low + high) / 2 > low else high


@bare_kernel
def nth_extreme(values: Array, place: int, sign: float, kept: Array) -> float:
    """The value at `place` from the bottom (sign 1) or the top (sign -1); quick where `place` is small."""
    for slot in range(place + 1):
        kept[slot] = np.inf
    for value in values:
        signed = sign * value
        if signed < kept[place]:
            slot = place
            while slot > 0 and kept[slot - 1] > signed:
                kept[slot] = kept[slot - 1]
                slot -= 1
            kept[slot] = signed
    return sign * kept[place]
