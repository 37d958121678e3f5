"""Thresholds that hold on new samples, for a formula whose training scores flatter it.

Each inner search shows where unseen controls fall among its training controls. That tells which percentile of
the final formula's training controls to take: the 98th, say, for 95% specificity on new samples.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtrik, ndtri

from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.settings.targets import Target
from fewmark.signature.calibration import InnerFit
from fewmark.signature.rule import Lock

_FAR = 1e3  # standard deviations, up to which placements are extrapolated


def lock(
    target: Target,
    is_case: Flags,
    subjects: Positions,
    scores: Floats,
    fits: Sequence[InnerFit],
    alpha: float | None,
) -> Lock:
    """`alpha` is that of an undecided zone, if one is wanted. Without `fits` the training scores must do."""
    is_specificity = target.rate == "specificity"
    is_guarded = ~is_case if is_specificity else is_case
    sign = 1 if is_specificity else -1  # for a sensitivity, the same is done upside down
    final = _Placements.of(_untied(sign * scores)[is_guarded])
    placed = []
    is_placed = np.zeros(len(scores), dtype=bool)
    for is_training, inner_scores in fits:
        untied = _untied(sign * inner_scores)
        among = _Placements.of(untied[is_guarded & is_training])
        own = among.of_scores(untied[is_guarded & ~is_training])
        # Their mean is the search's optimism. That falls as 1 / n, and the final search had more rows.
        placed.append(own - own.mean() * np.mean(~is_training))
        is_placed |= is_guarded & ~is_training
    placements = np.concatenate(placed) if placed else final.normal_scores[1:-1]
    n_subjects = len(np.unique(subjects[is_placed]))

    def threshold_at(share: float) -> float:
        # By this rule, a new sample lies under the quantile with just the chance asked for.
        placement = np.quantile(placements, share, method="weibull")
        return sign * float(np.interp(placement, final.normal_scores, final.scores))

    threshold = threshold_at(target.level)
    if target.level == 1:  # beyond every training sample too
        threshold = sign * max(
            sign * threshold, float(np.nextafter((sign * scores)[is_guarded].max(), np.inf))
        )
    interval = None
    if alpha:
        n = n_subjects or len(np.unique(subjects[is_guarded]))
        counts = bdtrik([alpha / 2, 1 - alpha / 2], n, min(target.level, 1 - 1e-9))
        bounds = [threshold, *(threshold_at(share) for share in np.clip((counts + 1) / (n + 1), 0, 1))]
        interval = (min(bounds), max(bounds))
    return Lock(target, threshold, interval, n_subjects)


class _Placements(NamedTuple):
    """Some scores in order, with their normal scores; and a point far out at each end."""

    scores: Floats
    normal_scores: Floats

    @classmethod
    def of(cls, scores: Floats) -> Self:
        ordered = np.sort(scores)
        normal = ndtri(np.arange(1, len(scores) + 1) / (len(scores) + 1))
        reach = _FAR * (float(scores.std()) or 1.0)
        return cls(
            np.concatenate([[ordered[0] - reach], ordered, [ordered[-1] + reach]]),
            np.concatenate([[normal[0] - _FAR], normal, [normal[-1] + _FAR]]),
        )

    def of_scores(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.normal_scores)


def _untied(scores: Floats) -> Floats:
    """Equal scores spread evenly about their value, so that a threshold falls to the nearer side of them."""
    values = np.unique(scores)
    step = np.diff(values).min() if len(values) > 1 else 1.0
    return scores + step * np.random.default_rng(0).uniform(-0.5, 0.5, len(scores))
