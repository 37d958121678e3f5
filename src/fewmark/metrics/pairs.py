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
    are_matched: bool = False  # both samples of a pair are of one subject or set

    @classmethod
    def of(cls, is_case: Flags, scores: Floats, folds: Positions | None = None) -> Self:
        """With `folds`, a pair is of one fold."""
        blocks = (
            np.zeros(len(scores), dtype=np.intp)
            if folds is None
            else np.unique(folds, return_inverse=True)[1]
        )
        # One order for all: by block, and within it by score.
        places = blocks * (len(scores) + 1.0) + np.unique(scores, return_inverse=True)[1]
        counts, right = np.zeros((2, len(scores)))
        for is_own in (is_case, ~is_case):
            others = np.bincount(blocks[~is_own], minlength=blocks.max(initial=0) + 1)
            in_earlier_blocks = (np.cumsum(others) - others)[blocks[is_own]]
            counts[is_own] = others[blocks[is_own]]
            right[is_own] = twice_beaten(places[is_own], places[~is_own]) / 2 - in_earlier_blocks
        right[~is_case] = counts[~is_case] - right[~is_case]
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
        pulls = (self.right - self.counts * self.right.sum() / self.counts.sum()) / self.total
        return pulls / 2 if self.are_matched else pulls  # or a set would count each of its pairs twice
