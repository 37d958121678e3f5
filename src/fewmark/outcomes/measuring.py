"""Any outcome's measures with their intervals, from a jackknife over subjects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewmark.cohort.design import Design
from fewmark.metrics.adjusted import beyond, crossed
from fewmark.metrics.area import shared_training
from fewmark.metrics.difference import Difference
from fewmark.metrics.estimate import Estimate, Flags, Floats, Positions
from fewmark.metrics.jackknife import Jackknife, jackknife_groups
from fewmark.outcomes.measures import Figures, Metric
from fewmark.outcomes.protocols import Linked

_UNDEFINED = "these samples cannot give it"
_NO_SPREAD = "too few subjects differ for an interval"


@dataclass(frozen=True)
class Measurer:
    """Of some rows. With `folds` they are cross-validated, and only predictions of one fold are ranked."""

    design: Design[Linked]
    folds: Positions | None
    seed: int

    def take(self, rows: Positions | Flags) -> Self:
        return replace(self, design=self.design.take(rows), folds=self._folds(rows))

    def figures(self, predictions: Floats) -> Figures:
        outcome = self.design.outcome
        groups = jackknife_groups(self.design.subjects, self.seed)
        parts = [groups >= 0, *(groups != group for group in range(groups.max() + 1))]
        by_part = [
            outcome.take(rows).measured(predictions[rows], self._folds(rows)) if rows.any() else {}
            for rows in parts
        ]
        estimates = {}
        strength = by_part[0][outcome.measures[0].key]
        for measure in outcome.measures:
            value, *replicates = np.array([one.get(measure.key) for one in by_part], dtype=float)
            found = None if np.isnan(value) else Jackknife(float(value), np.array(replicates))
            estimates[measure.key] = self._estimate(found, measure, strength)
        return Figures(
            n_samples=len(predictions),
            estimates=estimates,
            adjusted=self._adjusted(predictions),
            details=outcome.details(predictions),
        )

    def headline(self, predictions: Floats) -> Estimate:
        found = self._of_headline(predictions)
        return self._estimate(found, self.design.outcome.measures[0], found.value if found else None)

    def difference(self, first: Floats, second: Floats) -> Difference:
        """Of the first measure, paired."""
        from scipy.special import stdtr

        one, other = self._of_headline(first), self._of_headline(second)
        estimate = Estimate.undefined(_UNDEFINED)
        p_value = None
        if one and other:
            gain = one - other
            estimate = Estimate(gain.value, reason=_NO_SPREAD)
            if gain.error and gain.error > 1e-12:
                # In cross-validation each pair of samples counts twice, as for two classes.
                error = gain.error * (1 if self.folds is None else np.sqrt(2))
                estimate = Estimate(
                    gain.value, *(gain.value + np.array([-1, 1]) * gain.quantile * error).tolist()
                )
                p_value = float(2 * stdtr(gain.freedom, -abs(gain.value) / error))
        return Difference(
            estimate=estimate, p_value=p_value, method="jackknife by subject", n_samples=len(first)
        )

    def _adjusted(self, predictions: Floats) -> Estimate | None:
        """Within each category and fold, after taking the numbers' linear effect out of the predictions."""
        adjustment = self.design.adjustment
        if adjustment is None:
            return None
        blocks = crossed(adjustment.cells, self.folds)
        terms = adjustment.slopes()

        def statistic(rows: Flags) -> float | None:
            everyone = np.ones(rows.sum(), dtype=bool)
            ranked = np.nan_to_num(predictions[rows]).T
            left = np.column_stack([beyond(one, terms[rows], blocks[rows], everyone) for one in ranked])
            return self.design.outcome.take(rows).metric(left, folds=blocks[rows])

        found = self._jackknife(statistic)
        return self._estimate(found, self.design.outcome.measures[0], found.value if found else None)

    def _of_headline(self, predictions: Floats) -> Jackknife | None:
        outcome = self.design.outcome
        return self._jackknife(
            lambda rows: outcome.take(rows).metric(predictions[rows], folds=self._folds(rows))
        )

    def _jackknife(self, statistic: Callable[[Flags], float | None]) -> Jackknife | None:
        return Jackknife.of(
            lambda rows: statistic(rows) if rows.any() else None, self.design.subjects, self.seed
        )

    def _folds(self, rows: Positions | Flags) -> Positions | None:
        return None if self.folds is None else self.folds[rows]

    def _estimate(self, found: Jackknife | None, measure: Metric, strength: float | None) -> Estimate:
        """`strength` is the first measure, which says how much the folds' models share."""
        if found is None:
            return Estimate.undefined(_UNDEFINED)
        if not found.error or found.error < 1e-12:
            return Estimate(found.value, reason=_NO_SPREAD)
        reach = found.error * found.quantile
        if measure.range == "positive" and found.value > 0 and np.nanmin(found.replicates) > 0:
            # A ratio's replicates are skewed, and their logs are not.
            reach = found.value * (Jackknife(0, np.log(found.replicates)).error or 0) * found.quantile
        if self.folds is not None:
            is_correlation = self.design.outcome.measures[0].range == "correlation"
            as_auc = (1 + (strength or 0)) / 2 if is_correlation else strength or 0.5
            reach *= float(np.sqrt(shared_training(as_auc)))
        low, high = _bounds(found.value, reach, measure)
        return Estimate(found.value, low, high)


def _bounds(value: float, reach: float, measure: Metric) -> list[float]:
    """Symmetric on the log of the distance from each end of the measure's range."""
    signs = np.array([-1.0, 1.0])
    low, high = {"share": (0, 1), "correlation": (-1, 1), "positive": (0, np.inf), "at_most_1": (-np.inf, 1)}[
        measure.range
    ]
    if not low < value < high:
        return np.clip(value + signs * reach, low, high).tolist()
    slope = 1 / (value - low) + 1 / (high - value)
    factors = np.exp(signs * min(reach * slope, 50))
    if high == np.inf:
        return (value * factors).tolist()
    if low == -np.inf:
        return (high - (high - value) / factors).tolist()
    odds = (value - low) / (high - value) * factors
    return (low + (high - low) * odds / (1 + odds)).tolist()
