"""The default search. It aims at accuracy on new samples, which the best training fitness does not give."""

from dataclasses import dataclass
from functools import reduce
from math import comb, log
from operator import add

import numpy as np
from numpy.typing import NDArray

from fewmark.outcomes.protocols import METRIC
from fewmark.search.beam import Beam
from fewmark.search.consensus import Consensus
from fewmark.search.problem import Choice, Problem
from fewmark.search.strategy import Strategy, moves_in
from fewmark.settings.search import AutoSettings
from fewmark.settings.signature import DataType
from fewmark.settings.usage import documents, fields_of
from fewmark.signature.population import Population, unpack

_SAFEST_DATA_TYPES = ("rank", "log", "zscore", "cut", "prev", "raw")
_SAFEST_LANGUAGES = ("pow2", "ter", "ratio", "bin")
_MOST_CANDIDATES = 1000
_FEW_ENOUGH_TO_TRY_ALL = 100_000
_AS_GOOD = 0.001
_LUCK = 0.5
_COST_OF_DOUBT = 0.001
_SATURATED = 0.995
_SHORTLIST, _SHORT = 12, 8
_RIVALS = 30


@dataclass(frozen=True)
class _Path:
    """A consensus' imitations in one niche, and the size at which more features stop adding."""

    consensus: Consensus
    models: Population
    row: int
    metric: float

    @property
    def model(self) -> Population:
        return self.models[[self.row]]

    @property
    def fit(self) -> float:
        return float(self.models.fits[self.row])

    @property
    def niche(self) -> int:
        return int(self.models.niches[self.row])

    @property
    def features(self) -> set[int]:
        return set(unpack(self.models.model(self.row))[0].tolist())


