"""Simulated annealing in every niche, then a local search."""

import numpy as np

from fewmark.search.problem import Choice, Problem, Seen
from fewmark.search.strategy import Strategy, breed, grown, moves_in, spawn
from fewmark.settings.search import AnnealSettings
from fewmark.settings.usage import documents, fields_of
from fewmark.signature.population import Population, unpack

_MOST_NEIGHBOURS = 4000


@documents(fields_of(AnnealSettings))
class Anneal(AnnealSettings, Strategy):
    """Chains of small random moves that accept a loss less often as they cool.

    The best model of each niche then climbs until no drop, and no addition or swap of a well-ranked feature,
    improves it.

    Parameters
    ----------
    {settings}

    Examples
    --------
    >>> Anneal(steps=200)
    Anneal(steps=200)
    """

    declaration = AnnealSettings

    def search(self, problem: Problem) -> Choice:
        n_chains = self.chains * len(problem.niches)
        chains, proposals = np.arange(n_chains), np.arange(n_chains, 2 * n_chains)
        population = problem.new_population(2 * n_chains)
        spawn(problem, population, chains, Seen(n_chains))
        best, parents = population[chains], np.column_stack([chains, chains])
        temperatures = np.geomspace(self.initial_temperature, self.final_temperature, self.steps)
        for step, temperature in enumerate(temperatures):
            problem.share_done = step / self.steps
            breed(problem, population, proposals, parents, np.zeros(n_chains), Seen(n_chains))
            tolerated = temperature * problem.rng.standard_exponential(n_chains)
            accepted = population.fits[proposals] > population.fits[chains] - tolerated
            population[chains[accepted]] = population[proposals[accepted]]
            improved = chains[population.fits[chains] > best.fits]
            best[improved] = population[improved]
        ranked = best.ranking(np.flatnonzero(best.fits > -np.inf))
        for row in ranked[np.unique(best.niches[ranked], return_index=True)[1]]:
            _climb(problem, best[[row]])
        return problem.fittest()


def _climb(problem: Problem, current: Population) -> None:
    """Steepest ascent from one scored model."""
    while True:
        neighbours = _neighbours(problem, current)
        problem.score(neighbours)
        if not len(neighbours) or neighbours.fits.max() <= current.fits[0]:
            return
        current = neighbours[[neighbours.fits.argmax()]]


def _neighbours(problem: Problem, current: Population) -> Population:
    model, niche = current.model(0), int(current.niches[0])
    moves = moves_in(problem, niche)[: max(_MOST_NEIGHBOURS // len(model), 100)]
    optional = np.flatnonzero(unpack(model)[0] >= problem.space.n_required)
    shorter = np.array([np.delete(model, place) for place in optional], dtype=np.int32)
    shorter = shorter.reshape(len(optional), len(model) - 1)
    dropped = Population.of_one_size(shorter, niche, problem.width)
    return dropped + grown(problem, shorter, moves, niche) + grown(problem, model[None], moves, niche)
