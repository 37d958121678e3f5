"""The paired difference between two AUCs."""

from dataclasses import dataclass
from math import erfc, sqrt

import numpy as np

from fewmark.metrics.bootstrap import JudgedRows, auc_draws
from fewmark.metrics.estimate import ALPHA, Estimate, Flags, Floats, Z
from fewmark.metrics.roc import auc, twice_beaten


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The first AUC minus the second. The estimate's `reason` also says why `p_value` is None."""

    estimate: Estimate
    p_value: float | None
    method: str
    n_samples: int


def auc_difference(samples: JudgedRows, first: Floats, second: Floats) -> Difference:
    """DeLong's test or, where subjects repeat, a t test on the standard error from the subject bootstrap."""
    method = "subject bootstrap" if samples.has_repeats else "DeLong"
    estimate, p_value = _tested(samples, first, second)
    return Difference(estimate=estimate, p_value=p_value, method=method, n_samples=len(samples))


def _tested(samples: JudgedRows, first: Floats, second: Floats) -> tuple[Estimate, float | None]:
    one, other = auc(samples.is_case, first), auc(samples.is_case, second)
    if one is None or other is None:
        return Estimate.undefined("it needs both cases and controls with both scores"), None
    value = one - other
    if min(samples.n_subjects) < 2:
        return Estimate(value, reason="an interval needs two subjects in each class"), None
    error, reach, p_value = (_by_bootstrap if samples.has_repeats else _by_delong)(
        samples, first, second, value
    )
    if error < 1e-12:
        reason = "the difference is the same for every sample, so its spread is unknown"
        return Estimate(value, reason=reason), 1.0 if value == 0 else None
    return Estimate(value, max(value - reach, -1.0), min(value + reach, 1.0)), p_value


def _by_delong(
    samples: JudgedRows, first: Floats, second: Floats, value: float
) -> tuple[float, float, float]:
    variance = 0.0
    for rows in (samples.is_case, ~samples.is_case):
        variance += np.var(_placements(first, rows) - _placements(second, rows), ddof=1) / rows.sum()
    error = sqrt(variance)
    return error, Z * error, erfc(abs(value) / max(error, 1e-12) / sqrt(2))


def _by_bootstrap(
    samples: JudgedRows, first: Floats, second: Floats, value: float
) -> tuple[float, float, float]:
    from scipy.special import stdtr, stdtrit

    fewest = min(samples.n_subjects)
    error = float(np.std(auc_draws(samples, first) - auc_draws(samples, second))) * sqrt(
        fewest / (fewest - 1)
    )
    freedom = sum(samples.n_subjects) - 2
    p_value = 2 * stdtr(freedom, -abs(value) / max(error, 1e-12))
    return error, float(stdtrit(freedom, 1 - ALPHA / 2)) * error, float(p_value)


def _placements(scores: Floats, rows: Flags) -> Floats:
    return twice_beaten(scores[rows], scores[~rows]) / (2 * np.count_nonzero(~rows))
