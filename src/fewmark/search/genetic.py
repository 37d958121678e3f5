"""A genetic search across all niches at once."""

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError
from fewmark.search.problem import Choice, Problem, Seen
from fewmark.search.strategy import NO_MUTATION, Strategy, breed, spawn
from fewmark.settings.search import GeneticSettings
from fewmark.settings.usage import documents, fields_of
from fewmark.signature.population import Population

_GENERATIONS_TO_SIZE_FOR = 100


@documents(fields_of(GeneticSettings))
class Genetic(GeneticSettings, Strategy):
    """Keeps the best models overall, the best of each niche and some at random, and breeds the rest anew.

    No model is scored twice. It maximises the training fitness, so it overfits more than `Auto`.

    Parameters
    ----------
    {settings}

    Examples
    --------
    >>> Genetic(generations=50)
    Genetic(generations=50)
    """

    declaration = GeneticSettings

    def search(self, problem: Problem) -> Choice:
        if self.select_elite + self.select_niche + self.select_random >= 1:
            raise FewmarkError("select_elite, select_niche and select_random should add up to less than 1")
        population = problem.new_population(self.population_size)
        seen = Seen(self.population_size * min(self.generations, _GENERATIONS_TO_SIZE_FOR) * 2 // 3)
        spawn(problem, population, np.arange(len(population)), seen)
        record, stale = population.fits.max(), 0
        for generation in range(self.generations):
            problem.share_done = generation / self.generations
            if record == -np.inf or stale == self.patience:
                break
            self._next_generation(problem, population, seen)
            best = population.fits.max()
            record, stale = max(best, record), 0 if best > record else stale + 1
        return problem.fittest()

    def _next_generation(self, problem: Problem, population: Population, seen: Seen) -> None:
        is_kept = self._selected(problem, population)
        rows = np.flatnonzero(~is_kept)
        parents = problem.rng.choice(np.flatnonzero(is_kept), (len(rows), 2))
        mutates = problem.rng.random(len(rows)) < self.mutated_children
        breed(problem, population, rows, parents, np.where(mutates, self.mutated_features, NO_MUTATION), seen)

    def _selected(self, problem: Problem, population: Population) -> NDArray[np.bool_]:
        size = len(population)
        # As small whole numbers, a stable sort is several times as fast.
        levels = np.unique(-population.fits, return_inverse=True)[1].astype(np.min_scalar_type(size))
        ranked = np.argsort(levels, kind="stable")
        ranked = ranked[population.fits[ranked] > -np.inf]
        elite, rest = np.split(ranked, [max(int(self.select_elite * size), 1)])
        is_kept = np.zeros(size, dtype=bool)
        is_kept[elite] = True
        niches = population.niches[rest]
        for niche in range(len(problem.niches)):
            is_kept[rest[niches == niche][: int(self.select_niche * size / len(problem.niches))]] = True
        rest = rest[~is_kept[rest]]
        is_kept[problem.rng.choice(rest, min(int(self.select_random * size), len(rest)), replace=False)] = (
            True
        )
        return is_kept
