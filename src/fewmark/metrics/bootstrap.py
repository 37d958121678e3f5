"""The bootstrap of the AUC and the ROC curve, from counts over one ordering of the scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import ALPHA, Flags, Floats, Positions, rounded
from fewmark.metrics.pairs import Pairs
from fewmark.metrics.roc import Ranking, RocCurve

N_DRAWS = 1000
BAND_FPR = np.r_[0:10, 10:101:2] / 100
_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True)
class JudgedRows:
    """The rows that scores are judged on. All the models judged on them share one set of draws."""

    is_case: Flags
    subjects: Positions  # equal for the samples of one subject
    healthy: Flags
    seed: int
    folds: Positions | None = None  # where each fold was scored by a model of its own
    sets: Positions | None = None  # of a matched study; each lies within one subject and one fold

    def __len__(self) -> int:
        return len(self.is_case)

    def take(self, rows: Flags) -> Self:
        if rows.all():
            return self
        folds = None if self.folds is None else self.folds[rows]
        sets = None if self.sets is None else self.sets[rows]
        return type(self)(self.is_case[rows], self.subjects[rows], self.healthy[rows], self.seed, folds, sets)

    def pairs(self, scores: Floats) -> Pairs:
        """Those that count in the AUC."""
        if self.sets is None:
            return Pairs.of(self.is_case, scores, self.folds)
        return replace(Pairs.of(self.is_case, scores, self.sets), are_matched=True)

    @cached_property
    def pooled(self) -> Self:
        """As if one model had scored them all, unmatched. Only these draw, so the draws are made once."""
        return self if self.folds is None and self.sets is None else replace(self, folds=None, sets=None)

    @property
    def has_both_classes(self) -> bool:
        return bool(self.is_case.any() and not self.is_case.all())

    @cached_property
    def n_subjects(self) -> tuple[int, int]:
        """The subjects with a control sample, and those with a case sample."""
        return len(np.unique(self.subjects[~self.is_case])), len(np.unique(self.subjects[self.is_case]))

    @cached_property
    def has_repeats(self) -> bool:
        return len(np.unique(self.subjects)) < len(self)

    @cached_property
    def _draws(self) -> tuple[NDArray[np.uint8], Positions]:
        """How often each draw takes each subject, (draws, subjects), and each sample's column in that."""
        codes = np.unique(self.subjects, return_inverse=True)[1]
        kinds = (np.bincount(codes, self.is_case) > 0) + 2 * (np.bincount(codes, ~self.is_case) > 0)
        random = np.random.default_rng(self.seed)
        strata = [_multinomial(size, random) for size in np.bincount(kinds) if size]
        return np.hstack(strata), np.argsort(np.argsort(kinds, kind="stable"))[codes]

    def weights(self, rows: Positions) -> Iterator[NDArray[np.uint8]]:
        """How often each draw takes each of `rows`, in blocks of draws that fit the cache."""
        counts, columns = self.pooled._draws
        for block in _blocks(len(self)):
            yield counts[block].take(columns[rows], axis=1)


def auc_draws(samples: JudgedRows, scores: Floats) -> Floats:
    """The AUC of each draw."""
    return np.concatenate([block.aucs() for block in _ranked_draws(samples, scores)])


def roc_curve(samples: JudgedRows, scores: Floats, widening: float = 1.0) -> RocCurve:
    """The band is `widening` times as far from the middle draw as the percentiles are."""
    rates = np.vstack([block.sensitivities(BAND_FPR) for block in _ranked_draws(samples, scores)])
    low, middle, high = np.quantile(rates, [ALPHA / 2, 0.5, 1 - ALPHA / 2], axis=0)
    low, high = (np.clip(middle + widening * (end - middle), 0, 1) for end in (low, high))
    fpr, tpr = Ranking.of(samples.is_case, scores).corners()
    return RocCurve(
        fpr=fpr, tpr=tpr, band_fpr=rounded(BAND_FPR), band_low=rounded(low), band_high=rounded(high)
    )


@dataclass(frozen=True)
class _RankedDraws:
    """A block of draws, with each class in falling order of score."""

    controls: NDArray[np.uint8]  # (draws, controls): weights
    cases_before: NDArray[np.int32]  # (draws, cases + 1): the weight of the first so many cases
    above: Positions  # for each control, the cases that outscore it
    not_below: Positions

    def aucs(self) -> Floats:
        twice = self.cases_before.take(self.above, axis=1) + self.cases_before.take(self.not_below, axis=1)
        pairs = self.controls.sum(axis=1, dtype=np.int64) * self.cases_before[:, -1]
        return np.einsum("ij,ij->i", self.controls, twice, dtype=np.int64) / (2 * pairs)

    def sensitivities(self, fpr: Floats) -> Floats:
        """(draws, rates): the share of cases above the first control that would exceed each rate."""
        n_draws, n_controls = self.controls.shape
        running = np.cumsum(self.controls, dtype=np.int64)
        ends = running[n_controls - 1 :: n_controls]
        starts = np.r_[0, ends[:-1]]
        allowed = starts[:, None] + (np.outer(ends - starts, fpr) + 1e-9).astype(np.int64)
        first = np.searchsorted(running, allowed, "right") - n_controls * np.arange(n_draws)[:, None]
        n_above = np.r_[self.above, self.cases_before.shape[1] - 1][np.minimum(first, n_controls)]
        return np.take_along_axis(self.cases_before, n_above, axis=1) / self.cases_before[:, -1:]


def _ranked_draws(samples: JudgedRows, scores: Floats) -> Iterator[_RankedDraws]:
    order = np.argsort(-scores, kind="stable")
    cases, controls = order[samples.is_case[order]], order[~samples.is_case[order]]
    above, not_below = (np.searchsorted(-scores[cases], -scores[controls], side) for side in _SIDES)
    for of_cases, of_controls in zip(samples.weights(cases), samples.weights(controls), strict=True):
        before = np.zeros((len(of_cases), len(cases) + 1), dtype=np.int32)
        np.cumsum(of_cases, axis=1, dtype=np.int32, out=before[:, 1:])
        yield _RankedDraws(of_controls, before, above, not_below)


_SIDES: tuple[Any, Any] = ("left", "right")


def _blocks(width: int) -> list[slice]:
    step = max(1, _CELLS_AT_ONCE // width)
    return [slice(start, start + step) for start in range(0, N_DRAWS, step)]


def _multinomial(size: int, random: np.random.Generator) -> NDArray[np.uint8]:
    counts = np.empty((N_DRAWS, size), dtype=np.uint8)
    for block in (counts[draws] for draws in _blocks(size)):
        taken = random.integers(size, size=block.shape) + size * np.arange(len(block))[:, None]
        block[:] = np.bincount(taken.ravel(), minlength=block.size).reshape(block.shape)
    return counts
