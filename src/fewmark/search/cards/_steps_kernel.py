"""The best whole points for one feature's bins, by dynamic programming."""

import numpy as np

from fewmark._compile import Array, bare_kernel
from fewmark.signature.transforms import MOST_POINTS, MOST_RANGES

N_LEVELS = MOST_POINTS + 1


@bare_kernel
def best_steps(weights: Array, sums: Array, must_rise: bool, errors: Array, out: Array) -> None:
    """Points for each bin that start at 0 and rise in few steps, nearest to `sums / weights` but for a shift.

    `errors` is a scratch array (bins, ranges, levels).
    """
    mean = sums.sum() / weights.sum()
    least = np.inf
    # The shift is free. It is tried as the points' own mean, in half points.
    for half_points in range(2 * MOST_POINTS + 1):
        _fill(weights, sums, mean - half_points / 2, errors)
        for n_steps in range(1 if must_rise else 0, MOST_RANGES):
            for level in range(N_LEVELS):
                if errors[len(weights) - 1, n_steps, level] < least - 1e-12:
                    least = errors[len(weights) - 1, n_steps, level]
                    _trace(errors, len(weights), n_steps, level, out)


@bare_kernel
def _fill(weights: Array, sums: Array, shift: float, errors: Array) -> None:
    """The least squared error of the bins up to each, by its level and by the steps taken to reach that."""
    for place in range(len(weights)):
        for n_steps in range(MOST_RANGES):
            from_below = np.inf
            for level in range(N_LEVELS):
                if place == 0:
                    before = 0.0 if n_steps == 0 and level == 0 else np.inf
                else:
                    before = min(errors[place - 1, n_steps, level], from_below)
                    if n_steps:
                        from_below = min(from_below, errors[place - 1, n_steps - 1, level])
                fitted = shift + level
                errors[place, n_steps, level] = before + fitted * (fitted * weights[place] - 2 * sums[place])


@bare_kernel
def _trace(errors: Array, n_bins: int, n_steps: int, level: int, out: Array) -> None:
    for place in range(n_bins - 1, 0, -1):
        out[place] = level
        least = errors[place - 1, n_steps, level]
        earlier = level
        for lower in range(level if n_steps else 0):
            if errors[place - 1, n_steps - 1, lower] < least:
                least = errors[place - 1, n_steps - 1, lower]
                earlier = lower
        if earlier < level:
            n_steps -= 1
            level = earlier
    out[0] = 0
