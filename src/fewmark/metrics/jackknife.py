"""The standard error of any statistic, from leaving out groups of whole subjects."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewmark.metrics.estimate import ALPHA, Flags, Floats, Positions

MOST_GROUPS = 50


def jackknife_groups(subjects: Positions, seed: int) -> Positions:
    codes = np.unique(subjects, return_inverse=True)[1]
    return np.random.default_rng(seed).permutation(codes.max() + 1)[codes] % MOST_GROUPS


class Jackknife(NamedTuple):
    """Kott's delete-a-group jackknife. A replicate is NaN where the statistic is undefined."""

    value: float
    replicates: Floats

    @classmethod
    def of(
        cls, statistic: Callable[[Flags], float | None], subjects: Positions, seed: int
    ) -> "Jackknife | None":
        """`statistic` takes the rows to use. The same subjects and seed give the same groups."""
        value = statistic(np.ones(len(subjects), dtype=bool))
        if value is None:
            return None
        groups = jackknife_groups(subjects, seed)
        replicates = [statistic(groups != group) for group in range(groups.max() + 1)]
        return cls(value, np.array(replicates, dtype=float))

    def __sub__(self, other: "Jackknife") -> "Jackknife":
        return Jackknife(self.value - other.value, self.replicates - other.replicates)

    @property
    def freedom(self) -> int:
        return int(np.sum(~np.isnan(self.replicates))) - 1

    @property
    def error(self) -> float | None:
        return float(np.sqrt(self.freedom * np.nanvar(self.replicates))) if self.freedom > 1 else None

    @property
    def quantile(self) -> float:
        """Of Student's t, for a 95% interval."""
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 1 - ALPHA / 2))
