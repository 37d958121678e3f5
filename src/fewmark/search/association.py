"""Score tests of each feature against the outcome, in which a subject counts once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri

from fewmark.cohort.design import Design
from fewmark.cohort.table import column_slices
from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.protocols import Outcome
from fewmark.search.shapes import N_SHAPES, SHAPE_PRIORS, Shapes, Singles
from fewmark.settings.signature import SignatureSettings

_SIGN_FLIPS = 499


@dataclass(frozen=True)
class Association:
    shapes: Shapes
    basis: Singles | None  # of the features that are given, orthonormal

    @classmethod
    def of(cls, shapes: Shapes, given: Positions | None = None) -> Self:
        """Of each feature by itself, or beyond the features that are `given`."""
        if given is None or not len(given):
            return cls(shapes, None)
        curves = shapes.values[given].reshape(-1, len(shapes.design))
        return cls(shapes, _orthonormal(curves * np.sqrt(shapes.weights).astype(np.float32)))

    @cached_property
    def z(self) -> Floats:
        """(features, shapes), positive where a higher value goes with a higher outcome."""
        columns = np.arange(len(self.shapes.columns))
        sums = [terms.sum(axis=1, dtype=np.float64) for terms in self._terms(columns)]
        return np.concatenate(sums).reshape(self.shapes.values.shape[:2])

    def _terms(self, wanted: Positions) -> Iterator[Singles]:
        """(columns, subjects), a few of the wanted columns at a time. Each row adds up to its z statistic."""
        shapes = self.shapes
        root = np.sqrt(shapes.weights).astype(np.float32)
        contrast = shapes.contrast.astype(np.float32) * root
        n_spent = shapes.nuisance.n_terms
        if self.basis is not None:
            contrast -= (contrast @ self.basis.T) @ self.basis
            n_spent += len(self.basis)
        for part in column_slices((len(root), len(wanted))):
            columns = shapes.columns[wanted[part]]
            columns *= root
            if self.basis is not None:
                columns -= (columns @ self.basis.T) @ self.basis
            spreads = np.einsum("ij,ij->i", columns, columns)
            terms = _by_subject(np.multiply(columns, contrast, out=columns), shapes.subjects)
            # The sandwich variance allows for repeats, but is too small for a feature that few subjects have.
            # The variance under permutation is right for those.
            sandwich = np.einsum("ij,ij->i", terms, terms)
            permutation = spreads * (contrast @ contrast) / max(len(contrast) - n_spent, 1)
            variances = np.maximum(sandwich, permutation)
            is_left = (spreads > 1e-4) & (contrast @ contrast > 1e-8)
            terms *= np.where(is_left, 1 / np.sqrt(variances + 1e-30), 0)[:, None]
            yield terms

    def p_values(self, directions: Floats | None = None) -> Floats:
        """Two-sided, with a weighted Bonferroni correction for trying three shapes.

        With `directions`, a shape that points the other way counts for nothing.
        """
        strength = np.abs(self.z) if directions is None else self.z * directions[:, None]
        return np.minimum((2 * ndtr(-strength) / SHAPE_PRIORS).min(axis=1), 1)

    def enrichment(self, features: Positions, n_unseen: int, rng: np.random.Generator) -> float:
        """The p-value that these features together hold no signal, from random sign flips by subject.

        They are the best of a table that has `n_unseen` more. Only statistics above the level at which
        they were picked count, and the flips' sums are scaled up to the whole table.
        """
        share_seen = len(features) / (len(features) + n_unseen)
        level = max(float(ndtri(share_seen / 2)) ** 2, 1.0)
        signs = rng.choice(np.array([-1, 1], dtype=np.float32), (self.shapes.design.n_subjects, _SIGN_FLIPS))
        flipped = np.concatenate([terms @ signs for terms in self._terms(N_SHAPES * features)])
        found = np.maximum(self.z[features, 0] ** 2 - level, 0).sum()
        by_chance = np.maximum(flipped**2 - level, 0).sum(axis=0) / share_seen
        return float(1 + np.sum(by_chance >= found)) / (1 + _SIGN_FLIPS)


def adjusted_screening(
    design: Design[Outcome], settings: SignatureSettings, values: Floats
) -> tuple[Floats, Floats, Floats]:
    """As `Objective.screen`, but beyond what the design is adjusted for, and by the best of its views."""
    shapes = Shapes.of(np.ascontiguousarray(values.T), design, settings, ranks_only=True)
    by_view = np.array([Association.of(view).z[:, 0] for view in shapes.views])
    z = np.take_along_axis(by_view, np.abs(by_view).argmax(axis=0)[None], axis=0)[0]
    return z, np.abs(z), np.minimum(2 * ndtr(-np.abs(z)) * len(by_view), 1)


def false_discovery_rates(p_values: Floats, n_tested: int) -> Floats:
    """Benjamini and Hochberg's, where these are some of `n_tested` p-values and the others count as 1."""
    order = np.argsort(p_values, kind="stable")
    rates = p_values[order] * max(n_tested, len(order)) / np.arange(1, len(order) + 1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return np.minimum(adjusted, 1)


def _orthonormal(rows: Singles) -> Singles:
    _, sizes, basis = np.linalg.svd(rows, full_matrices=False)
    return basis[sizes > 1e-3]


def _by_subject(terms: Singles, subjects: Positions) -> Singles:
    n_rows = len(subjects)
    if subjects.max() + 1 == n_rows:
        return terms
    membership = csr_array((np.ones(n_rows, dtype=np.float32), (np.arange(n_rows), subjects)))
    return np.ascontiguousarray(terms @ membership)
