"""For the classic languages: a dense, stable score of many features, and the formulas that imitate it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fewmark.search import _consensus_kernels as kernels
from fewmark.search.boosting import boost, draw_seeds
from fewmark.search.problem import Problem
from fewmark.search.sizes import FAITHFULNESS, pool_size
from fewmark.signature.languages import COEFFICIENTS
from fewmark.signature.population import Population, pack

Values = NDArray[np.float64]

_FIRST_WEIGHT = 16


@dataclass(frozen=True)
class Consensus:
    """The mean of many boosting runs on one data type. Each step of a run sees a few random features."""

    problem: Problem
    standardised: NDArray[np.float32]  # (features, samples)
    sds: Values
    runs: Values  # (runs, features)
    is_offered: NDArray[np.bool_]

    @classmethod
    def learn(cls, problem: Problem, niche: int, n_runs: int, is_offered: NDArray[np.bool_]) -> Self:
        values = problem.values_in(niche)
        centred = values - values.mean(axis=1, keepdims=True)
        sds = np.sqrt(np.einsum("ij,ij->i", centred, centred) / values.shape[1])
        is_varied = values.min(axis=1) < values.max(axis=1)
        standardised = (centred / np.where(is_varied, sds, np.inf)[:, None]).astype(np.float32)
        appeal = problem.candidates.priors * (is_offered & is_varied)
        seeds = draw_seeds(problem.rng, n_runs)
        runs = boost(standardised, appeal, problem.inquiry.shapes, seeds, problem.workers, is_offered.sum())
        return cls(problem, standardised, np.where(is_varied, sds, 1.0), runs, is_offered)

    @cached_property
    def pool(self) -> NDArray[np.intp]:
        """The features that a signature is made from: the required ones, then the weightiest."""
        weight = np.where(self.is_offered, np.abs(self.runs.mean(axis=0)), -1.0)
        weight[: self.problem.space.n_required] = np.inf
        ranked = np.argsort(-weight, kind="stable")
        size = pool_size(self.problem.space.max_size)
        return ranked[: min(size, max(int(np.sum(weight >= 0)), self.problem.space.min_size, 2))]

    @cached_property
    def _gram(self) -> Values:
        """Covariances in the pool. The ridge makes a signature spread its weight as the consensus does."""
        values, sds = self.standardised[self.pool].astype(np.float64), self.sds[self.pool]
        correlations = np.einsum("is,js->ij", values, values) / values.shape[1]
        return (correlations + FAITHFULNESS * np.eye(len(sds))) * np.outer(sds, sds)

    def imitations(self, niche: int, max_size: int, runs: slice = slice(None)) -> tuple[Population, Values]:
        """A model of each size, and how well each correlates with the mean of these runs."""
        language = self.problem.niches[niche].language
        target, norm = self._target(self.runs[runs].mean(axis=0))
        # Starting in the middle of the range leaves room for heavier and for lighter features.
        options = np.array(
            sorted(COEFFICIENTS[language], key=lambda c: abs(np.log2(abs(c) / _FIRST_WEIGHT))), float
        )
        path = np.zeros((min(max_size, len(self.pool)), len(self.pool)))
        n_required, work = self.problem.space.n_required, np.zeros((2, len(self.pool)))
        kernels.imitate(self._gram, target, options, n_required, language == "ratio", work, path)
        spread = np.einsum("ki,ki->k", np.einsum("ki,ij->kj", path, self._gram), path)
        fidelity = (path * target).sum(axis=1) / np.sqrt(spread * norm + 1e-300)
        models = [(niche, self._genes(weights)) for weights in path]
        return Population.of(models, self.problem.width), fidelity

    def _target(self, coefficients: Values) -> tuple[Values, float]:
        """The consensus' covariance with each feature of the pool, and its own variance."""
        used = np.flatnonzero(coefficients)
        scores = np.einsum("i,is->s", coefficients[used].astype(np.float32), self.standardised[used])
        covariances = np.einsum("is,s->i", self.standardised[self.pool], scores) / len(scores)
        variance = float(np.mean(scores**2) + FAITHFULNESS * np.sum(coefficients**2))
        return (covariances + FAITHFULNESS * coefficients[self.pool]) * self.sds[self.pool], variance

    def _genes(self, weights: Values) -> NDArray[np.int32]:
        used = np.flatnonzero(weights)
        return pack(self.pool[used], weights[used])
