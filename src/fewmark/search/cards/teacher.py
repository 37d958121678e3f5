"""The teacher: a score of many features that is more accurate than any card, and smooth enough to imitate."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.search.boosting import boost
from fewmark.search.preselection import Candidates
from fewmark.search.shapes import N_SHAPES, SHAPE_PRIORS, Shapes
from fewmark.search.workers import Workers

_ROWS_PER_BLOCK = 2048  # both products of a step then read a block from the cache
_RIDGE = 1.5  # times columns over rows, which is the best penalty where they explain 40% of the outcome


@dataclass(frozen=True)
class Teacher:
    """The mean of boosting, which suits a few strong markers, and a ridge, which suits many weak ones."""

    shapes: Shapes
    coefficients: Floats  # (features, shapes)

    @classmethod
    def learn(cls, shapes: Shapes, appeal: Floats, seeds: np.ndarray, workers: Workers) -> Self:
        """`appeal` is each feature's prior weight; one of 0 is left out."""
        by_column = np.outer(appeal, SHAPE_PRIORS).ravel()
        runs = boost(shapes.columns, by_column, shapes, seeds, workers, int(np.count_nonzero(appeal)))
        halves = [
            _of_unit_spread(half, shapes) for half in (runs.mean(axis=0), _ridge(shapes, by_column, workers))
        ]
        return cls(shapes, np.mean(halves, axis=0).reshape(-1, N_SHAPES))

    def scores(self) -> Floats:
        return _scores(self.coefficients.ravel(), self.shapes)

    def parts(self, features: Positions) -> Floats:
        """What each of these features adds to each row's score (features, rows)."""
        return np.einsum("fs,fsr->fr", self.coefficients[features], self.shapes.values[features])

    def unadjusted_parts(self, features: Positions) -> Floats:
        """The same functions of the features' own values, as a new sample would be scored."""
        curves = self.shapes.unadjusted
        if curves is None:
            return self.parts(features)
        return np.einsum("fs,fsr->fr", self.coefficients[features], curves[features])

    def importances(self) -> Floats:
        """About the spread of each feature's part, as a feature's shapes have correlations near 0.7."""
        total = self.coefficients.sum(axis=1)
        return np.sqrt(0.7 * total**2 + 0.3 * np.square(self.coefficients).sum(axis=1))


def appeal_of(candidates: Candidates, is_offered: Flags) -> Floats:
    """Beforehand, the clinical variables are expected to tell as much as all the other features together."""
    appeal = (candidates.priors + 1e-9) * is_offered
    is_clinical = candidates.is_clinical
    appeal[is_clinical] *= max(np.sum(~is_clinical) / max(is_clinical.sum(), 1), 1)
    return appeal


def _scores(coefficients: Floats, shapes: Shapes) -> Floats:
    return (coefficients.astype(np.float32) @ shapes.columns).astype(np.float64)


def _of_unit_spread(coefficients: Floats, shapes: Shapes) -> Floats:
    variance = _scores(coefficients, shapes) ** 2 @ shapes.weights
    return coefficients / np.sqrt(variance) if variance > 0 else coefficients


def _ridge(shapes: Shapes, appeal: Floats, workers: Workers) -> Floats:
    """By conjugate gradients, which take few steps under so strong a penalty, whatever the table's shape."""
    columns = shapes.columns
    weights = shapes.weights.astype(np.float32)
    scales = np.sqrt(appeal / appeal[appeal > 0].mean()).astype(np.float32)
    penalty = _RIDGE * np.count_nonzero(appeal) / len(weights)

    by_block = np.empty((ceil(len(weights) / _ROWS_PER_BLOCK), len(columns)), dtype=np.float32)

    def times(coefficients: np.ndarray) -> np.ndarray:
        def of_block(block: int) -> None:
            rows = slice(block * _ROWS_PER_BLOCK, (block + 1) * _ROWS_PER_BLOCK)
            scores = (scales * coefficients) @ columns[:, rows]
            by_block[block] = columns[:, rows] @ (weights[rows] * scores)

        workers.each(of_block, range(len(by_block)))
        return scales * by_block.sum(axis=0) + np.float32(penalty) * coefficients

    contrast = shapes.contrast.astype(np.float32)
    system = LinearOperator((len(columns), len(columns)), times, dtype=np.float32)
    solution, _ = cg(system, scales * (columns @ (weights * contrast)), rtol=1e-3, maxiter=100)
    return (scales * solution).astype(np.float64)
