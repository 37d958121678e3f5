"""The paired difference between two AUCs."""

from dataclasses import dataclass

import numpy as np

from fewmark.metrics.area import auc_variance
from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.estimate import ALPHA, Estimate, Floats


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The first AUC minus the second. The estimate's `reason` also says why `p_value` is None."""

    estimate: Estimate
    p_value: float | None
    method: str
    n_samples: int


def auc_difference(samples: JudgedRows, first: Floats, second: Floats) -> Difference:
    """DeLong's test. It is a t test where subjects repeat, and in cross-validation."""
    method = "DeLong"
    if samples.folds is not None:
        method = "DeLong within folds"
    elif samples.has_repeats:
        method = "DeLong by subject"
    estimate, p_value = _tested(samples, first, second)
    return Difference(estimate=estimate, p_value=p_value, method=method, n_samples=len(samples))


def _tested(samples: JudgedRows, first: Floats, second: Floats) -> tuple[Estimate, float | None]:
    from scipy.special import stdtr, stdtrit

    one, other = (samples.pairs(scores) for scores in (first, second))
    if one.auc is None or other.auc is None:
        return Estimate.undefined("it needs both cases and controls with both scores"), None
    value = one.auc - other.auc
    if min(samples.n_subjects) < 2:
        return Estimate(value, reason="an interval needs two subjects in each class"), None
    variance = auc_variance(samples, one.influences - other.influences)
    if variance < 1e-24:
        reason = "the difference is the same for every sample, so its spread is unknown"
        return Estimate(value, reason=reason), 1.0 if value == 0 else None
    if samples.folds is not None:
        # What two models share cancels, and in what is left each pair of samples counts twice, as in noise.
        variance *= 2
    is_plain = samples.folds is None and not samples.has_repeats
    freedom = np.inf if is_plain else sum(samples.n_subjects) - 2
    error = variance**0.5
    reach = float(stdtrit(freedom, 1 - ALPHA / 2)) * error
    p_value = float(2 * stdtr(freedom, -abs(value) / error))
    return Estimate(value, max(value - reach, -1.0), min(value + reach, 1.0)), p_value
