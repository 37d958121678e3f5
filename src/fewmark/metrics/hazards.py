"""Kaplan and Meier's curve, and Cox's model with Breslow's treatment of ties."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewmark.metrics.estimate import Flags, Floats, Positions

_NEWTON_STEPS = 50


class CoxFit(NamedTuple):
    slope: float
    information: float


@dataclass(frozen=True)
class RiskSets:
    """Who is still followed at each distinct time."""

    time: Floats
    event: Flags

    @cached_property
    def times(self) -> Floats:
        return np.unique(self.time)

    @cached_property
    def places(self) -> Positions:
        return np.searchsorted(self.times, self.time)

    @cached_property
    def n_events(self) -> Floats:
        return np.bincount(self.places, self.event).astype(float)

    def at_risk(self, weights: Floats | None = None) -> Floats:
        """At each time, the number of those still followed, or the sum of their weights."""
        return np.cumsum(np.bincount(self.places, weights)[::-1], dtype=float)[::-1]

    def survival(self) -> Floats:
        """Just after each time."""
        return np.cumprod(1 - self.n_events / self.at_risk(), dtype=float)

    def uncensored(self) -> Floats:
        """The chance of not being censored up to each time. Events come before censorings at their time."""
        n_censored = np.bincount(self.places) - self.n_events
        return np.cumprod(1 - n_censored / np.maximum(self.at_risk() - self.n_events, 1), dtype=float)

    def cumulative_hazard(self, log_ratios: Floats) -> Floats:
        """At each time, of someone whose log hazard ratio is 0."""
        return np.cumsum(self.n_events / self.at_risk(np.exp(log_ratios)))

    def at(self, curve: Floats, times: ArrayLike, first: float) -> Floats:
        """A curve's values at any times. `first` is its value before it starts."""
        places = np.searchsorted(self.times, times, side="right")
        return np.concatenate([[first], curve])[places]

    def martingale_residuals(self, log_ratios: Floats) -> Floats:
        """Each sample's event less the number expected: the gradient of the partial likelihood."""
        return self.event - np.exp(log_ratios) * self.cumulative_hazard(log_ratios)[self.places]

    def deviance_residuals(self) -> Floats:
        """Under one hazard for all. They are nearly symmetric, so least squares suits them."""
        residuals = self.martingale_residuals(np.zeros(len(self.time)))
        expected = np.where(self.event, 1 - residuals, 1)
        return np.sign(residuals) * np.sqrt(np.maximum(-2 * (residuals + np.log(expected)), 0))

    def cox(self, values: Floats, penalty: float = 0.0) -> CoxFit | None:
        """Of one variable; None where the slope has no finite best value."""
        centred = values - values.mean()
        reach = np.abs(centred).max()
        slope = 0.0
        for _ in range(_NEWTON_STEPS):
            ratios = np.exp(slope * centred)
            total = self.at_risk(ratios)
            mean = self.at_risk(ratios * centred) / total
            information = self.n_events @ (self.at_risk(ratios * centred**2) / total - mean**2) + penalty
            if information < 1e-9 * reach**2 or not reach:
                return None
            step = (centred[self.event].sum() - self.n_events @ mean - penalty * slope) / information
            if abs(step) * reach < 1e-9:
                return CoxFit(slope, float(information))
            slope += float(np.clip(step, -1 / reach, 1 / reach))
        return None
