"""Finding a signature from start to end: preselection, the search, the family, the jury and the link."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.design import Design
from fewmark.cohort.feature_annotations import annotations_of
from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.cohort.table import Table
from fewmark.cohort.units import detect_unit
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats
from fewmark.outcomes.protocols import Outcome
from fewmark.search.family import Family
from fewmark.search.jury import Jury
from fewmark.search.niches import choose_niches
from fewmark.search.preselection import preselect
from fewmark.search.problem import Choice, Problem
from fewmark.search.strategy import Strategy
from fewmark.search.workers import Workers
from fewmark.settings.signature import JurySettings, SignatureSettings
from fewmark.signature import Signature
from fewmark.signature.calibration import Calibration, unseen_scores

_EVERY_SIZE_UP_TO = 30


@dataclass(frozen=True, kw_only=True)
class Discovery:
    """What a search found. It predicts by its jury if it has one, and else by its signature."""

    family: Family
    jury: Jury | None
    calibration: Calibration
    by_size: dict[int, Signature]
    preselection: pd.DataFrame
    n_evaluated: int
    mean_size_evaluated: float
    is_interrupted: bool

    @property
    def signature(self) -> Signature:
        return self.family[0]

    @property
    def scale(self) -> Scale:
        """For the features that a prediction needs."""
        return Family(self.jury.experts).scale() if self.jury else self.signature.scale

    def margin(self, table: ScaledTable) -> Floats:
        """The score less the threshold."""
        if self.jury:
            return self.jury.score(table) - self.jury.majority
        return self.signature.score(table) - (self.signature.threshold or 0.0)

    def probability(self, table: ScaledTable) -> Floats:
        return self.calibration((self.jury or self.signature).score(table))

    def call(self, table: ScaledTable) -> NDArray[np.int8]:
        return (self.jury or self.signature).call(table)


@dataclass(frozen=True)
class Searcher:
    """The settings of a search, checked."""

    settings: SignatureSettings
    strategy: Strategy
    jury: JurySettings | None = None

    def discover(
        self, table: ScaledTable, design: Design[Outcome], scale: Scale, seed: int, n_jobs: int | None
    ) -> Discovery:
        """After Ctrl-C it gives the best so far, marked as interrupted; the caller must pass that on."""
        table, design = _in_order_of_content(table.in_name_order(), design)
        settings = self.settings
        if settings.abundances is None:
            is_left_as_it_is = settings.normalize == "none" and detect_unit(table) != "other"
            settings = replace(settings, abundances=scale.is_abundance or is_left_as_it_is)
        niches = choose_niches(table, settings, self.strategy)
        annotations = annotations_of(settings.feature_annotations, table.features)

        def problem_of(table: Table, design: Design[Outcome], seed: int) -> Problem:
            objective = design.outcome.objective(design.groups, settings)
            most = self.strategy.most_candidates(len(table))
            candidates = preselect(
                table, scale, objective, design.outcome.strata, settings, annotations, most, workers
            )
            return Problem(candidates, objective, design.subjects, niches, settings, seed, workers)

        def score_all(is_training: Flags, fold: int) -> Floats | None:
            training = table.take_rows(is_training), design.take(is_training)
            try:
                part = problem_of(*training, seed + 1 + fold)
                family = _family(part, self.strategy.search(part), scale)
            except FewmarkError:  # as when no feature passes a cut-off in these rows
                return None
            return (self._seated(family, *training) or family[0]).score(table)

        with Workers(n_jobs) as workers:
            problem = problem_of(table, design, seed)
            choice = unseen = None
            is_interrupted = False
            try:
                choice = self.strategy.search(problem)
                _require_a_signature(problem, choice)
                unseen = unseen_scores(design, settings.calibration_folds, seed, score_all)
            except KeyboardInterrupt:
                if not len(problem.best):
                    raise
                is_interrupted = True
            choice = choice or problem.fittest()
            family = _family(problem, choice, scale)
            by_size = _by_size(problem, choice, scale)
        jury = self._seated(family, table, design)
        calibration = design.outcome.link((jury or family[0]).score(table), unseen, design.n_subjects)
        if not jury:
            family = Family([replace(family[0], calibration=calibration), *family[1:]])
        return Discovery(
            family=family,
            jury=jury,
            calibration=calibration,
            by_size=by_size,
            preselection=problem.candidates.statistics,
            n_evaluated=problem.n_evaluated,
            mean_size_evaluated=problem.n_terms_evaluated / problem.n_evaluated,
            is_interrupted=is_interrupted,
        )

    def _seated(self, family: Family, table: ScaledTable, design: Design[Outcome]) -> Jury | None:
        return Jury.from_family(family, self.jury, table, design.outcome) if self.jury else None


def _require_a_signature(problem: Problem, choice: Choice) -> None:
    if not len(choice.ranked):
        is_ratio = all(niche.language == "ratio" for niche in problem.niches)
        cause = "a ratio needs two features" if is_ratio else "try a larger search or a lower min_features"
        raise FewmarkError(f"No signature was found with these settings: {cause}")


def _family(problem: Problem, choice: Choice, scale: Scale) -> Family:
    _require_a_signature(problem, choice)
    return Family.around(problem.signatures(choice.ranked, scale), len(problem.subjects), problem.settings)


def _by_size(problem: Problem, choice: Choice, scale: Scale) -> dict[int, Signature]:
    sizes = choice.by_size.sizes
    is_shown = (sizes <= _EVERY_SIZE_UP_TO) | (sizes % 10 == 0) | (sizes == choice.ranked.sizes[0])
    signatures = problem.signatures(choice.by_size[is_shown], scale)
    return {len(signature): signature for signature in sorted(signatures, key=len)}


def _in_order_of_content(table: ScaledTable, design: Design[Outcome]) -> tuple[ScaledTable, Design[Outcome]]:
    """By stratum, as the kernels need, and then by values, as an estimator's rows have no ids to go by."""
    order = np.lexsort((design.subjects, *_content_keys(table), design.outcome.strata.codes))
    return table.take_rows(order), design.take(order)


def _content_keys(table: Table) -> list[Floats]:
    """A weighted sum of each row's gaps, and one of its values."""
    weights = np.random.default_rng(0).uniform(1, 2, table.shape[1])
    parts = [table.zero_filled()]
    if np.isnan(table.stored).any():
        parts.insert(0, table.values != parts[0])
    if table.is_sparse:
        return [part @ weights for part in parts]
    # Row by row, as a dense matrix product may round a row differently by its position.
    return [np.array([np.sum(row * weights) for row in part]) for part in parts]
