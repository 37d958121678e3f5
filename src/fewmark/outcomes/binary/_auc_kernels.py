"""The compiled AUC and ordering of one model's scores. The controls are the first samples."""

import numpy as np

from fewmark._compile import STRIDE, Array, bare_kernel, unsigned, wide
from fewmark.outcomes.binary._workspace import Workspace

_MOST_PAIRS = 12_000  # above these, splitting beats comparing every pair
_AT_ONCE = 4  # values that are compared with each vector that is loaded
_MOST_SAMPLES_COUNTED = 300


@bare_kernel
def auc_of(scores: Array, n_controls: int, work: Workspace) -> float:
    """The AUC, with half credit for ties.

    As in quicksort, a pivot splits the samples, which settles every pair that it separates. Parts with
    few pairs left are compared directly.
    """
    n, parts, pending = len(scores), work.parts, work.pending
    if n_controls * (n - n_controls) <= _MOST_PAIRS:
        return _half_wins_by_pairs(scores[:n_controls], scores[n_controls:], work.sides) / (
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
            half_wins += _half_wins_by_pairs(controls, cases, work.sides)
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
def _half_wins_by_pairs(controls: Array, cases: Array, sides: Array) -> int:
    """A pivot between the classes settles most pairs. Those on one side of it are compared in vectors."""
    pivot = _high_quarter(controls, 1.0) / 2 - _high_quarter(cases, -1.0) / 2
    low_controls, high_controls, low_cases, high_cases = sides[0], sides[1], sides[2], sides[3]
    n_low_controls = _split(controls, pivot, low_controls, high_controls)
    n_low_cases = _split(cases, pivot, low_cases, high_cases)
    n_high_controls = len(controls) - n_low_controls
    n_high_cases = len(cases) - n_low_cases
    half_losses = 2 * n_high_controls * n_low_cases
    half_losses += _halves_above(low_controls, n_low_controls, low_cases, n_low_cases)
    half_losses += _halves_above(high_cases, n_high_cases, high_controls, n_high_controls)
    return 2 * len(controls) * len(cases) - half_losses


@bare_kernel
def _high_quarter(values: Array, sign: float) -> float:
    """Roughly the upper quartile of `sign * values`, from four of them."""
    step = len(values) // 5
    first = max(sign * values[step], sign * values[3 * step])
    second = max(sign * values[2 * step], sign * values[4 * step])
    return min(first, second)


@bare_kernel
def _split(values: Array, pivot: float, low: Array, high: Array) -> int:
    """It returns how many are under the pivot. The others are negated, so that both sides count alike."""
    n_low = n_high = unsigned(0)
    for index in range(len(values)):
        value = values[index]
        low[n_low] = value
        high[n_high] = -value
        is_low = unsigned(value < pivot)
        n_low += is_low
        n_high += unsigned(1) - is_low
    return wide(n_low)


@bare_kernel
def _halves_above(many: Array, n_many: int, few: Array, n_few: int) -> int:
    """Two for each pair in which the one of `many` is higher, and one for a tie. Padding counts nothing."""
    for pad in range(STRIDE):
        many[unsigned(n_many + pad)] = np.nan
    for pad in range(_AT_ONCE):
        few[unsigned(n_few + pad)] = np.nan
    halves = 0
    for start in range(0, n_few, _AT_ONCE):
        for index in range((n_many + STRIDE - 1) // STRIDE * STRIDE):
            for offset in range(_AT_ONCE):
                other = few[unsigned(start + offset)]
                halves += wide(many[index] > other) + wide(many[index] >= other)
    return halves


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
