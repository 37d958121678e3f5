"""Stratified splits that keep each subject on one side. Every split in fewmark comes from here."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Positions


class Strata(NamedTuple):
    """The kinds of sample that every part of a split should hold. `codes` are positions in `names`."""

    codes: NDArray[np.integer]
    names: tuple[str, ...]


def halves(values: NDArray[np.floating], names: tuple[str, str]) -> Strata:
    """The values on each side of the most even cut between two of them."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 2:
        return Strata(np.zeros(len(values), dtype=np.int8), names)
    cut = levels[np.abs(np.cumsum(counts[:-1]) - len(values) / 2).argmin()]
    return Strata((values > cut).astype(np.int8), names)


def subject_codes(subjects: ArrayLike | None, n_samples: int) -> Positions:
    """Number the subjects 0, 1, ... in order of appearance. Without subjects, each sample is its own."""
    if subjects is None:
        return np.arange(n_samples)
    _, first, codes = np.unique(np.asarray(subjects).astype(str), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def most_folds(strata: Strata, subjects: ArrayLike | None = None) -> int:
    """How many folds can each hold every stratum."""
    counts = _counts(strata, subjects)[1]
    return int((counts > 0).sum(axis=0).min())


def assign_folds(
    strata: Strata, subjects: ArrayLike | None, n_folds: int, seed: int, cells: Positions | None = None
) -> Positions:
    """Each sample's fold. There are fewer than `n_folds` where the smallest stratum has fewer subjects.

    Within a stratum, each of the `cells` is spread evenly too.

    >>> np.bincount(assign_folds(Strata(np.array([0, 0, 0, 0, 1, 1]), ("a", "b")), None, 5, seed=0))
    array([3, 3])
    """
    codes, counts = _counts(strata, subjects)
    _require_subjects(strata, counts, 2, "Cross-validation")
    n_folds = min(n_folds, most_folds(strata, subjects))
    in_fold = np.zeros((n_folds, len(strata.names)), dtype=np.intp)
    fold_of = np.empty(len(counts), dtype=np.intp)
    for subject in np.concatenate([_by_cell(kind, codes, cells) for kind in _shuffled_kinds(counts, seed)]):
        # The fold with the fewest samples like this subject's; of those, the smallest.
        alike = in_fold @ (counts[subject] > 0)
        fold_of[subject] = np.argmin(alike * (len(codes) + 1) + in_fold.sum(axis=1))
        in_fold[fold_of[subject]] += counts[subject]
    return fold_of[codes]


def draw_holdout(
    strata: Strata, subjects: ArrayLike | None, share: float, seed: int, cells: Positions | None = None
) -> Flags:
    """Which samples are held out: `share` of each stratum's subjects, and at least one."""
    codes, counts = _counts(strata, subjects)
    held = np.zeros(len(counts), dtype=bool)
    if share > 0:
        _require_subjects(strata, counts, 3, "A holdout beside cross-validation")
        for kind in _shuffled_kinds(counts, seed):
            is_lacking = (counts[kind[0]] > 0) & ~counts[held].any(axis=0)
            n_held = max(round(share * len(kind)), int(is_lacking.any()))
            places = np.arange(n_held)
            if cells is not None and n_held:  # evenly spaced, so that each cell gives its share
                places = ((places + 0.5) * len(kind) / n_held).astype(int)
            held[_by_cell(kind, codes, cells)[places]] = True
    return held[codes]


def draw_replicates(
    strata: Strata, subjects: ArrayLike | None, count: int, share: float, seed: int
) -> tuple[NDArray[np.int16], float]:
    """How often each sample is in each replicate (samples, count), and the share of subjects really drawn.

    Whole subjects are drawn within each stratum: with replacement at a share of 1, else without.
    """
    codes, counts = _counts(strata, subjects)
    rng = np.random.default_rng([seed, 1])
    drawn = np.zeros((len(counts), count), dtype=np.int16)
    n_drawn = 0
    for kind in _shuffled_kinds(counts, seed):
        n = size = len(kind)
        if share == 1:
            cells = rng.integers(n, size=(n, count)) * count + np.arange(count)
            drawn[kind] = np.bincount(cells.ravel(), minlength=n * count).reshape(n, count)
        else:
            size = max(min(math.ceil(share * n - 1e-9), n - 1), 1)
            drawn[kind] = rng.permuted(np.tile(np.arange(n) < size, (count, 1)), axis=1).T
        n_drawn += size
    return drawn[codes], n_drawn / len(counts)


def _counts(strata: Strata, subjects: ArrayLike | None) -> tuple[Positions, Positions]:
    """Each sample's subject, and each subject's samples in each stratum (subjects, strata)."""
    codes = subject_codes(subjects, len(strata.codes))
    counts = np.zeros((codes.max(initial=-1) + 1, len(strata.names)), dtype=np.intp)
    np.add.at(counts, (codes, strata.codes), 1)
    return codes, counts


def _shuffled_kinds(counts: Positions, seed: int) -> list[Positions]:
    """The subjects in random order, grouped by the strata that they have samples in."""
    order = np.random.default_rng(seed).permutation(len(counts))
    kinds = (counts[order] > 0) @ 2 ** np.arange(counts.shape[1])
    return [order[kinds == kind] for kind in np.unique(kinds)[::-1]]


def _by_cell(subjects: Positions, codes: Positions, cells: Positions | None) -> Positions:
    if cells is None:
        return subjects
    cell_of = cells[np.unique(codes, return_index=True)[1]]
    return subjects[np.argsort(cell_of[subjects], kind="stable")]


def _require_subjects(strata: Strata, counts: Positions, fewest: int, purpose: str) -> None:
    unit = "samples" if len(counts) == len(strata.codes) else "subjects"
    for name, available in zip(strata.names, (counts > 0).sum(axis=0), strict=True):
        if available < fewest:
            raise FewmarkError(
                f"{purpose} needs at least {fewest} {unit} in each class; the {name} class has {available}"
            )
