"""Each feature as three rising curves of its rank, which the default search and the evidence work on.

The rank itself suits a shift of the whole distribution. Its fourth power suits a marker that is raised in
only some cases, and the mirror image of that suits one that is lowered in some.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.ranktest import mid_ranks
from fewmark.outcomes.protocols import Aim, Objective, Outcome
from fewmark.settings.signature import SignatureSettings

Singles = NDArray[np.float32]

SHAPE_PRIORS = np.array([0.7, 0.15, 0.15])  # most markers show best in the plain rank
N_SHAPES = len(SHAPE_PRIORS)


@dataclass(frozen=True)
class Shapes:
    values: Singles  # (features, shapes, rows), standardised; 0 for a constant
    design: Design[Outcome]
    settings: SignatureSettings

    @classmethod
    def of(cls, values: Floats, design: Design[Outcome], settings: SignatureSettings) -> Self:
        """`values` is (features, rows)."""
        ranks = mid_ranks(values).astype(np.float32)
        curves = np.empty((len(values), N_SHAPES, len(design)), dtype=np.float32)
        curves[:, 0] = ranks
        curves[:, 1] = np.square(np.square(ranks))
        curves[:, 2] = -np.square(np.square(1 - ranks))
        return cls(curves, design, settings)._standardised()

    def take_rows(self, rows: Flags) -> Self:
        values = np.compress(rows, self.values, axis=2)
        return type(self)(values, self.design.take(rows), self.settings)._standardised()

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
        return self.objective.aim(self.weights)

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
    def contrast(self) -> Floats:
        """The outcome as a number for each row, centred."""
        return self.centred(self.objective.contrast())

    def centred(self, values: Floats) -> Floats:
        """Along the last axis."""
        return values - (values @ self.weights.astype(values.dtype))[..., None]

    def _standardised(self) -> Self:
        """In place."""
        columns = self.columns
        weights = self.weights.astype(np.float32)
        columns -= (columns @ weights)[:, None]
        variances = np.square(columns) @ weights
        # What is left of a constant is rounding.
        columns *= np.where(variances > 1e-9, 1 / np.sqrt(variances + 1e-30), 0)[:, None]
        return self
