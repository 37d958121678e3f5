"""Which rows are trained on and which are judged. Rows are in order of sample id, whatever the file's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.duplicates import duplicated_samples
from fewmark.cohort.model import Cohort
from fewmark.cohort.splits import assign_folds, draw_holdout, most_folds, subject_codes
from fewmark.errors import FewmarkError, listed
from fewmark.evaluation.results.models import Stage
from fewmark.metrics.bootstrap import Samples
from fewmark.metrics.estimate import Flags, Positions

INNER_FOLDS = 3


@dataclass(frozen=True)
class Design:
    """What is known of each labelled row. Exact duplicates count as one subject."""

    labels: NDArray[np.int8]
    subjects: Positions
    healthy: Flags

    def groups(self, rows: Positions) -> Positions | None:
        """The subjects of these rows, or None where none repeats."""
        subjects = self.subjects[rows]
        return subjects if len(np.unique(subjects)) < len(rows) else None

    def samples(self, rows: Positions, seed: int) -> Samples:
        return Samples(self.labels[rows] == 1, self.subjects[rows], self.healthy[rows], seed)

    def can_fold(self, rows: Positions) -> bool:
        return most_folds(self.labels[rows], self.groups(rows)) >= 2

    def folds(self, rows: Positions, n_folds: int, seed: int) -> Positions:
        return assign_folds(self.labels[rows], self.groups(rows), n_folds, seed)

    def splits(self, rows: Positions, folds: Positions) -> list["Split"]:
        return [Split(self, rows[folds != fold], rows[folds == fold]) for fold in range(folds.max() + 1)]

    def partition(self, rows: Positions, n_folds: int, seed: int) -> list["Split"]:
        return self.splits(rows, self.folds(rows, n_folds, seed))

    def shuffled(self, rows: Positions, random: np.random.Generator) -> Self:
        """Labels exchanged between whole subjects, or within a subject that has samples of both classes."""
        source = np.arange(len(self.labels))
        _, first, codes = np.unique(self.subjects[rows], return_index=True, return_inverse=True)
        is_mixed = np.bincount(codes, self.labels[rows]) % np.bincount(codes) > 0
        first[~is_mixed] = random.permutation(first[~is_mixed])
        source[rows] = rows[first[codes]]
        mixed = rows[is_mixed[codes]]
        in_order, at_random = (
            np.lexsort((key, self.subjects[mixed])) for key in (mixed, random.random(len(mixed)))
        )
        source[mixed[in_order]] = mixed[at_random]
        return replace(self, labels=self.labels[source], healthy=self.healthy[source])


@dataclass(frozen=True)
class Split:
    design: Design
    train: Positions
    test: Positions

    def inner(self, seed: int) -> list["Split"]:
        return self.design.partition(self.train, INNER_FOLDS, seed)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """An array over all rows holds the labelled ones in this plan's order, then the unlabelled."""

    order: Positions  # each row's position in the cohort
    design: Design
    development: Positions
    holdout: Positions
    folds: Positions  # of the development rows
    n_duplicates: int
    seed: int

    @cached_property
    def splits(self) -> list[Split]:
        return self.design.splits(self.development, self.folds)

    @cached_property
    def development_samples(self) -> Samples:
        return self.design.samples(self.development, self.seed)

    @cached_property
    def holdout_samples(self) -> Samples:
        return self.design.samples(self.holdout, self.seed)

    def judged(self, stage: Stage) -> tuple[Positions, Samples]:
        return (
            (self.development, self.development_samples)
            if stage == "cv"
            else (self.holdout, self.holdout_samples)
        )

    def final_split(self, n_rows: int) -> Split:
        return Split(self.design, self.development, np.setdiff1d(np.arange(n_rows), self.development))

    def as_in_cohort(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([values[np.argsort(self.order)], values[len(self.order) :]])

    def column(self, cohort: Cohort, name: str) -> pd.Series:
        """An annotation of the labelled rows, indexed by row."""
        return cohort.annotations[name].iloc[self.order].reset_index(drop=True)


def make_plan(cohorts: Sequence[Cohort], *, holdout: float, n_folds: int, seed: int) -> Plan:
    """One plan for tables of the same samples. Duplicates in any of them stay on one side of every split."""
    copies = [rows for cohort in cohorts for rows in _copies(cohort)]
    plan = unfolded_plan(cohorts[0], copies, holdout=holdout, seed=seed)
    return replace(plan, folds=plan.design.folds(plan.development, n_folds, seed))


def unfolded_plan(cohort: Cohort, copies: list[list[int]], *, holdout: float, seed: int) -> Plan:
    """A plan with all development rows in one fold."""
    order = row_order(cohort)
    labels, rows = np.asarray(cohort.labels, dtype=np.int8)[order], np.arange(len(order))
    subjects = subject_codes(None if cohort.subjects is None else cohort.subjects[order], len(order))
    healthy = (
        np.zeros(len(order), dtype=bool) if cohort.healthy is None else cohort.healthy[order] & (labels == 0)
    )
    design = Design(labels, _joined(subjects, copies), healthy)
    is_test = (
        draw_holdout(labels, design.groups(rows), holdout, seed)
        if cohort.is_test is None
        else _given(cohort)[order]
    )
    return Plan(
        order=order,
        design=design,
        development=rows[~is_test],
        holdout=rows[is_test & ~np.isin(design.subjects, design.subjects[~is_test])],
        folds=np.zeros(np.count_nonzero(~is_test), dtype=np.intp),
        n_duplicates=len({row for rows in copies for row in rows[1:]}),
        seed=seed,
    )


def row_order(cohort: Cohort) -> Positions:
    return cohort.table.samples.argsort()


def _copies(cohort: Cohort) -> list[list[int]]:
    """Sets of identical rows. A profile that a tenth of the cohort shares is a common one, not a copy."""
    ids = cohort.table.samples.sort_values()
    most = max(5, len(ids) // 10)
    return [ids.get_indexer(same).tolist() for same in duplicated_samples(cohort.table) if len(same) <= most]


def _given(cohort: Cohort) -> Flags:
    is_test = np.asarray(cohort.is_test, dtype=bool)
    if cohort.subjects is not None:
        divided = np.intersect1d(*(cohort.subjects[rows].astype(str) for rows in (is_test, ~is_test)))
        if len(divided):
            raise FewmarkError(
                f"The split puts samples of one subject in both train and test: {listed(divided)}"
            )
    return is_test


def _joined(subjects: Positions, copies: list[list[int]]) -> Positions:
    for rows in copies:
        subjects = np.where(np.isin(subjects, subjects[rows]), subjects[rows].min(), subjects)
    return subjects
