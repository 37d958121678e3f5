"""The default search. It aims at accuracy on new samples, which the best training fitness does not give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import comb
from operator import add
from typing import ClassVar

import numpy as np

from fewmark.metrics.estimate import Flags
from fewmark.outcomes.protocols import METRIC
from fewmark.search.admission import admitted
from fewmark.search.beam import Beam
from fewmark.search.cards.classes import ClassCardSearch
from fewmark.search.cards.resampling import N_RESAMPLES
from fewmark.search.cards.search import CardSearch
from fewmark.search.consensus import Consensus
from fewmark.search.exact import with_exact_formula
from fewmark.search.inquiry import Found, Inquiry
from fewmark.search.problem import Choice, Problem
from fewmark.search.sizes import best_size, offers
from fewmark.search.strategy import Strategy, moves_in
from fewmark.settings.search import AutoSettings
from fewmark.settings.signature import DataType
from fewmark.settings.usage import documents, fields_of
from fewmark.signature import Signature
from fewmark.signature.languages import COEFFICIENTS
from fewmark.signature.population import POINTS, Niche, Population

# Those that hold up best on new samples come first.
_SAFEST_DATA_TYPES = ("rank", "log", "zscore", "cut", "prev", "raw")
_SAFEST_LANGUAGES = ("pow2", "ter", "ratio", "bin")
# These two bound the time.
_MOST_CANDIDATES = 1000
_FEW_ENOUGH_TO_TRY_ALL = 100_000


@documents(fields_of(AutoSettings))
class Auto(AutoSettings, Strategy):
    """Learns a stable teacher from many features, and returns the points card that imitates it best.

    A short formula of the classic languages replaces the card only where it wins by far. Asked for languages
    or data types, it imitates in the safest of those or, where few models are possible, tries them all.

    Parameters
    ----------
    {settings}

    Examples
    --------
    >>> Auto(runs=100)
    Auto(runs=100)
    """

    declaration = AutoSettings
    makes_cards: ClassVar[bool] = True

    def find(self, inquiry: Inquiry, niches: Sequence[Niche], *, with_rivals: bool) -> Found:
        if len(inquiry.design.outcome.views) > 1:
            return ClassCardSearch(inquiry, self.runs).found(with_resamples=with_rivals)
        classic = [niche for niche in niches if niche != POINTS]
        if POINTS not in niches:
            found = self._formula(inquiry, classic)
        else:
            search = CardSearch(inquiry, self.runs)
            path = search.best_path()
            found = search.found(path, with_rivals=with_rivals)
            found = with_exact_formula(found, inquiry, classic, path.leaders)
        return replace(found, ranked=[_in_simplest_language(found.ranked[0], classic), *found.ranked[1:]])

    def search(self, problem: Problem) -> Choice:
        """Try every model."""
        return Beam(max_models=10 * _FEW_ENOUGH_TO_TRY_ALL).search(problem)

    def most_candidates(self, n_samples: int) -> int:
        return min(_MOST_CANDIDATES, super().most_candidates(n_samples))

    def default_data_types(self, *, abundances: bool, signed: bool) -> tuple[DataType, ...]:
        if abundances:
            return ("raw", "prev", "log", "rank")
        return ("raw", "zscore", "rank") if signed else ("raw", "log", "zscore", "rank")

    def _formula(self, inquiry: Inquiry, niches: Sequence[Niche]) -> Found:
        problem = Problem(inquiry, niches)
        if _count_models(problem) <= _FEW_ENOUGH_TO_TRY_ALL:
            return problem.found(self.search(problem))
        is_admitted = admitted(inquiry, problem.rng)
        for niche in sorted(range(len(niches)), key=lambda niche: _risk(niches[niche])):
            paths = [self._path(problem, niche, offer & is_admitted) for offer in offers(inquiry)]
            # A ratio needs features of both signs, which the admitted ones may lack.
            paths = paths if any(paths) else [self._path(problem, niche, offer) for offer in offers(inquiry)]
            if path := max(filter(None, paths), key=lambda path: path.model.fits[0], default=None):
                rivals = _variants(problem, path) + path.models
                found = problem.found(Choice(path.model + rivals[rivals.ranking()], path.models))
                return with_exact_formula(found, inquiry, niches, path.consensus.pool)
        return problem.found(problem.fittest())

    def _path(self, problem: Problem, niche: int, is_offered: Flags) -> "_Path | None":
        if is_offered.sum() < problem.space.min_size:
            return None
        consensus = Consensus.learn(problem, niche, self.runs, is_offered)
        models, fidelities = consensus.imitations(niche, problem.space.max_size)
        allowed = np.flatnonzero(problem.fingerprints(models))
        if not len(allowed):
            return None
        models = models[allowed]
        metrics = problem.score(models)[:, METRIC]
        row = best_size(problem.objective, fits=models.fits, metrics=metrics, fidelities=fidelities[allowed])
        return _Path(consensus, models, models[[row]])


@dataclass(frozen=True)
class _Path:
    """A consensus' imitations in one niche, and the one at which more features stop adding."""

    consensus: Consensus
    models: Population
    model: Population


def _risk(niche: Niche) -> tuple[int, int]:
    return _SAFEST_DATA_TYPES.index(niche.data_type), _SAFEST_LANGUAGES.index(niche.language)


def _in_simplest_language(signature: Signature, niches: Sequence[Niche]) -> Signature:
    """A plain sum may have been found among the weighted ones."""
    for language in ("bin", "ter") if signature.language != "ratio" else ():
        is_sayable = set(signature.coefficients.values()) <= set(COEFFICIENTS[language])
        if is_sayable and (language, signature.data_type) in niches:
            return replace(signature, language=language)
    return signature


def _count_models(problem: Problem) -> int:
    n_features = len(problem.candidates.names)
    sizes = range(1, min(problem.space.max_size, 20) + 1)
    options = [len(moves_in(problem, niche)) // n_features for niche in range(len(problem.niches))]
    return sum(comb(n_features, size) * count**size for count in options for size in sizes)


def _variants(problem: Problem, path: _Path) -> Population:
    """What small groups of the runs would have chosen: the rivals that make up the family."""
    n_groups = min(N_RESAMPLES, len(path.consensus.runs))
    niche = int(path.model.niches[0])
    size = int(path.model.sizes[0])
    groups = [slice(group, None, n_groups) for group in range(n_groups)]
    variants = reduce(add, [path.consensus.imitations(niche, size, runs)[0][-1:] for runs in groups])
    problem.score(variants)
    return variants[variants.fits > -np.inf]
