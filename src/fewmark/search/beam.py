"""A beam search: models of each size are made from the best of the size before."""

from functools import lru_cache
from itertools import chain, combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from fewmark.search.problem import Choice, Problem, Seen
from fewmark.search.strategy import Strategy, grown, moves_in
from fewmark.settings.search import BeamSettings
from fewmark.settings.usage import documents, fields_of
from fewmark.signature.languages import COEFFICIENTS
from fewmark.signature.population import Population, unpack

Genes = NDArray[np.int32]


@documents(fields_of(BeamSettings))
class Beam(BeamSettings, Strategy):
    """Searches each niche by size, without randomness.

    `forward` adds one feature to each of the best models. `exhaustive` keeps the signed features of the best
    models, as many as `max_models` allows, and tries every subset of them.

    Parameters
    ----------
    {settings}

    Examples
    --------
    >>> Beam(width=5)
    Beam(width=5)
    """

    declaration = BeamSettings

    def search(self, problem: Problem) -> Choice:
        for niche in range(len(problem.niches)):
            problem.share_done = niche / len(problem.niches)
            self.search_niche(problem, niche, moves_in(problem, niche), problem.space.max_size)
        return problem.fittest()

    def search_niche(self, problem: Problem, niche: int, moves: Genes, max_size: int) -> list[Population]:
        """Build models from these genes, and return the best of each size."""
        features, n_required = unpack(moves)[0], problem.space.n_required
        free = moves[features >= n_required]
        best, leaders = np.empty((1, 0), dtype=np.int32), []
        for size in range(1, min(max_size, len(np.unique(features))) + 1):
            if size <= n_required:
                required = moves[features == size - 1]
                models = grown(problem, best[: max(self.max_models // len(required), 1)], required, niche)
            else:
                models = problem.new_population(0)
                if self.method == "exhaustive" and size > n_required + 1:
                    free = _in_order_of_use(best[: self.width, n_required:], free)
                    models = self._subsets(problem, best[0, :n_required], free, size, niche)
                # The kept genes may be of too few features to make a subset.
                models = models or self._forward(problem, best, free, niche)
            most = max(self.max_models // max(len(free), 1), self.width)
            kept = _best(problem, models, most, is_stem=size <= n_required and size < max_size)
            if not len(kept):
                break
            best = kept.genes[:, :size]
            leaders.append(kept[:1])
        return leaders

    def _forward(self, problem: Problem, best: Genes, free: Genes, niche: int) -> Population:
        n_offered = self.max_models // min(self.width, len(best))
        offered = free[: max(n_offered, len(COEFFICIENTS["pow2"]) * (best.shape[1] + 1))]
        return grown(problem, best[: max(self.max_models // len(offered), self.width)], offered, niche)

    def _subsets(self, problem: Problem, required: Genes, free: Genes, size: int, niche: int) -> Population:
        count = kept = size - len(required)
        while kept < len(free) and comb(kept + 1, count) <= self.max_models:
            kept += 1
        subsets = free[_combinations(kept, count)]
        features = np.sort(unpack(subsets)[0], axis=1)
        subsets = subsets[(features[:, 1:] != features[:, :-1]).all(axis=1)]
        genes = np.hstack([np.tile(required, (len(subsets), 1)), subsets])
        return Population.of_one_size(genes, niche, problem.width)


def _best(problem: Problem, models: Population, most: int, *, is_stem: bool) -> Population:
    """Score the models, and return the best. Stems, of required features only, are all worth growing."""
    prints = problem.fingerprints(models)
    rows = np.flatnonzero(Seen(len(models)).admit(prints))
    if len(rows):
        problem.score(models, rows)
    if is_stem or not len(rows):
        # Not allowed yet, as a ratio with one side is not, but still the way to larger models.
        unfinished = np.flatnonzero(prints == 0)
        problem.assess(models, unfinished)
        rows = np.concatenate([rows, unfinished])
    if len(rows) > most:
        rows = rows[models.fits[rows] >= np.partition(models.fits[rows], -most)[-most]]
    return models[models.ranking(rows)[:most]]


def _in_order_of_use(best: Genes, moves: Genes) -> Genes:
    """The moves, with those that the best models use first."""
    ordered = np.concatenate([best.ravel(), moves])
    return ordered[np.sort(np.unique(ordered, return_index=True)[1])]


@lru_cache(maxsize=64)
def _combinations(n: int, count: int) -> NDArray[np.int32]:
    return np.fromiter(chain.from_iterable(combinations(range(n), count)), dtype=np.int32).reshape(-1, count)
