"""One search problem: the candidates, the niches and the fitness, and the best models scored so far."""

import logging
from collections.abc import Sequence
from functools import cached_property
from threading import current_thread, main_thread
from time import monotonic
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError, listed
from fewmark.search import _operators as operators
from fewmark.search.preselection import Candidates
from fewmark.search.workers import Workers
from fewmark.settings.signature import Language, SignatureSettings
from fewmark.signature import _fitness_kernels as outputs
from fewmark.signature.fitness import assess, make_rules
from fewmark.signature.matching import Profile, learn_profiles
from fewmark.signature.model import Signature, Training
from fewmark.signature.population import Niche, Population, unpack
from fewmark.signature.transforms import LEARNED, learn_transforms

Rows = NDArray[np.intp]
log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TELLINGS = 3
_DRAWS = 2**14
_SAMPLES_WORTH_A_THREAD = 25_000


class Choice(NamedTuple):
    ranked: Population  # the chosen model, then its rivals
    by_size: Population  # one model of each size


class Problem:
    """`labels` has the controls first. Strategies make models and call `score`."""

    def __init__(
        self,
        candidates: Candidates,
        labels: NDArray[np.int8],
        subjects: Any,
        niches: Sequence[Niche],
        settings: SignatureSettings,
        seed: int,
        workers: Workers,
    ) -> None:
        self.candidates, self.labels, self.subjects, self.niches = candidates, labels, subjects, niches
        self.settings, self.workers, self.rng = settings, workers, np.random.default_rng(seed)
        self.n_subjects = len(labels) if subjects is None else len(np.unique(subjects))
        self.space = _space(candidates, niches, settings)
        self.transforms = {
            data_type: learn_transforms(data_type, candidates.values, labels, settings.datatype_epsilon)
            for data_type in dict.fromkeys(niche.data_type for niche in niches)
        }
        tables = {
            data_type: np.array(
                [apply(row) for apply, row in zip(transforms, candidates.values, strict=True)]
            )
            for data_type, transforms in self.transforms.items()
        }
        if not any(np.ptp(table, axis=1).any() for table in tables.values()):
            raise FewmarkError(
                f"Every feature is constant under {listed(tables)}; change data_types or datatype_epsilon"
            )
        self.rules = make_rules(
            tables, labels, niches, settings, subjects=subjects, feature_costs=candidates.costs, seed=seed
        )
        self.n_evaluated = self.n_terms_evaluated = 0
        self.best, self._next_telling = self.new_population(0), monotonic() + _SECONDS_BETWEEN_TELLINGS
        self._fit_to_enter = np.full(self.space.max_size + 1, -np.inf)

    def new_population(self, count: int) -> Population:
        return Population.empty(count, self.width)

    @property
    def width(self) -> int:
        # One spare place lets the operators write a gene before they decide to keep it.
        return self.space.max_size + 1

    def values_in(self, niche: int) -> NDArray[np.float64]:
        """The transformed table (features, samples) of a niche."""
        return self.rules.values[self.rules.niche_data_type[niche]]

    def fingerprints(self, population: Population) -> NDArray[np.uint64]:
        """A hash of each model, or 0 where the model is not allowed."""
        prints = np.empty(len(population), dtype=np.uint64)
        operators.fingerprints(self.space, *population.arrays[:3], prints)
        return prints

    def score(self, population: Population, rows: Rows | None = None) -> NDArray[np.float64]:
        """`assess` these rows, by default all allowed ones, and remember the best."""
        if rows is None:
            rows = np.flatnonzero(self.fingerprints(population))
        results = self.assess(population, rows)
        self._remember(
            population, rows[results[:, outputs.FIT] >= self._fit_to_enter[population.sizes[rows]]]
        )
        self._tell_progress()
        return results

    def assess(self, population: Population, rows: Rows) -> NDArray[np.float64]:
        """Fill in the fits of these rows, and return the fitness kernel's outputs."""
        results = assess(self.rules, population, rows, spread=self._spread)
        population.fits[rows] = results[:, outputs.FIT]
        self.n_evaluated += len(rows)
        self.n_terms_evaluated += int(population.sizes[rows].sum())
        return results

    def fittest(self) -> Choice:
        """The best models scored so far."""
        best = self.best
        return Choice(best[: self.settings.family_size], best[np.unique(best.sizes, return_index=True)[1]])

    def signatures(self, population: Population) -> list[Signature]:
        """These models in full, with thresholds."""
        population = population.in_lowest_terms()
        results = assess(
            self.rules, population, np.arange(len(population)), in_full=True, spread=self._spread
        )
        return [
            self._signature(population.model(row), self.niches[population.niches[row]], result)
            for row, result in enumerate(results.tolist())
        ]

    def _tell_progress(self) -> None:
        if monotonic() > self._next_telling and len(self.best) and current_thread() is main_thread():
            self._next_telling = monotonic() + _SECONDS_BETWEEN_TELLINGS
            log.info("Best so far: training fit %.4f, after %d models.", self.best.fits[0], self.n_evaluated)

    def _spread(self, work: Any, n_rows: int) -> None:
        cost = self.rules.weights.shape[0] * (1 + self.rules.weights.shape[1] // 50)
        self.workers.spread(work, n_rows, max(_SAMPLES_WORTH_A_THREAD // cost, 1))

    def _remember(self, population: Population, rows: Rows) -> None:
        """Keep the best `family_size` models, and the best of each size."""
        if not len(rows):
            return
        most = self.settings.family_size
        pool = self.best + population[self._leaders(population, rows)]
        best = pool[self._leaders(pool, np.arange(len(pool)))]
        self._fit_to_enter[:] = -np.inf
        if len(best) >= most:
            np.maximum.at(self._fit_to_enter, best.sizes, np.minimum(best.fits, best.fits[most - 1]))
        self.best = best

    def _leaders(self, population: Population, rows: Rows) -> Rows:
        """Of these rows' distinct formulas, the best `family_size` and the best of each size, best first."""
        ranked, prints = population.ranking(rows), np.empty(len(rows), dtype=np.uint64)
        kinds = (2 * self.rules.niche_data_type + self.rules.niche_is_ratio)[population.niches[ranked]]
        operators.formula_prints(population.genes, population.sizes, kinds, ranked, prints)
        ranked = ranked[np.sort(np.unique(prints, return_index=True)[1])]
        keep = np.arange(len(ranked)) < self.settings.family_size
        keep[np.unique(population.sizes[ranked], return_index=True)[1]] = True
        return ranked[keep]

    @cached_property
    def _profiles(self) -> list[Profile]:
        return learn_profiles(self.candidates.values, self.candidates.fills)

    def _signature(self, genes: NDArray[np.int32], niche: Niche, result: list[float]) -> Signature:
        features, coefficients = (array.tolist() for array in unpack(genes))
        named = {self.candidates.names[feature]: feature for feature in features}
        learned = named if niche.data_type in LEARNED else {}
        has_interval = self.settings.threshold_ci_n_bootstrap > 0
        return Signature(
            dict(zip(named, coefficients, strict=True)),
            language=niche.language,
            data_type=niche.data_type,
            epsilon=self.settings.datatype_epsilon,
            threshold=result[outputs.THRESHOLD],
            interval=(result[outputs.LOW], result[outputs.HIGH]) if has_interval else None,
            transforms={name: self.transforms[niche.data_type][feature] for name, feature in learned.items()},
            profiles={name: self._profiles[feature] for name, feature in named.items()},
            training=Training(
                fit_metric=self.settings.fit_metric,
                fit=result[outputs.FIT],
                auc=result[outputs.AUC],
                sensitivity=result[outputs.SENSITIVITY],
                specificity=result[outputs.SPECIFICITY],
                rejection_rate=result[outputs.REJECTED],
                n_samples=len(self.labels),
            ),
        )


class Seen:
    """The fingerprints of the models made so far."""

    def __init__(self, expected: int) -> None:
        self.table = np.zeros(1 << (2 * expected + 1).bit_length(), dtype=np.uint64)
        self.count = 0

    def admit(self, prints: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Which of these are allowed and new. They are then seen."""
        if 2 * (self.count + len(prints)) >= len(self.table):
            earlier = self.table[self.table != 0]
            self.table, self.count = Seen(2 * (self.count + len(prints))).table, 0
            self.admit(earlier)
        is_new = np.empty(len(prints), dtype=bool)
        operators.admit(self.table, prints, is_new)
        self.count += int(np.count_nonzero(is_new))
        return is_new


def weighted_draws(weights: NDArray[np.float64]) -> NDArray[np.int32]:
    """Positions repeated in proportion to their weights, so that one uniform draw makes a weighted one."""
    totals = np.cumsum(weights + 1e-12)
    repeats = np.diff(np.rint(totals / totals[-1] * max(_DRAWS, 16 * len(weights))), prepend=0).astype(int)
    return np.repeat(np.arange(len(weights), dtype=np.int32), repeats)


def _space(candidates: Candidates, niches: Sequence[Niche], settings: SignatureSettings) -> operators.Space:
    min_size = max(settings.min_features, candidates.n_required)
    max_size = min(settings.max_features, len(candidates.names))
    if candidates.n_required > settings.max_features:
        raise FewmarkError(
            f"{candidates.n_required} features are required, but max_features is {settings.max_features}"
        )
    if min_size > max_size:
        raise FewmarkError(f"min_features is {min_size}, but only {max_size} features pass the preselection")
    for_cases = candidates.priors * np.where(candidates.directions > 0, 1, 0.1)
    return operators.Space(
        min_size=min_size,
        max_size=max_size,
        n_required=candidates.n_required,
        niche_language=np.array([get_args(Language).index(niche.language) for niche in niches]),
        directions=candidates.directions,
        draws=np.array([weighted_draws(candidates.priors), weighted_draws(for_cases)]),
    )
