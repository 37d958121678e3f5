"""One AUC from several studies, by a random-effects meta-analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewmark.metrics.estimate import ALPHA, Estimate, Z


@dataclass(frozen=True, kw_only=True)
class Pooled:
    estimate: Estimate
    n_studies: int
    i_squared: float  # the share of the studies' variation that chance does not explain
    tau: float  # the standard deviation of the true log-odds of the AUC between studies
    in_a_new_study: Estimate  # with its 95% prediction interval


def pooled_auc(aucs: Sequence[Estimate]) -> Pooled | None:
    """DerSimonian and Laird's estimate on the logit scale, with Hartung and Knapp's interval.

    The interval is never narrower than the plain t interval. None under two studies that have an interval.
    """
    from scipy.special import expit, logit, stdtrit

    known = np.array([(one.value, one.low, one.high) for one in aucs if one.low is not None], dtype=float)
    n_studies = len(known)
    if n_studies < 2:
        return None
    values, lows, highs = known.T
    # An AUC of 0 or 1 has no log-odds, so it is moved a quarter of the way into its interval.
    values = np.clip(values, highs / 4 * (values == 0), 1 - (1 - lows) / 4 * (values == 1))
    effects = logit(values)
    inner_ends = np.where(values > 0.5, lows, highs)
    variances = ((effects - logit(inner_ends)) / Z) ** 2
    weights = 1 / variances
    q = weights @ (effects - np.average(effects, weights=weights)) ** 2
    excess = max(q - (n_studies - 1), 0)
    tau_squared = excess / (weights.sum() - weights @ weights / weights.sum())
    weights = 1 / (variances + tau_squared)
    mean = np.average(effects, weights=weights)
    variance = max(weights @ (effects - mean) ** 2 / (n_studies - 1), 1) / weights.sum()

    def around(spread: float, freedom: int) -> Estimate:
        if freedom < 1:
            return Estimate(float(expit(mean)), reason="it needs three studies")
        reach = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(spread)
        return Estimate(*expit([mean, mean - reach, mean + reach]).tolist())

    return Pooled(
        estimate=around(variance, n_studies - 1),
        n_studies=n_studies,
        i_squared=float(excess / q) if q else 0.0,
        tau=float(np.sqrt(tau_squared)),
        in_a_new_study=around(variance + tau_squared, n_studies - 2),
    )
