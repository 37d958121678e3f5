"""What the search strategies share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from fewmark.search import _operators as operators
from fewmark.search.inquiry import Found, Inquiry
from fewmark.search.problem import Choice, Problem, Seen
from fewmark.settings.signature import DataType
from fewmark.signature.population import Niche, Population, pack

NO_MUTATION = -1.0

_MOST_CELLS = 20_000_000


class Strategy(BaseEstimator, ABC):
    """A way to find signatures. It holds settings only; a `Problem` holds the state of a search."""

    declaration: ClassVar[type]

    makes_cards: ClassVar[bool] = False

    def find(self, inquiry: Inquiry, niches: Sequence[Niche], *, with_rivals: bool) -> Found:
        """After Ctrl-C it gives the best so far, marked as interrupted."""
        problem = Problem(inquiry, niches)
        try:
            return problem.found(self.search(problem))
        except KeyboardInterrupt:
            if not len(problem.best):
                raise
            return replace(problem.found(problem.fittest()), is_interrupted=True)

    @abstractmethod
    def search(self, problem: Problem) -> Choice:
        """Make models, score them through `problem`, and choose."""

    def most_candidates(self, n_samples: int) -> int:
        """How many of the best-ranked features to search, which bounds the memory."""
        return _MOST_CELLS // n_samples

    def default_data_types(self, *, abundances: bool, signed: bool) -> tuple[DataType, ...]:
        if abundances:
            return ("raw", "prev", "log")
        return ("raw", "zscore", "rank", "cut") if signed else ("raw", "log", "zscore", "rank", "cut")


def breed(
    problem: Problem,
    population: Population,
    rows: NDArray[np.intp],
    parents: NDArray[np.intp],
    mutation_rates: NDArray[np.float64],
    seen: Seen,
) -> None:
    """Replace `rows` by scored children of `parents` (rows, 2). A child seen before gets the fit -inf."""
    seeds = problem.rng.integers(2**64, size=len(rows), dtype=np.uint64)
    prints = np.empty(len(rows), dtype=np.uint64)

    def run(part: slice) -> None:
        models = population.arrays[:3]
        arguments = rows[part], parents[part], mutation_rates[part], seeds[part], seen.table, prints[part]
        operators.breed(problem.space, *models, *arguments)

    problem.workers.spread(run, len(rows), 100)
    population.fits[rows] = -np.inf
    new = rows[seen.admit(prints)]
    # One data type at a time keeps its table in the processor's cache.
    data_types = problem.tables.data_type.astype(np.uint8)[population.niches[new]]
    problem.score(population, new[np.argsort(data_types, kind="stable")])


def spawn(problem: Problem, population: Population, rows: NDArray[np.intp], seen: Seen) -> None:
    """Replace `rows` by scored random models, shared evenly among the niches."""
    population.niches[rows] = np.arange(len(rows)) % len(problem.niches)
    breed(problem, population, rows, np.full((len(rows), 2), -1), np.full(len(rows), NO_MUTATION), seen)


def moves_in(problem: Problem, niche: int) -> NDArray[np.int32]:
    """The genes that a model of this niche may gain, those of the best-ranked features first."""
    sizes = operators.FIRST_POW2_SIZE * np.array([1, 2, 0.5, 4, 0.25, 8, 16])
    language = problem.niches[niche].language
    directions = problem.candidates.directions[:, None]
    features = np.arange(len(directions))[:, None]
    if language == "bin":
        return pack(features, 1).ravel()
    return pack(
        features, directions * (np.append(sizes, -sizes) if language == "pow2" else np.array([1, -1]))
    ).ravel()


def grown(problem: Problem, parents: NDArray[np.int32], moves: NDArray[np.int32], niche: int) -> Population:
    """Every parent (rows, size) with every move added, unscored."""
    size = parents.shape[1]
    children = problem.new_population(len(parents) * len(moves))
    children.sizes[:], children.niches[:] = size + 1, niche
    return children[: operators.grow(np.ascontiguousarray(parents), size, moves, children.genes)]
