"""What is known of each labelled row: its outcome, its subject, and what it is compared within."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from fewmark.cohort.adjustment import Adjustment
from fewmark.cohort.splits import Strata, assign_folds, most_folds, subject_codes
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats, Positions


class Stratified(Protocol):
    """All that a split needs to know of an outcome."""

    @property
    def strata(self) -> Strata: ...

    @property
    def target(self) -> NDArray[Any]:
        """What a scikit-learn estimator is fitted to."""

    def take(self, rows: Positions | Flags) -> Self: ...


Known = TypeVar("Known", bound=Stratified, covariant=True)
Given = TypeVar("Given", bound=Stratified)


@dataclass(frozen=True)
class Design(Generic[Known]):
    outcome: Known
    subjects: Positions  # equal for the samples of one subject, and of one matched set
    sets: Positions | None = None  # of a matched study
    adjustment: Adjustment | None = None

    def __len__(self) -> int:
        return len(self.subjects)

    @property
    def n_subjects(self) -> int:
        return len(np.unique(self.subjects))

    @property
    def groups(self) -> Positions | None:
        """The subjects as scikit-learn takes them: None where none repeats."""
        return self.subjects if self.n_subjects < len(self) else None

    @property
    def most_folds(self) -> int:
        return most_folds(self.outcome.strata, self.groups)

    def take(self, rows: Positions | Flags) -> Self:
        sets = None if self.sets is None else self.sets[rows]
        adjustment = self.adjustment.take(rows) if self.adjustment else None
        return type(self)(self.outcome.take(rows), self.subjects[rows], sets, adjustment)

    @property
    def cells(self) -> Positions | None:
        """Of the categories that are adjusted for. A split balances them, so each part has like samples."""
        return self.adjustment.cells if self.adjustment and self.adjustment.levels.size else None

    @property
    def is_adjusted(self) -> bool:
        return self.sets is not None or self.adjustment is not None

    def adjusted(self, columns: pd.DataFrame) -> Self:
        if not columns.shape[1]:
            return self
        return replace(self, adjustment=Adjustment.of(columns, self.outcome.strata)).with_codes_found()

    def with_codes_found(self, is_seen: Flags | None = None) -> Self:
        """Outcomes show which adjusted numbers are codes, so only rows that may be seen are asked."""
        if self.adjustment is None:
            return self
        rows = np.arange(len(self)) if is_seen is None else np.flatnonzero(is_seen)
        strata = self.outcome.strata
        units = self.subjects * len(strata.names) + strata.codes
        once = rows[np.unique(units[rows], return_index=True)[1]]
        return replace(self, adjustment=self.adjustment.with_codes_found(strata, once))

    def matched(self, sets: ArrayLike | None) -> Self:
        """Each set then stays on one side of every split, as a subject does."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        codes = subject_codes(sets, len(self))
        strata = self.outcome.strata.codes
        first = np.unique(codes, return_index=True)[1]
        if (strata == strata[first[codes]]).all():
            raise FewmarkError(
                "--matched: no set holds samples with different outcomes, so nothing is compared"
            )
        _, first_of_subject, subjects = np.unique(self.subjects, return_index=True, return_inverse=True)
        rows = np.tile(np.arange(len(self)), 2)
        mates = np.concatenate([first[codes], first_of_subject[subjects]])
        links = coo_array((np.ones(len(rows)), (rows, mates)), shape=(len(self), len(self)))
        return replace(
            self, subjects=connected_components(links, directed=False)[1].astype(np.intp), sets=codes
        )

    def folds(self, n_folds: int, seed: int) -> Positions:
        return assign_folds(self.outcome.strata, self.groups, n_folds, seed, self.cells)

    def thinning(self, most: int) -> Floats:
        """For each row, its subject's chance in a draw that leaves about `most` rows of each stratum."""
        codes = self.outcome.strata.codes
        by_subject = np.zeros(self.subjects.max() + 1)
        np.maximum.at(by_subject, self.subjects, np.minimum(most / np.bincount(codes)[codes], 1))
        return by_subject[self.subjects]

    def drawn(self, chances: Floats, seed: int) -> Flags:
        """Whole subjects, each with the chance that its rows have."""
        subjects = subject_codes(self.groups, len(self))
        return np.random.default_rng(seed).random(len(self))[subjects] < chances

    def shuffled(self, rows: Positions, random: np.random.Generator) -> Self:
        """These rows' outcomes exchanged between whole subjects, or within a subject whose outcome varies."""
        target = self.outcome.target[rows]
        _, first, codes = np.unique(self.subjects[rows], return_index=True, return_inverse=True)
        is_mixed = np.bincount(codes, target != target[first[codes]]) > 0
        first[~is_mixed] = random.permutation(first[~is_mixed])
        source = np.arange(len(self))
        source[rows] = rows[first[codes]]
        mixed = rows[is_mixed[codes]]
        in_order = np.lexsort((mixed, self.subjects[mixed]))
        at_random = np.lexsort((random.random(len(mixed)), self.subjects[mixed]))
        source[mixed[in_order]] = mixed[at_random]
        return replace(self, outcome=self.outcome.take(source))


def design_of(outcome: Given, subjects: ArrayLike | None, copies: Iterable[list[int]]) -> Design[Given]:
    """Rows that are copies of each other count as one subject, so that no model is judged on a twin."""
    codes = subject_codes(subjects, len(outcome.strata.codes))
    for rows in copies:
        codes[np.isin(codes, codes[rows])] = codes[rows].min()
    return Design(outcome, codes)
