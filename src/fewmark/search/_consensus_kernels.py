"""The compiled inner passes of `Auto`: boosting, and fitting whole-number weights."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from fewmark._compile import Array, bare_kernel, summing_kernel
from fewmark._random_kernels import below
from fewmark.outcomes.protocols import Loss

_LEARNING_RATE = 0.3
_LONGEST_STEP = 0.5
_BARE: Any = {"_nrt": False}


class Boosting(NamedTuple):
    """`values` (features, samples) is standardised. It is float32."""

    values: Array
    loss: Loss
    subjects: Array  # empty where each sample is its own
    draws: Array
    n_offered: int
    n_steps: int


@bare_kernel
def boost(task: Boosting, seeds: Array, work: Array, out: Array) -> None:
    """One boosting run for each seed; its coefficients are added to its row of `out`."""
    scores, residuals, curvatures = work[0], work[1], work[2]
    for run in range(len(seeds)):
        state = seeds[run : run + 1]
        for sample in range(len(scores)):
            scores[sample] = 0
        for _ in range(task.n_steps):
            shift = _gradient(task.loss, scores, residuals, curvatures)
            feature, gradient = 0, 0.0
            for _ in range(task.n_offered):
                offered = task.draws[below(state, len(task.draws))]
                slope = _dot(task.values[offered], residuals)
                if abs(slope) > abs(gradient):
                    feature, gradient = offered, slope
            column = task.values[feature]
            step = np.float32(_step(column, gradient, task.subjects, residuals, curvatures, work[3]))
            out[run, feature] += step
            for sample in range(len(scores)):
                scores[sample] += shift + step * column[sample]


def _gradient(loss: Loss, scores: Array, residuals: Array, curvatures: Array) -> float:
    raise NotImplementedError("Only kernels call this")


@overload(_gradient, jit_options=_BARE, strict=False)
def _gradient_of(loss: Any, scores: Any, residuals: Any, curvatures: Any) -> Any:
    """Choose the loss's own kernel while compiling. A kernel passed as an argument could not be cached."""
    gradient = loss.instance_class.gradient
    return lambda loss, scores, residuals, curvatures: gradient(loss, scores, residuals, curvatures)


@summing_kernel
def _dot(first: Array, second: Array) -> float:
    total = first.dtype.type(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return np.float64(total)


@summing_kernel
def _step(
    column: Array, gradient: float, subjects: Array, residuals: Array, curvatures: Array, sums: Array
) -> float:
    """A damped Newton step, shrunk by 1 - 1/z², z being the gradient over its standard error by subject."""
    curvature = np.float32(0)
    for i in range(len(column)):
        curvature += curvatures[i] * column[i] * column[i]
        sums[i] = 0 if len(subjects) else residuals[i] * column[i]
    for i in range(len(subjects)):
        sums[subjects[i]] += residuals[i] * column[i]
    shrinkage = max(1 - _dot(sums, sums) / (gradient * gradient + 1e-300), 0.0)
    step = _LEARNING_RATE * shrinkage * gradient / (float(curvature) + 1e-300)
    return min(max(step, -_LONGEST_STEP), _LONGEST_STEP)


@bare_kernel
def imitate(
    gram: Array,
    target: Array,
    options: Array,
    n_required: int,
    needs_both_signs: bool,
    work: Array,
    path: Array,
) -> None:
    """Add features one by one to maximise target·w / √(w·gram·w), re-choosing coefficients on the way.

    Row `k` of `path` gets the coefficients at size k + 1, which are among `options`.
    """
    weights, overlap = work[0], work[1]  # overlap is gram·w
    for size in range(len(path)):
        must_turn = needs_both_signs and size == min(max(n_required, 1), len(path) - 1)
        sign = -np.sign(weights.sum()) if must_turn and abs(weights.sum()) == size else 0.0
        agreement, spread = _dot(weights, target), _dot(weights, overlap)
        best, chosen, coefficient = -np.inf, 0, 0.0
        for feature in range(
            size if size < n_required else 0, size + 1 if size < n_required else len(target)
        ):
            if weights[feature] == 0:
                value, option = _best_option(gram, target, options, overlap, feature, agreement, spread, sign)
                if value > best:
                    best, chosen, coefficient = value, feature, option
        _set(gram, weights, overlap, chosen, coefficient)
        if len(options) > 2:
            _reweigh(gram, target, options, weights, overlap)
        for feature in range(len(target)):
            path[size, feature] = weights[feature]


@bare_kernel
def _best_option(
    gram: Array,
    target: Array,
    options: Array,
    overlap: Array,
    feature: int,
    agreement: float,
    spread: float,
    sign: float,
) -> tuple[float, float]:
    best, chosen = -np.inf, 0.0
    for option in options:
        new_agreement = agreement + option * target[feature]
        new_spread = spread + option * (2 * overlap[feature] + option * gram[feature, feature])
        value = new_agreement * abs(new_agreement) / new_spread
        if value > best + 1e-12 * abs(value) and option * sign >= 0:
            best, chosen = value, option
    return best, chosen


@bare_kernel
def _set(gram: Array, weights: Array, overlap: Array, feature: int, coefficient: float) -> None:
    change = coefficient - weights[feature]
    weights[feature] = coefficient
    for other in range(len(weights)):
        overlap[other] += change * gram[feature, other]


@bare_kernel
def _reweigh(gram: Array, target: Array, options: Array, weights: Array, overlap: Array) -> None:
    for _ in range(2):
        for feature in range(len(weights)):
            if weights[feature] != 0:
                _set(gram, weights, overlap, feature, 0.0)
                agreement, spread = _dot(weights, target), _dot(weights, overlap)
                option = _best_option(gram, target, options, overlap, feature, agreement, spread, 0.0)[1]
                _set(gram, weights, overlap, feature, option)
