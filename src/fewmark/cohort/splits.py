"""Stratified splits that keep each subject on one side. Every split in fewmark comes from here."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError

CLASS_WORDS = ("control", "case")


def subject_codes(subjects: Any, n_samples: int) -> NDArray[np.intp]:
    """Number the subjects 0, 1, ... in order of appearance. Without subjects, each sample is its own."""
    if subjects is None:
        return np.arange(n_samples)
    _, first, codes = np.unique(np.asarray(subjects).astype(str), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def most_folds(labels: NDArray[Any], subjects: Any = None) -> int:
    """How many folds can each hold both classes."""
    return int((_class_counts(labels, subject_codes(subjects, len(labels))) > 0).sum(axis=0).min())


def assign_folds(labels: NDArray[Any], subjects: Any, n_folds: int, seed: int) -> NDArray[np.intp]:
    """Each sample's fold. There are fewer than `n_folds` where the smaller class has fewer subjects.

    >>> np.bincount(assign_folds(np.array([0, 0, 0, 0, 1, 1]), None, 5, seed=0))
    array([3, 3])
    """
    codes = subject_codes(subjects, len(labels))
    counts = _class_counts(labels, codes)
    _require_subjects(counts, 2, subjects, "Cross-validation")
    in_fold = np.zeros((min(n_folds, most_folds(labels, subjects)), 2), dtype=np.intp)
    fold_of = np.empty(len(counts), dtype=np.intp)
    for stratum in _shuffled_strata(counts, seed):
        for subject in stratum:
            same_class = in_fold @ (counts[subject] > 0)
            fold_of[subject] = np.argmin(same_class * (len(labels) + 1) + in_fold.sum(axis=1))
            in_fold[fold_of[subject]] += counts[subject]
    return fold_of[codes]


def draw_holdout(labels: NDArray[Any], subjects: Any, share: float, seed: int) -> NDArray[np.bool_]:
    """Which samples are held out: `share` of each class's subjects, and at least one of each class."""
    codes = subject_codes(subjects, len(labels))
    counts = _class_counts(labels, codes)
    held = np.zeros(len(counts), dtype=bool)
    if share > 0:
        _require_subjects(counts, 3, subjects, "A holdout beside cross-validation")
        for stratum in _shuffled_strata(counts, seed):
            class_is_held = (counts[held].any(axis=0) | ~counts[stratum[0]].astype(bool)).all()
            held[stratum[: max(round(share * len(stratum)), 0 if class_is_held else 1)]] = True
    return held[codes]


def draw_replicates(
    labels: NDArray[Any], subjects: Any, count: int, share: float, seed: int
) -> tuple[NDArray[np.int16], float]:
    """How often each sample is in each replicate (samples, count), and the share of subjects really drawn.

    Whole subjects are drawn within each class: with replacement at a share of 1, else without.
    """
    codes = subject_codes(subjects, len(labels))
    counts = _class_counts(labels, codes)
    rng = np.random.default_rng([seed, 1])
    drawn = np.zeros((len(counts), count), dtype=np.int16)
    n_drawn = 0
    for stratum in _shuffled_strata(counts, seed):
        n = len(stratum)
        if share == 1:
            cells = rng.integers(n, size=(n, count)) * count + np.arange(count)
            drawn[stratum], size = np.bincount(cells.ravel(), minlength=n * count).reshape(n, count), n
        else:
            size = max(min(math.ceil(share * n - 1e-9), n - 1), 1)
            drawn[stratum] = rng.permuted(np.tile(np.arange(n) < size, (count, 1)), axis=1).T
        n_drawn += size
    return drawn[codes], n_drawn / len(counts)


def _class_counts(labels: NDArray[Any], codes: NDArray[np.intp]) -> NDArray[np.intp]:
    """(subjects, 2): each subject's controls and cases."""
    n_subjects = codes.max(initial=-1) + 1
    return np.bincount(2 * codes + np.asarray(labels, dtype=np.intp), minlength=2 * n_subjects).reshape(-1, 2)


def _shuffled_strata(counts: NDArray[np.intp], seed: int) -> list[NDArray[np.intp]]:
    """Subjects with both classes, then with cases only, then with controls only."""
    order = np.random.default_rng(seed).permutation(len(counts))
    kinds = (counts[order] > 0) @ np.array([1, 2])
    return [order[kinds == kind] for kind in (3, 2, 1) if (kinds == kind).any()]


def _require_subjects(counts: NDArray[np.intp], fewest: int, subjects: Any, purpose: str) -> None:
    unit = "samples" if subjects is None else "subjects"
    for word, available in zip(CLASS_WORDS, (counts > 0).sum(axis=0), strict=True):
        if available < fewest:
            raise FewmarkError(
                f"{purpose} needs at least {fewest} {unit} in each class; the {word} class has {available}"
            )
