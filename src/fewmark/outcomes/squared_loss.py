"""The loss that the default search boosts on where the outcome is a number for each row."""

from typing import Any, NamedTuple

import numpy as np

from fewmark._compile import Array, summing_kernel


class SquaredLoss(NamedTuple):
    """`targets` are centred and `weights` add up to 1. Both are float32."""

    targets: Array
    weights: Array

    def of_some(self, rows: Array, factors: Array) -> "SquaredLoss":
        return SquaredLoss(self.targets[rows], (self.weights[rows] * factors).astype(np.float32))

    @summing_kernel
    def gradient(self, scores: Array, residuals: Array, curvatures: Array) -> Any:
        for i in range(len(scores)):
            residuals[i] = self.weights[i] * (self.targets[i] - scores[i])
            curvatures[i] = self.weights[i]
        return np.float32(0)