@documents(fields_of(AutoSettings))
class Auto(AutoSettings, Strategy):
    """Averages many boosting runs into a stable consensus, and returns the signature that imitates it best.

    The safest niche on offer, by default pow2 on ranks, stands unless a simpler niche does as well, or a
    short formula fits so much better that chance cannot explain it. Where few models are possible, all are
    tried.

    Parameters
    ----------
    {settings}

    Examples
    --------
    >>> Auto(runs=100)
    Auto(runs=100)
    """

    declaration = AutoSettings

    def search(self, problem: Problem) -> Choice:
        if _count_models(problem) <= _FEW_ENOUGH_TO_TRY_ALL:
            return Beam(max_models=10 * _FEW_ENOUGH_TO_TRY_ALL).search(problem)
        paths = self._paths(problem)
        if not paths:
            return problem.fittest()
        path = _simplest_as_good(problem, paths)
        chosen = _convincing_short_model(problem, path) or path.model
        rivals = reduce(add, [self._variants(problem, path), path.models, *(other.model for other in paths)])
        return Choice(chosen + rivals[rivals.ranking()], path.models + chosen)

    def most_candidates(self, n_samples: int) -> int:
        return min(_MOST_CANDIDATES, super().most_candidates(n_samples))

    def default_data_types(self, *, abundances: bool, signed: bool) -> tuple[DataType, ...]:
        if abundances:
            return ("raw", "prev", "log", "rank")
        return ("raw", "zscore", "rank") if signed else ("raw", "log", "zscore", "rank")

    def _paths(self, problem: Problem) -> list[_Path]:
        """The best path of each niche, the safest niche first."""
        paths: list[_Path] = []
        for data_type in _SAFEST_DATA_TYPES:
            niches = [
                problem.niches.index((language, data_type))
                for language in _SAFEST_LANGUAGES
                if (language, data_type) in problem.niches
            ]
            n_runs = max(self.runs // 3, 1) if paths else self.runs
            budgets = _budgets(problem) if niches else []
            consensuses = [Consensus.learn(problem, niches[0], n_runs, is_offered) for is_offered in budgets]
            for niche in niches:
                found = [path for consensus in consensuses if (path := _path(problem, consensus, niche))]
                if found:
                    paths.append(max(found, key=lambda path: path.fit))
        return paths

    def _variants(self, problem: Problem, path: _Path) -> Population:
        """What small groups of the runs would have chosen: the rivals that make up the family."""
        n_groups, size = min(_RIVALS, len(path.consensus.runs)), int(path.model.sizes[0])
        groups = [slice(group, None, n_groups) for group in range(n_groups)]
        variants = reduce(add, [path.consensus.imitations(path.niche, size, runs)[0][-1:] for runs in groups])
        problem.score(variants)
        return variants[variants.fits > -np.inf]


def _count_models(problem: Problem) -> int:
    n, sizes = len(problem.candidates.names), range(1, min(problem.space.max_size, 20) + 1)
    options = [len(moves_in(problem, niche)) // n for niche in range(len(problem.niches))]
    return sum(comb(n, size) * count**size for count in options for size in sizes)


def _budgets(problem: Problem) -> list[NDArray[np.bool_]]:
    """The sets of features to try: all and, where features have costs, the cheaper ones."""
    costs = problem.candidates.costs * problem.settings.feature_penalty
    levels = np.unique(costs)
    return [costs <= level for level in np.unique(levels[[0, (len(levels) - 1) // 2, -1]])[::-1]]


def _path(problem: Problem, consensus: Consensus, niche: int) -> _Path | None:
    models, fidelity = consensus.imitations(niche, problem.space.max_size)
    allowed = np.flatnonzero(problem.fingerprints(models))
    if not len(allowed):
        return None
    models, fidelity = models[allowed], fidelity[allowed]
    metrics = problem.score(models)[:, METRIC]
    # The training metric is jagged along the path and may saturate early; the implied one does neither.
    merit = models.fits - metrics + problem.objective.implied_metrics(metrics.max(), fidelity)
    doubts = [
        problem.candidates.false_discovery_rates[unpack(models.model(row))[0]].sum()
        for row in range(len(models))
    ]
    row = int(np.argmax(merit - _COST_OF_DOUBT * np.array(doubts)))
    return _Path(consensus, models, row, float(metrics[row]))


def _simplest_as_good(problem: Problem, paths: list[_Path]) -> _Path:
    safest = paths[0]

    # The best of a dozen training fits is partly luck, in proportion to their standard error.
    luck = _LUCK * problem.objective.standard_error(safest.metric)

    def is_as_good(path: _Path) -> bool:
        if path.features <= safest.features and len(path.features) <= _SHORT:
            return path.fit >= safest.fit - _AS_GOOD
        # Cuts are chosen on the labels, which flatters their fit; and near-perfect fits tell nothing apart.
        is_comparable = problem.niches[path.niche].data_type != "cut" and safest.metric < _SATURATED
        return path is safest or (is_comparable and path.fit - luck >= safest.fit - _AS_GOOD)

    good = [path for path in paths if is_as_good(path)]
    best_fit = max(path.fit for path in good)
    return min((path for path in good if path.fit >= best_fit - _AS_GOOD), key=lambda path: path.niche)


def _convincing_short_model(problem: Problem, path: _Path) -> Population | None:
    """A short formula that, with the cost of naming its features, describes the outcomes in fewer nats."""
    shortlist = path.consensus.pool[: max(_SHORTLIST, problem.space.n_required)]
    beam, leaders = Beam(width=3, max_models=200), []
    for niche in range(len(problem.niches)):
        moves = moves_in(problem, niche)
        moves = moves[np.isin(unpack(moves)[0], shortlist)]
        leaders += beam.search_niche(problem, niche, moves, min(_SHORT, problem.space.max_size))
    models = reduce(add, leaders)
    models = models[problem.fingerprints(models) != 0]
    per_feature = np.array([_nats_per_feature(problem, niche) for niche in range(len(problem.niches))])
    lengths = problem.objective.nats(models.fits) + models.sizes * per_feature[models.niches]
    if not len(models) or lengths.min() >= problem.objective.nats(np.array(path.fit)):
        return None
    return models[[lengths.argmin()]]


def _nats_per_feature(problem: Problem, niche: int) -> float:
    options = len(moves_in(problem, niche)) / len(problem.candidates.names)
    cuts = len(problem.subjects) if problem.niches[niche].data_type == "cut" else 1
    return log(len(problem.candidates.statistics) * options * cuts)
