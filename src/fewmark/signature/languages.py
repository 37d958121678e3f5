"""The four languages: which coefficients each allows, and how terms become a score."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fewmark.settings.signature import Language

LARGEST_COEFFICIENT = 64

COEFFICIENTS: dict[Language, tuple[int, ...]] = {
    "bin": (1,),
    "ter": (1, -1),
    "ratio": (1, -1),
    "pow2": tuple(sign * 2**power for power in range(7) for sign in (1, -1)),
}


def combine(
    values: NDArray[np.float64], coefficients: Iterable[int], language: Language, epsilon: float
) -> NDArray[np.float64]:
    """Scores of transformed `values` (samples, k): Σ c·v, or P / (N + ε) for a ratio.

    Terms are added one by one, so a score depends neither on the batch nor on the BLAS build.

    >>> combine(np.array([[3.0, 1.0]]), [2, -1], "pow2", 1e-5)
    array([5.])
    """
    above, below = np.zeros((2, len(values)))
    for above_term, below_term in zip(*sides(values, list(coefficients), language), strict=True):
        above += above_term
        below += below_term
    return above / (below + epsilon) if language == "ratio" else above


def sides(values: NDArray[np.float64], coefficients: list[int], language: Language) -> NDArray[np.float64]:
    """What each feature adds (2, k, samples) above the line, and below it in a ratio."""
    weights = np.array(coefficients, dtype=np.float64)
    by_side = [weights > 0, weights < 0] if language == "ratio" else [weights, 0 * weights]
    return np.array(by_side)[:, :, None] * values.T


def split_score(
    values: NDArray[np.float64],
    reference: NDArray[np.float64],
    coefficients: Iterable[int],
    language: Language,
    epsilon: float,
) -> NDArray[np.float64]:
    """Each feature's part (samples, k) of the difference between a score and the score of `reference` (k,).

    For a ratio, the numerator and the denominator each get their Shapley value, and pass it on to their
    features in proportion to how far each is from the reference.
    """
    weights = np.fromiter(coefficients, dtype=np.float64)
    if language != "ratio":
        return (values - reference) * weights
    is_above = weights > 0
    above, below = values @ is_above, values @ ~is_above + epsilon
    above_before, below_before = reference @ is_above, reference @ ~is_above + epsilon
    per_unit_above = (1 / below + 1 / below_before) / 2
    per_unit_below = -(above + above_before) / (2 * below * below_before)
    return (values - reference) * np.where(is_above, per_unit_above[:, None], per_unit_below[:, None])
