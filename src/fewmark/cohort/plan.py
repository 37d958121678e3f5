"""Which rows are trained on and which are judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Literal, Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.design import Design, Known
from fewmark.cohort.splits import draw_holdout
from fewmark.metrics.estimate import Flags, Positions

Stage = Literal["cv", "holdout"]
INNER_FOLDS = 3


@dataclass(frozen=True)
class Split(Generic[Known]):
    design: Design[Known]
    train: Positions
    test: Positions

    @property
    def training(self) -> Design[Known]:
        return self.design.take(self.train).with_codes_found()

    def inner(self, seed: int) -> list["Split[Known]"]:
        return partition(self.design, self.train, INNER_FOLDS, seed)


@dataclass(frozen=True, kw_only=True)
class Plan(Generic[Known]):
    """Of the cohort's rows. A test row with a twin among the training rows is in neither set."""

    design: Design[Known]
    listing: Positions  # every row, the unlabelled too, in the order in which results list them
    development: Positions
    holdout: Positions
    splits: list[Split[Known]]  # of the development rows; none where only a final model is wanted
    seed: int

    @cached_property
    def final_split(self) -> Split[Known]:
        return Split(self.design, self.development, np.setdiff1d(self.listing, self.development))

    def rows(self, stage: Stage) -> Positions:
        return self.development if stage == "cv" else self.holdout

    def among(self, is_kept: Flags) -> Self:
        """The same holdout and folds, with only these labelled rows."""

        def kept(rows: Positions) -> Positions:
            return rows[is_kept[rows]]

        return replace(
            self,
            listing=np.flatnonzero(is_kept),
            development=kept(self.development),
            holdout=kept(self.holdout),
            splits=[Split(self.design, kept(split.train), kept(split.test)) for split in self.splits],
        )

    def listed(self, by_row: NDArray[Any]) -> list[Any]:
        return by_row[self.listing].tolist()


def make_plan(cohort: Cohort[Known], *, holdout: float, n_folds: int, seed: int) -> Plan[Known]:
    """`holdout` is the share of subjects to draw where the cohort has no split of its own."""
    design = cohort.design
    is_test = cohort.is_test
    if is_test is None:
        is_test = draw_holdout(design.outcome.strata, design.groups, holdout, seed, design.cells)
    development = np.flatnonzero(~is_test)
    return Plan(
        design=design,
        listing=cohort.listing,
        development=development,
        holdout=strangers(design, np.flatnonzero(is_test), development),
        splits=partition(design, development, n_folds, seed) if n_folds else [],
        seed=seed,
    )


def partition(design: Design[Known], rows: Positions, n_folds: int, seed: int) -> list[Split[Known]]:
    """The splits of a cross-validation on these rows."""
    folds = design.take(rows).folds(n_folds, seed)
    return [Split(design, rows[folds != fold], rows[folds == fold]) for fold in range(folds.max() + 1)]


def folds_by_row(splits: Sequence[Split[Known]]) -> Positions:
    """The split that tests each labelled row, or -1."""
    folds = np.full(len(splits[0].design), -1)
    for fold, split in enumerate(splits):
        folds[split.test] = fold
    return folds


def strangers(design: Design[Known], rows: Positions, others: Positions) -> Positions:
    """Those of `rows` whose subject has no sample among `others`."""
    return rows[~np.isin(design.subjects[rows], design.subjects[others])]
