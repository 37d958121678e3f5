"""Compiled ROC work on one model's scores. Samples are in class order: the controls come first.

A "lane" is one weighting of the samples: all of them, an inner fold, or a bootstrap replicate.
"""

from typing import Any, NamedTuple

import numpy as np

from fewmark._compile import bare_kernel

Array = Any
# In compiled code `int(x)` keeps a narrow type or a literal, and each would be compiled for anew.
wide: Any = np.int64
unsigned: Any = np.uint64  # as an index, it spares the check for counting from the end

LINEAR, G_MEAN, MCC, F1 = range(4)

_MOST_PAIRS = 12_000  # above these, splitting beats comparing every pair
_MOST_SAMPLES_COUNTED = 300
_BLOCK = 8


class Objective(NamedTuple):
    """What a threshold maximises. A linear one is a weighted mean of sensitivity and specificity."""

    kind: int
    sensitivity_weight: float
    specificity_weight: float


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    scores: Array
    below: Array
    spare: Array
    parts: Array
    pending: Array
    terms: Array
    order: Array
    spare_order: Array
    buckets: Array
    true_negatives: Array
    false_negatives: Array
    best: Array
    cut: Array
    thresholds: Array
    extremes: Array


def workspace(n_samples: int, n_lanes: int = 1, width: int = 1, largest_count: float = 0) -> Workspace:
    # Narrow counts double the lanes in a vector. A replicate of subjects may hold more rows than the cohort.
    count = np.int16 if max(n_samples, largest_count) < 2**15 else np.int32
    return Workspace(
        aligned(n_samples),
        aligned(n_samples + 2 * _BLOCK),
        aligned(n_samples + 2 * _BLOCK),
        aligned(n_samples),
        np.empty((n_samples + 1, 4), dtype=np.int64),
        aligned(width + 1, dtype=np.int32),
        aligned(n_samples, dtype=np.int32),
        aligned(n_samples, dtype=np.int32),
        aligned(max(n_samples, 256), dtype=np.int32),
        aligned(n_lanes, dtype=count),
        aligned(n_lanes, dtype=count),
        aligned(n_lanes),
        aligned(n_lanes, dtype=count),
        aligned(n_lanes),
        aligned(n_lanes),
    )


def aligned(size: int, dtype: Any = np.float64) -> Array:
    """An empty array that starts on a cache line, so that no vector load or store straddles two."""
    n_bytes = size * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + 64, dtype=np.uint8)
    return raw[-raw.__array_interface__["data"][0] % 64 :][:n_bytes].view(dtype)


