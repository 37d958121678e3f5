"""The best whole points for one feature's bins, by dynamic programming."""

import numpy as np

from fewmark._compile import Array, bare_kernel
from fewmark.signature.transforms import MOST_POINTS, MOST_RANGES

N_LEVELS = MOST_POINTS + 1
# The shift is free. It is tried as the points' own mean, in half points; all are done together, in vectors.
_N_SHIFTS = 2 * MOST_POINTS + 1
N_LANES = 24


@bare_kernel
def best_steps(weights: Array, sums: Array, must_rise: bool, errors: Array, out: Array) -> None:
    """Points for each bin that start at 0 and rise in few steps, nearest to `sums / weights` but for a shift.

    `errors` is a scratch array (bins + 1, ranges, levels, lanes).
    """
    _fill(weights, sums, errors)
    last = errors[len(weights) - 1]
    least = np.inf
    best = (0, 0, 0)
    for lane in range(_N_SHIFTS):
        for n_steps in range(1 if must_rise else 0, MOST_RANGES):
            for level in range(N_LEVELS):
                if last[n_steps, level, lane] < least - 1e-12:
                    least = last[n_steps, level, lane]
                    best = (lane, n_steps, level)
    _trace(errors[:, :, :, best[0]], len(weights), best[1], best[2], out)


@bare_kernel
def _fill(weights: Array, sums: Array, errors: Array) -> None:
    """The least squared error of the bins up to each, by its level and by the steps taken to reach that."""
    mean = sums.sum() / weights.sum()
    from_below = errors[len(weights), 0, 0]
    for place in range(len(weights)):
        weight = weights[place]
        total = sums[place]
        for n_steps in range(MOST_RANGES):
            for lane in range(len(from_below)):
                from_below[lane] = 0.0 if place == 0 and n_steps == 0 else np.inf
            for level in range(N_LEVELS):
                here = errors[place, n_steps, level]
                stayed = errors[place - 1, n_steps, level] if place else from_below
                for lane in range(len(here)):
                    fitted = mean - lane / 2 + level
                    here[lane] = min(stayed[lane], from_below[lane]) + fitted * (fitted * weight - 2 * total)
                if place == 0:  # the first bin scores 0
                    for lane in range(len(here)):
                        from_below[lane] = np.inf
                elif n_steps:
                    lower = errors[place - 1, n_steps - 1, level]
                    for lane in range(len(here)):
                        from_below[lane] = min(from_below[lane], lower[lane])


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
