"""The loss that the default search boosts on."""

from typing import Any, NamedTuple

import numpy as np

from fewmark._compile import Array, summing_kernel

_ONE = np.float32(1)


class LogisticLoss(NamedTuple):
    """`labels` and `weights` are float32."""

    labels: Array
    weights: Array

    def of_some(self, rows: Array, factors: Array) -> "LogisticLoss":
        return LogisticLoss(self.labels[rows], (self.weights[rows] * factors).astype(np.float32))

    @summing_kernel
    def gradient(self, logits: Array, residuals: Array, curvatures: Array) -> Any:
        residual = curvature = np.float32(0)
        for i in range(len(logits)):
            # (1 - x/256)^256 is exp(-x) closely enough here, and it vectorises.
            odds = _ONE - min(max(logits[i], np.float32(-12)), np.float32(12)) * np.float32(1 / 256)
            for _ in range(8):
                odds *= odds
            chance = _ONE / (_ONE + odds)
            weight = self.weights[i]
            residuals[i], curvatures[i] = (
                weight * (self.labels[i] - chance),
                weight * chance * (_ONE - chance),
            )
            residual += residuals[i]
            curvature += curvatures[i]
        shift = min(max(residual / curvature, -_ONE), _ONE)
        for i in range(len(logits)):
            residuals[i] -= shift * curvatures[i]
        return shift