@bare_kernel
def auc_of(scores: Array, n_controls: int, work: Workspace) -> float:
    """The AUC, with half credit for ties.

    As in quicksort, a pivot splits the samples, which settles every pair that it separates. Parts with
    few pairs left are compared directly.
    """
    n, parts, pending = len(scores), work.parts, work.pending
    if n_controls * (n - n_controls) <= _MOST_PAIRS:
        return _half_wins_by_pairs(scores[:n_controls], scores[n_controls:], work) / (
            2 * n_controls * (n - n_controls)
        )
    for sample in range(n):
        parts[sample] = scores[sample]
    half_wins, depth = 0, _push(pending, wide(0), wide(0), n_controls, n_controls, n - n_controls)
    while depth:
        depth -= 1
        first_control, first_case = pending[depth, 0], pending[depth, 2]
        controls, cases = parts[first_control:][: pending[depth, 1]], parts[first_case:][: pending[depth, 3]]
        if len(controls) * len(cases) <= _MOST_PAIRS:
            half_wins += _half_wins_by_pairs(controls, cases, work)
            continue
        a, b, c = controls[len(controls) // 2], cases[len(cases) // 2], controls[len(controls) // 3]
        pivot = max(min(a, b), min(max(a, b), c))
        low_controls, high_controls = _partition(controls, pivot, work.spare)
        low_cases, high_cases = _partition(cases, pivot, work.spare)
        tied_controls, tied_cases = (
            len(controls) - low_controls - high_controls,
            len(cases) - low_cases - high_cases,
        )
        half_wins += 2 * high_cases * (low_controls + tied_controls) + tied_cases * (
            2 * low_controls + tied_controls
        )
        depth = _push(pending, depth, first_control, low_controls, first_case, low_cases)
        depth = _push(
            pending, depth, first_control + low_controls, high_controls, first_case + low_cases, high_cases
        )
    return half_wins / (2 * n_controls * (n - n_controls))


@bare_kernel
def _push(pending: Array, depth: int, first_control: int, controls: int, first_case: int, cases: int) -> int:
    pending[depth, 0], pending[depth, 1], pending[depth, 2], pending[depth, 3] = (
        first_control,
        controls,
        first_case,
        cases,
    )
    return depth + (controls * cases > 0)


@bare_kernel
def _partition(values: Array, pivot: float, spare: Array) -> tuple[int, int]:
    """Leave the lower values, then the higher, at the start, and return how many there are of each."""
    n_low = n_high = unsigned(0)
    for index in range(len(values)):
        value = values[n_low] = spare[n_high] = values[index]
        n_low, n_high = n_low + unsigned(value < pivot), n_high + unsigned(value > pivot)
    rest = values[wide(n_low) :]
    for index in range(wide(n_high)):
        rest[index] = spare[index]
    return wide(n_low), wide(n_high)


@bare_kernel
def aucs_of(scores: Array, n_controls: int, work: Workspace, out: Array) -> None:
    for row in range(len(scores)):
        out[row] = auc_of(scores[row], n_controls, work)


@bare_kernel
def _half_wins_by_pairs(controls: Array, cases: Array, work: Workspace) -> int:
    """Only where the classes overlap do pairs need comparing, and that is done in vector registers."""
    low, high = work.below, work.spare
    top_control, bottom_case = -np.inf, np.inf
    n_low = n_high = 0
    for score in controls:
        top_control = max(top_control, score)
    for score in cases:
        high[n_high] = score
        n_high += score <= top_control
        bottom_case = min(bottom_case, score)
    for score in controls:
        low[n_low] = score
        n_low += score >= bottom_case
    half_wins = 2 * (len(controls) * len(cases) - n_low * n_high)
    for pad in range(_BLOCK):
        low[n_low + pad], high[n_high + pad] = np.inf, -np.inf
    for start in range(0, n_low, _BLOCK):
        block = low[start : start + _BLOCK]
        for case in range((n_high + _BLOCK - 1) // _BLOCK * _BLOCK):
            for control in range(_BLOCK):
                half_wins += wide(high[case] > block[control]) + wide(high[case] >= block[control])
    return half_wins


@bare_kernel
def sort_order(scores: Array, work: Workspace) -> None:
    """Put the samples, by rising score, in `work.order`."""
    n = len(scores)
    if n > _MOST_SAMPLES_COUNTED:
        _radix_order(scores, work)
        return
    tied, lower = work.buckets, work.spare_order
    for sample in range(n):
        tied[sample] = 0
    for start in range(0, n, 4):
        _count_lower(scores, start, lower)
    for sample in range(n):
        work.order[lower[sample] + tied[lower[sample]]] = sample
        tied[lower[sample]] += 1


@bare_kernel
def _count_lower(scores: Array, start: int, lower: Array) -> None:
    """How many scores lie under each of four, counted in one pass and packed into one word."""
    last = len(scores) - 1
    s0, s1, s2, s3 = (
        scores[start],
        scores[min(start + 1, last)],
        scores[min(start + 2, last)],
        scores[min(start + 3, last)],
    )
    packed = 0
    for other in range(len(scores)):
        score = scores[other]
        packed += (
            wide(score < s0) + (wide(score < s1) << 12) + (wide(score < s2) << 24) + (wide(score < s3) << 36)
        )
    for offset in range(min(4, len(scores) - start)):
        lower[start + offset] = packed >> 12 * offset & 4095


@bare_kernel
def _radix_order(scores: Array, work: Workspace) -> None:
    keys, starts = work.spare.view(np.int64), work.buckets
    source, target = work.order, work.spare_order
    for sample in range(len(scores)):
        work.spare[sample] = scores[sample]
        # Flipping these bits makes the bytes of a float sort as the float does.
        keys[sample] ^= (keys[sample] >> 63) | (-1 << 63)
        source[sample] = sample
    for shift in range(0, 64, 8):
        for byte in range(256):
            starts[byte] = 0
        for sample in range(len(scores)):
            starts[keys[sample] >> shift & 255] += 1
        total = 0
        for byte in range(256):
            total, starts[byte] = total + starts[byte], total
        for sample in source:
            byte = keys[sample] >> shift & 255
            target[starts[byte]] = sample
            starts[byte] += 1
        source, target = target, source


@bare_kernel
def lane_auc(scores: Array, order: Array, n_controls: int, weights: Array, lane: int) -> float:
    half_wins = controls = cases = controls_tied = cases_tied = 0
    for place in range(len(order)):
        sample = order[place]
        controls_tied += weights[sample, lane] * (sample < n_controls)
        cases_tied += weights[sample, lane] * (sample >= n_controls)
        if place + 1 == len(order) or scores[order[place + 1]] > scores[sample]:
            half_wins += cases_tied * (2 * controls + controls_tied)
            controls, cases = controls + controls_tied, cases + cases_tied
            controls_tied = cases_tied = 0
    return half_wins / (2 * controls * cases)


@bare_kernel
def merit(objective: Objective, tp: float, tn: float, cases: float, controls: float) -> float:
    """A number that orders thresholds as the objective does.

    It is made of whole numbers and at most one division, so equally good thresholds give the same float.
    """
    if objective.kind == LINEAR:
        return objective.sensitivity_weight * tp * controls + objective.specificity_weight * tn * cases
    if objective.kind == G_MEAN:
        return tp * tn
    called = tp + controls - tn
    if objective.kind == F1:
        return 2 * tp / (called + cases)
    agreement = tp * tn - (controls - tn) * (cases - tp)
    return agreement * abs(agreement) / max(called * (cases + controls - called), 1.0)


@bare_kernel
def metric(objective: Objective, tp: float, tn: float, cases: float, controls: float) -> float:
    """The objective's own value."""
    value = merit(objective, tp, tn, cases, controls)
    if objective.kind == F1:
        return value
    value /= cases * controls
    if objective.kind == LINEAR:
        return value / (objective.sensitivity_weight + objective.specificity_weight)
    return np.sqrt(value) if value >= 0 else -np.sqrt(-value)


@bare_kernel
def best_thresholds(
    scores: Array, n_controls: int, weights: Array, totals: Array, objective: Objective, work: Workspace
) -> None:
    """Put each lane's threshold in `work.thresholds`. The samples must be in `work.order` already.

    `weights` is (samples, lanes), and `totals` (2, lanes) holds each lane's controls and cases.
    """
    order, n = work.order, len(scores)
    for lane in range(weights.shape[1]):
        work.true_negatives[lane] = work.false_negatives[lane] = 0
        work.best[lane] = -np.inf
    start, control_below = 0, True
    while start < n:
        end, has_control, has_case = start, False, False
        while end < n and scores[order[end]] == scores[order[start]]:
            has_control |= order[end] < n_controls
            has_case |= order[end] >= n_controls
            end += 1
        # Only a cut with a control just below it and a case just above can be the best.
        if start == 0 or (control_below and has_case):
            _try_cut(start, totals, objective, work)
        for place in range(start, end):
            counts = work.true_negatives if order[place] < n_controls else work.false_negatives
            weight = weights[order[place]]
            for lane in range(len(weight)):
                counts[lane] += weight[lane]
        start, control_below = end, has_control
    _try_cut(n, totals, objective, work)
    _midpoints(scores, weights, work)


@bare_kernel
def _try_cut(cut: int, totals: Array, objective: Objective, work: Workspace) -> None:
    controls, cases, best, best_cut = totals[0], totals[1], work.best, work.cut
    for lane in range(len(best)):
        tp, tn = cases[lane] - work.false_negatives[lane], np.float64(work.true_negatives[lane])
        value = merit(objective, tp, tn, cases[lane], controls[lane])
        if value > best[lane]:
            best_cut[lane], best[lane] = cut, value


@bare_kernel
def _midpoints(scores: Array, weights: Array, work: Workspace) -> None:
    """Midway between each lane's own samples on the two sides of its cut."""
    order, cuts, narrow = work.order, work.cut, work.cut.dtype.type
    n = narrow(len(scores))
    below, above = work.true_negatives, work.false_negatives  # their counts are no longer needed
    for lane in range(len(cuts)):
        below[lane], above[lane] = -1, n
    for position in range(len(order)):
        weight, place = weights[order[position]], narrow(position)
        for lane in range(len(cuts)):
            is_own, is_below = weight[lane] > 0, place < cuts[lane]
            below[lane] = max(below[lane], place if is_own & is_below else narrow(-1))
            above[lane] = min(above[lane], place if is_own & (not is_below) else n)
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
