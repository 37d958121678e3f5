"""Taking out of any values what the matched sets and the adjustment's columns explain."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.protocols import Outcome


@dataclass(frozen=True)
class Nuisance:
    """A weighted regression. Without sets or columns it only takes out the mean."""

    weights: Floats
    sets: Positions | None
    basis: Floats  # (terms, rows), orthonormal under the weights, and centred

    @classmethod
    def of(cls, design: Design[Outcome], weights: Floats) -> Self:
        sets = None if design.sets is None else np.unique(design.sets, return_inverse=True)[1]
        plain = cls(weights, sets, np.empty((0, len(weights))))
        if design.adjustment is None:
            return plain
        terms = plain.removed(design.adjustment.basis().T.copy())
        _, sizes, basis = np.linalg.svd(terms * np.sqrt(weights), full_matrices=False)
        return cls(weights, sets, basis[sizes > 1e-6] / np.sqrt(weights))

    @property
    def n_terms(self) -> int:
        return len(self.basis) + (1 if self.sets is None else int(self.sets.max()) + 1)

    def removed(self, values: NDArray[Any]) -> NDArray[Any]:
        """From each row of `values`, in place."""
        weights = self.weights.astype(values.dtype)
        if self.sets is None:
            values -= (values @ weights)[:, None]
        else:
            shares = (weights / np.bincount(self.sets, weights)[self.sets]).astype(values.dtype)
            means = values @ csr_array((shares, (np.arange(len(weights)), self.sets)))
            values -= means[:, self.sets]
        if len(self.basis):
            basis = self.basis.astype(values.dtype)
            values -= (values @ (basis * weights).T) @ basis
        return values
