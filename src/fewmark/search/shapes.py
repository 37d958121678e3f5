"""Each feature as three rising curves of its rank, which the default search and the evidence work on.

The rank itself suits a shift of the whole distribution. Its fourth power suits a marker that is raised in
only some cases, and the mirror image of that suits one that is lowered in some.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.design import Design
from fewmark.cohort.table import column_slices
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.ranktest import CELLS_PER_BLOCK, mid_ranks
from fewmark.outcomes.protocols import Aim, Loss, Objective, Outcome
from fewmark.outcomes.squared_loss import SquaredLoss
from fewmark.search.nuisance import Nuisance
from fewmark.search.workers import Workers
from fewmark.settings.signature import SignatureSettings

Singles = NDArray[np.float32]

SHAPE_PRIORS = np.array([0.7, 0.15, 0.15])  # most markers show best in the plain rank
N_SHAPES = len(SHAPE_PRIORS)


@dataclass(frozen=True)
class Shapes:
    values: Singles  # (features, shapes, rows): what the nuisance leaves, standardised; 0 for a constant
    design: Design[Outcome]
    settings: SignatureSettings
    # Where the design is adjusted, the curves as they were, on the same scale. A card is made of those.
    unadjusted: Singles | None = None

    @classmethod
    def of(
        cls,
        values: Floats,
        design: Design[Outcome],
        settings: SignatureSettings,
        *,
        ranks_only: bool = False,
        workers: Workers | None = None,
    ) -> Self:
        """`values` is (features, rows)."""
        curves = np.empty((len(values), 1 if ranks_only else N_SHAPES, len(design)), dtype=np.float32)
        blocks = column_slices(values.T.shape, CELLS_PER_BLOCK)

        def fill(block: slice) -> None:
            ranks = curves[block, 0] = mid_ranks(values[block]).astype(np.float32)
            if not ranks_only:
                curves[block, 1] = np.square(np.square(ranks))
                curves[block, 2] = -np.square(np.square(1 - ranks))

        if workers:
            workers.each(fill, blocks)
        else:
            for block in blocks:
                fill(block)
        return cls._standardised(curves, design, settings)

    def take_rows(self, rows: Flags) -> Self:
        curves = self.values if self.unadjusted is None else self.unadjusted
        return self._standardised(
            curves.take(np.flatnonzero(rows), axis=2), self.design.take(rows), self.settings
        )

    @property
    def views(self) -> list[Self]:
        """The same curves, for each score of a card."""
        return [replace(self, design=replace(self.design, outcome=one)) for one in self.design.outcome.views]

    @property
    def columns(self) -> Singles:
        """(features × shapes, rows)."""
        return self.values.reshape(-1, len(self.design))

    @property
    def ranks(self) -> Singles:
        return self.values[:, 0]

    @cached_property
    def objective(self) -> Objective:
        return self.design.outcome.objective(self.design.groups, self.settings)

    @cached_property
    def aim(self) -> Aim | None:
        """An aim looks at the outcome as it is, so it would undo an adjustment."""
        return None if self.design.is_adjusted else self.objective.aim(self.weights)

    @cached_property
    def subjects(self) -> Positions:
        """Numbered from 0."""
        return np.unique(self.design.subjects, return_inverse=True)[1]

    @cached_property
    def weights(self) -> Floats:
        """They add up to 1. Repeats of a subject count for more than one sample, and less than as many."""
        weights = 1 / np.sqrt(np.bincount(self.subjects))[self.subjects]
        return weights / weights.sum()

    @cached_property
    def nuisance(self) -> Nuisance:
        return Nuisance.of(self.design, self.weights)

    @cached_property
    def contrast(self) -> Floats:
        """The outcome as a number for each row: what the nuisance leaves of it, with a spread of 1."""
        whole = self.objective.contrast()
        left = self.nuisance.removed(whole[None].copy())[0]
        variance = left**2 @ self.weights
        if variance <= 1e-9 * np.var(whole):
            raise FewmarkError(
                "The columns that are adjusted for explain the outcome, so nothing can be learned"
            )
        return left / np.sqrt(variance)

    @property
    def loss(self) -> Loss:
        """A regression on what is left of both sides is exact only under least squares."""
        if self.design.is_adjusted:
            return SquaredLoss(self.contrast.astype(np.float32), self.weights.astype(np.float32))
        return self.objective.loss(self.weights)

    @classmethod
    def _standardised(cls, curves: Singles, design: Design[Outcome], settings: SignatureSettings) -> Self:
        """In place."""
        shapes = cls(curves, design, settings, curves.copy() if design.is_adjusted else None)
        columns = shapes.nuisance.removed(shapes.columns)
        weights = shapes.weights.astype(np.float32)
        variances = np.concatenate(
            [np.square(columns[part]) @ weights for part in column_slices(columns.T.shape)]
        )
        # What is left of a constant is rounding.
        factors = np.where(variances > 1e-7, 1 / np.sqrt(variances + 1e-30), 0).reshape(len(curves), -1, 1)
        curves *= factors
        if shapes.unadjusted is not None:
            shapes.unadjusted[:] *= factors
        return shapes
