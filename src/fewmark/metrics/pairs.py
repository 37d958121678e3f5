"""The AUC as a count of pairs of a case and a control, in which only one model's scores ever meet."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.roc import twice_beaten


@dataclass(frozen=True)
class Pairs:
    """For each sample: the pairs that it is in, and in how many the case is higher, ties counting half.

    >>> is_case, scores = np.array([False, True, False, True]), np.arange(4.0)
    >>> Pairs.of(is_case, scores).auc, Pairs.of(is_case, scores, folds=np.array([0, 0, 1, 1])).auc
    (0.75, 1.0)
    """

    counts: Floats
    right: Floats

    @classmethod
    def of(cls, is_case: Flags, scores: Floats, folds: Positions | None = None) -> Self:
        """With `folds`, a pair is of one fold."""
        counts, right = np.zeros((2, len(scores)))
        parts = [np.True_] if folds is None else [folds == fold for fold in np.unique(folds)]
        for is_inside in parts:
            cases, controls = is_case & is_inside, ~is_case & is_inside
            counts[cases], counts[controls] = controls.sum(), cases.sum()
            right[cases] = twice_beaten(scores[cases], scores[controls]) / 2
            right[controls] = counts[controls] - twice_beaten(scores[controls], scores[cases]) / 2
        return cls(counts, right)

    @property
    def total(self) -> float:
        return float(self.counts.sum() / 2)

    @property
    def auc(self) -> float | None:
        return float(self.right.sum() / self.counts.sum()) if self.total else None

    @property
    def influences(self) -> Floats:
        """How far each sample pulls the AUC. They add up to 0 in each class."""
        return (self.right - self.counts * self.right.sum() / self.counts.sum()) / self.total
