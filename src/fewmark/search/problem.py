"""One search problem: the candidates, the niches and the fitness, and the best models scored so far."""

import logging
from collections.abc import Sequence
from threading import current_thread, main_thread
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from fewmark._compile import aligned, padded
from fewmark._progress import Clock
from fewmark.cohort.profile import Profile
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.protocols import FIT
from fewmark.search import _operators as operators
from fewmark.search.inquiry import Found, Inquiry
from fewmark.search.sizes import shown_sizes
from fewmark.settings.signature import Language, SignatureSettings
from fewmark.signature import Signature
from fewmark.signature._score_kernels import NicheTables
from fewmark.signature.population import Niche, Population, unpack
from fewmark.signature.transforms import LEARNED, learn_transforms

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_PROGRESS = 3
_DRAWS = 2**14
_SAMPLES_WORTH_A_THREAD = 25_000
_MODELS_WORTH_A_THREAD = 5000


class Choice(NamedTuple):
    ranked: Population  # the chosen model, then its rivals
    by_size: Population  # one model of each size


class Problem:
    """Strategies make models and call `score`. Of the outcome they know only `objective`."""

    def __init__(self, inquiry: Inquiry, niches: Sequence[Niche], *, keeps_best: bool = True) -> None:
        self.keeps_best = keeps_best
        self.inquiry = inquiry
        self.candidates = candidates = inquiry.candidates
        self.objective = objective = inquiry.objective
        self.settings = settings = inquiry.settings
        self.workers = inquiry.workers
        self.niches = niches
        self.rng = np.random.default_rng(inquiry.seed)
        self.space = _space(inquiry, niches)
        self.transforms = {
            data_type: learn_transforms(
                data_type, candidates.values, objective.contrast(), settings.datatype_epsilon
            )
            for data_type in dict.fromkeys(niche.data_type for niche in niches)
        }
        self.tables = self._tables()
        self.fitness = objective.fitness(inquiry.seed)
        self.n_evaluated = self.n_terms_evaluated = 0
        self.best = self.new_population(0)
        self.share_done = 0.0  # which a strategy keeps up to date, for the time left
        self._clock = Clock()
        self._last_progress = Clock()
        self._best_of_size = np.full(self.space.max_size + 1, -np.inf)

    def new_population(self, count: int) -> Population:
        return Population.empty(count, self.width)

    @property
    def width(self) -> int:
        # One spare place lets the operators write a gene before they decide to keep it.
        return self.space.max_size + 1

    def values_in(self, niche: int) -> Floats:
        """The transformed table (features, samples) of a niche."""
        return self.tables.values[self.tables.data_type[niche], :, : len(self.inquiry.design)]

    def fingerprints(self, population: Population) -> NDArray[np.uint64]:
        """A hash of each model, or 0 where the model is not allowed."""
        prints = np.empty(len(population), dtype=np.uint64)

        def fill(part: slice) -> None:
            genes, sizes, niches = (array[part] for array in population.arrays[:3])
            operators.fingerprints(self.space, genes, sizes, niches, prints[part])

        self.workers.spread(fill, len(population), _MODELS_WORTH_A_THREAD)
        return prints

    def score(self, population: Population, rows: Positions | None = None) -> Floats:
        """`assess` these rows, by default all allowed ones, and remember the best."""
        if rows is None:
            rows = np.flatnonzero(self.fingerprints(population))
        results = self.assess(population, rows)
        if self.keeps_best:
            self._remember(population, self._contenders(population, rows))
        self._log_progress()
        return results

    def assess(self, population: Population, rows: Positions) -> Floats:
        """Fill in the fits of these rows, and return the fitness kernel's outputs."""
        results = self._outputs(population, rows, in_full=False)
        population.fits[rows] = results[:, FIT]
        self.n_evaluated += len(rows)
        self.n_terms_evaluated += int(population.sizes[rows].sum())
        return results

    def fittest(self) -> Choice:
        """The best models scored so far."""
        best = self.best
        return Choice(best[: self.settings.family_size], best[np.unique(best.sizes, return_index=True)[1]])

    def found(self, choice: Choice) -> Found:
        if not len(choice.ranked):
            is_ratio = all(niche.language == "ratio" for niche in self.niches)
            cause = (
                "a ratio needs two features" if is_ratio else "try a larger search or a lower min_features"
            )
            raise FewmarkError(f"No signature was found with these settings: {cause}")
        sizes = choice.by_size.sizes
        shown = np.union1d(shown_sizes(sizes), np.flatnonzero(sizes == choice.ranked.sizes[0]))
        by_size = sorted(self.signatures(choice.by_size[shown]), key=len)
        return Found(
            ranked=self.signatures(choice.ranked),
            by_size={len(signature): signature for signature in by_size},
            n_evaluated=self.n_evaluated,
            n_terms_evaluated=self.n_terms_evaluated,
        )

    def signatures(self, population: Population) -> list[Signature]:
        """These models in full, with thresholds."""
        population = population.in_lowest_terms()
        results = self._outputs(population, np.arange(len(population)), in_full=True)
        used = {
            int(feature) for row in range(len(population)) for feature in unpack(population.model(row))[0]
        }
        profiles = self.candidates.profiles(used, self.inquiry.scale)
        return [
            self._signature(population.model(row), self.niches[population.niches[row]], result, profiles)
            for row, result in enumerate(results.tolist())
        ]

    def _tables(self) -> NicheTables:
        n_rows = len(self.inquiry.design)
        values = padded_values(len(self.transforms), len(self.candidates.names), n_rows)
        for table, transforms in zip(values[..., :n_rows], self.transforms.values(), strict=True):
            table[:] = [apply(row) for apply, row in zip(transforms, self.candidates.values, strict=True)]
        if not any(np.ptp(table, axis=1).any() for table in values[..., :n_rows]):
            raise FewmarkError(
                f"Every feature is constant under {listed(self.transforms)}; "
                "change data_types or datatype_epsilon"
            )
        return niche_tables(values, self.niches, self.candidates.penalties, self.settings)

    def _outputs(self, population: Population, rows: Positions, *, in_full: bool) -> Floats:
        outputs = np.empty((len(rows), self.fitness.n_outputs))

        def assess(part: slice) -> None:
            self.fitness.assess(self.tables, population, rows[part], in_full, outputs[part])

        self.workers.spread(assess, len(rows), max(_SAMPLES_WORTH_A_THREAD // self.fitness.effort, 1))
        return outputs

    def _log_progress(self) -> None:
        is_due = self._last_progress.elapsed > _SECONDS_BETWEEN_PROGRESS
        if is_due and len(self.best) and current_thread() is main_thread():
            self._last_progress = Clock()
            left = self._clock.left(self.share_done)
            ending = f"; {left} in this search" if left else ""
            log.info(
                "Best so far: training fit %.4f, after %d models%s.",
                self.best.fits[0],
                self.n_evaluated,
                ending,
            )

    def _contenders(self, population: Population, rows: Positions) -> Positions:
        """The rows that may be among the best of all, or the best of their size."""
        most = self.settings.family_size
        if len(self.best) < most:
            return rows
        fits = population.fits[rows]
        sizes = population.sizes[rows]
        np.maximum.at(self._best_of_size, sizes, fits)
        return rows[(fits >= self.best.fits[most - 1]) | (fits == self._best_of_size[sizes])]

    def _remember(self, population: Population, rows: Positions) -> None:
        """Keep the best `family_size` models, and the best of each size."""
        if len(rows):
            pool = self.best + population[self._leaders(population, rows)]
            self.best = pool[self._leaders(pool, np.arange(len(pool)))]

    def _leaders(self, population: Population, rows: Positions) -> Positions:
        """Of these rows' distinct formulas, the best `family_size` and the best of each size, best first."""
        ranked = population.ranking(rows)
        prints = np.empty(len(rows), dtype=np.uint64)
        kinds = (2 * self.tables.data_type + self.tables.is_ratio)[population.niches[ranked]]
        operators.formula_prints(population.genes, population.sizes, kinds, ranked, prints)
        ranked = ranked[np.sort(np.unique(prints, return_index=True)[1])]
        keep = np.arange(len(ranked)) < self.settings.family_size
        keep[np.unique(population.sizes[ranked], return_index=True)[1]] = True
        return ranked[keep]

    def _signature(
        self,
        genes: NDArray[np.int32],
        niche: Niche,
        outputs: list[float],
        profiles: dict[str, Profile],
    ) -> Signature:
        features, coefficients = (array.tolist() for array in unpack(genes))
        named = {self.candidates.names[feature]: feature for feature in features}
        learned = named if niche.data_type in LEARNED else {}
        rule, training = self.fitness.describe(outputs)
        return Signature(
            dict(zip(named, coefficients, strict=True)),
            language=niche.language,
            data_type=niche.data_type,
            epsilon=self.settings.datatype_epsilon,
            transforms={name: self.transforms[niche.data_type][feature] for name, feature in learned.items()},
            scale=self.inquiry.scale.with_profiles({name: profiles[name] for name in named}),
            training=training,
            **vars(rule),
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


def weighted_draws(weights: Floats) -> NDArray[np.int32]:
    """Positions repeated in proportion to their weights, so that one uniform draw makes a weighted one."""
    totals = np.cumsum(weights + 1e-12)
    repeats = np.diff(np.rint(totals / totals[-1] * max(_DRAWS, 16 * len(weights))), prepend=0).astype(int)
    return np.repeat(np.arange(len(weights), dtype=np.int32), repeats)


def padded_values(n_data_types: int, n_features: int, n_rows: int) -> Floats:
    """Zeros for `niche_tables`, in which each feature's rows fill whole vectors."""
    values = aligned(n_data_types * n_features * padded(n_rows))
    values[:] = 0
    return values.reshape(n_data_types, n_features, -1)


def niche_tables(
    values: Floats, niches: Sequence[Niche], penalties: Floats, settings: SignatureSettings
) -> NicheTables:
    """`values` is (data types, features, rows), with the data types in the order that `niches` has them."""
    data_types = list(dict.fromkeys(niche.data_type for niche in niches))
    penalties = settings.feature_penalty * penalties
    return NicheTables(
        values=values,
        data_type=np.array([data_types.index(niche.data_type) for niche in niches]),
        is_ratio=np.array([niche.language == "ratio" for niche in niches]),
        epsilon=float(settings.datatype_epsilon),
        k_penalty=float(settings.k_penalty),
        feature_costs=penalties if penalties.any() else penalties[:0],
    )


def _space(inquiry: Inquiry, niches: Sequence[Niche]) -> operators.Space:
    candidates = inquiry.candidates
    for_cases = candidates.priors * np.where(candidates.directions > 0, 1, 0.1)
    return operators.Space(
        **inquiry.limits._asdict(),
        niche_language=np.array([get_args(Language).index(niche.language) for niche in niches]),
        directions=candidates.directions,
        draws=np.array([weighted_draws(candidates.priors), weighted_draws(for_cases)]),
    )
