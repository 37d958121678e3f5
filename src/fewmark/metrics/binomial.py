"""Confidence intervals of a proportion."""

from math import sqrt
from statistics import NormalDist

from fewmark.settings.signature import BinomialInterval


def binomial_interval(
    share: float, n: float, *, alpha: float = 0.05, method: BinomialInterval = "clopper_pearson"
) -> tuple[float, float]:
    """The two-sided interval, within [0, 1], of a proportion observed among `n` > 0 trials.

    >>> [round(bound, 4) for bound in binomial_interval(0.5, 100, method="wilson")]
    [0.4038, 0.5962]
    """
    if method == "clopper_pearson":
        return _exact(share * n, n, alpha)
    z = NormalDist().inv_cdf(1 - alpha / 2)
    widened = n + z * z
    shrunk = (share * n + z * z / 2) / widened
    wald = z * sqrt(share * (1 - share) / n)
    centre, half_width = {
        "wald": (share, wald),
        "wald_continuity": (share, wald + 0.5 / n),
        "wilson": (shrunk, z * sqrt(n * share * (1 - share) + z * z / 4) / widened),
        "agresti_coull": (shrunk, z * sqrt(shrunk * (1 - shrunk) / widened)),
    }[method]
    return max(0.0, min(share, centre - half_width)), min(1.0, max(share, centre + half_width))


def _exact(successes: float, n: float, alpha: float) -> tuple[float, float]:
    from scipy.special import betaincinv

    low = betaincinv(successes, n - successes + 1, alpha / 2) if successes > 0 else 0.0
    high = betaincinv(successes + 1, n - successes, 1 - alpha / 2) if successes < n else 1.0
    return float(low), float(high)
