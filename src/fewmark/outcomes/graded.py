"""What a search aims at where the outcome is no yes or no: a correlation with a number for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import ndtr

from fewmark.metrics.estimate import Floats, Positions
from fewmark.metrics.ranktest import mid_ranks
from fewmark.outcomes.protocols import FIT, METRIC
from fewmark.outcomes.squared_loss import SquaredLoss
from fewmark.signature._score_kernels import NicheTables
from fewmark.signature.population import Population, unpack
from fewmark.signature.rule import DecisionRule


@dataclass(frozen=True)
class GradedObjective:
    """Its metric is (1 + r) / 2, which is on the scale of an AUC, so the same penalties suit it."""

    target: Floats
    n_outputs: int = 2
    effort: int = 1

    def screen(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        z = self._correlations(mid_ranks(np.ascontiguousarray(values.T))) * sqrt(len(values) - 1)
        return z, np.abs(z), 2 * ndtr(-np.abs(z))

    def contrast(self) -> Floats:
        return self.target - self.target.mean()

    def loss(self, weights: Floats) -> SquaredLoss:
        centred = self.target - self.target @ weights
        spread = sqrt(centred**2 @ weights) or 1.0
        return SquaredLoss((centred / spread).astype(np.float32), weights.astype(np.float32))

    def aim(self, weights: Floats) -> None:
        return None

    def fitness(self, seed: int) -> "GradedObjective":
        return self

    def assess(
        self, tables: NicheTables, population: Population, rows: Positions, in_full: bool, out: Floats
    ) -> None:
        """Of points cards, which are few."""
        for place, row in enumerate(rows):
            features, directions = unpack(population.genes[row, : population.sizes[row]])
            (out[place, METRIC],) = self.metrics(
                (directions @ tables.values[0, features, : len(self.target)])[None]
            )
            cost = tables.feature_costs[features].mean() if len(tables.feature_costs) else 0
            out[place, FIT] = out[place, METRIC] - tables.k_penalty * len(features) - cost

    def describe(self, outputs: Sequence[float]) -> tuple[DecisionRule, None]:
        return DecisionRule(), None

    def metrics(self, scores: Floats) -> Floats:
        return (1 + self._correlations(scores)) / 2

    def implied_metrics(self, best: float, fidelity: Floats) -> Floats:
        return 0.5 + (np.clip(best, 0.6, 0.97) - 0.5) * fidelity / max(fidelity.max(), 1e-9)

    def standard_error(self, metric: float) -> float:
        return 2 * metric * (1 - metric) / sqrt(len(self.target))

    def nats(self, fits: Floats) -> Floats:
        return len(self.target) / 2 * np.log(np.maximum(4 * fits * (1 - fits), 1e-12))

    def _correlations(self, scores: Floats) -> Floats:
        centred = scores - scores.mean(axis=1, keepdims=True)
        contrast = self.contrast()
        return centred @ contrast / (np.linalg.norm(centred, axis=1) * np.linalg.norm(contrast) + 1e-300)
