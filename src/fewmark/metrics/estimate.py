"""A number with its interval, and the samples that it is measured on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewmark.metrics.binomial import binomial_interval

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Positions = NDArray[np.intp]

ALPHA = 0.05
Z = 1.959963984540054
ONE_CLASS = "it needs both cases and controls"


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. `reason` says why the value, or only the interval, is None."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str) -> Self:
        return cls(None, reason=reason)

    def __neg__(self) -> Self:
        value, low, high = (None if part is None else 0 - part for part in (self.value, self.high, self.low))
        return type(self)(value, low, high, self.reason)


def proportion(hits: Flags, subjects: Positions, *, if_empty: str) -> Estimate:
    """The share of `hits` with its Clopper-Pearson interval, on fewer trials where subjects repeat."""
    if not len(hits):
        return Estimate.undefined(if_empty)
    share = float(hits.mean())
    return Estimate(share, *binomial_interval(share, _effective_size(hits, subjects), alpha=ALPHA))


def rounded(values: ArrayLike) -> list[Any]:
    """Six decimals, for what is only drawn."""
    return np.round(np.asarray(values, dtype=np.float64), 6).tolist()


def significant(values: ArrayLike) -> list[Any]:
    """Five significant digits, for what is only drawn and may be on any scale. A gap is None."""
    numbers = np.asarray(values, dtype=np.float64).tolist()
    return [float(f"{number:.5g}") if number == number else None for number in numbers]


def _effective_size(hits: Flags, subjects: Positions) -> float:
    """Korn and Graubard's sample size: between that of identical repeats and that of independent samples."""
    from scipy.special import stdtrit

    sizes = np.bincount(subjects)
    n, n_subjects, share = len(hits), np.count_nonzero(sizes), hits.mean()
    if n_subjects == n:
        return n
    fewest = n**2 / float(sizes @ sizes)
    residuals = np.bincount(subjects, hits - share)
    if share in (0, 1) or n_subjects == 1:
        return fewest
    variance = max(residuals @ residuals / n**2 * n_subjects / (n_subjects - 1), 1e-300)
    size = min(share * (1 - share) / variance, n) * (Z / stdtrit(n_subjects - 1, 1 - ALPHA / 2)) ** 2
    return float(max(size, fewest))
