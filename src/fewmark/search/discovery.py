"""Finding a signature from start to end: preselection, the search, the family, the jury and the link."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from threading import current_thread, main_thread
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark._progress import Clock
from fewmark._threads import limit_blas
from fewmark.cohort.design import Design
from fewmark.cohort.feature_annotations import annotations_of
from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.cohort.table import Table, zero_filled
from fewmark.cohort.units import detect_unit
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats
from fewmark.metrics.operating import too_few_to_set
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.protocols import Linked, Outcome, Thresholded
from fewmark.search.association import adjusted_screening
from fewmark.search.evidence import with_evidence
from fewmark.search.family import Family
from fewmark.search.inquiry import Found, Inquiry
from fewmark.search.jury import Jury
from fewmark.search.niches import choose_niches, only_the_card
from fewmark.search.preselection import Screening, preselect
from fewmark.search.strategy import Strategy
from fewmark.search.workers import Workers
from fewmark.settings.signature import TWO_CLASS_SETTINGS, JurySettings, SignatureSettings
from fewmark.settings.targets import delivered_target
from fewmark.signature import UNDECIDED, Signature
from fewmark.signature.calibration import unseen_scores
from fewmark.signature.population import POINTS
from fewmark.signature.rule import DecisionRule

log = logging.getLogger(__name__)

_FOLDS_TO_LOCK = 5  # with fewer, the inner searches overfit more than the final one, and a lock is too strict


@dataclass(frozen=True, kw_only=True)
class Discovery:
    """What a search found. It predicts by its jury if it has one, and else by its signature."""

    family: Family
    jury: Jury | None
    rule: DecisionRule  # on the score of the jury, or else the signature's own
    calibration: Callable[[Floats], Floats]  # from the score to the probability, or to what a link gives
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

    def score(self, table: ScaledTable) -> Floats:
        return (self.jury or self.signature).score(table)

    def margin(self, table: ScaledTable) -> Floats:
        """The score less the threshold."""
        return self.score(table) - (self.rule.threshold or 0.0)

    def probability(self, table: ScaledTable) -> Floats:
        return self.calibration(self.score(table))

    def call(self, table: ScaledTable) -> NDArray[np.int8]:
        if self.jury and not self.rule.target:
            return self.jury.call(table)
        calls = self.rule.calls_of(self.score(table)).three_way()
        calls[self.scale.doubts(table.select(list(self.scale.profiles))) != ""] = UNDECIDED
        return calls


@dataclass(frozen=True)
class Searcher:
    """The settings of a search, checked."""

    settings: SignatureSettings
    strategy: Strategy
    jury: JurySettings | None = None

    def discover(
        self,
        table: ScaledTable,
        design: Design[Outcome],
        scale: Scale,
        seed: int,
        n_jobs: int | None,
        *,
        is_final: bool = True,
        has_inner_fits: bool = True,
    ) -> Discovery:
        """After Ctrl-C it gives the best so far, marked as interrupted; the caller must pass that on.

        Only a search that `is_final` resamples, and weighs the evidence. Without `has_inner_fits`,
        its risks are right only in order and in shape, and its thresholds are not to be used.
        """
        table, design = _in_order_of_content(table.in_name_order(), design)
        settings = self.settings
        if settings.abundances is None:
            is_left_as_it_is = settings.normalize == "none" and detect_unit(table) != "other"
            settings = replace(settings, abundances=scale.is_abundance or is_left_as_it_is)
        outcome = design.outcome
        if isinstance(outcome, Linked):
            self.require_suited(outcome)
        niches = [POINTS] if isinstance(outcome, Linked) else choose_niches(table, settings, self.strategy)
        if design.is_adjusted:
            niches = only_the_card(niches)
        annotations = annotations_of(settings.feature_annotations, table.features)

        def inquiry_of(table: Table, design: Design[Outcome], seed: int) -> Inquiry:
            objective = design.outcome.objective(design.groups, settings)
            most = self.strategy.most_candidates(len(table))
            screening: Screening = objective.screen
            if design.is_adjusted or len(design.outcome.views) > 1:
                screening = partial(adjusted_screening, design, settings)
            candidates = preselect(
                table, scale, screening, design.outcome.strata, settings, annotations, most, workers
            )
            return Inquiry(candidates, design, objective, scale, settings, seed, workers)

        def final_search() -> tuple[Found, Signature, pd.DataFrame]:
            """A function, so that its large arrays are gone before the inner searches make theirs."""
            inquiry = inquiry_of(table, design, seed)
            found = self.strategy.find(inquiry, niches, with_rivals=is_final or bool(self.jury))
            signature = found.ranked[0]
            if is_final:
                signature = with_evidence(signature, inquiry, found.chosen)
            return found, signature, inquiry.candidates.statistics

        def score_all(is_training: Flags, fold: int) -> Floats | None:
            _log_inner_search(clock, fold, _n_inner_folds(settings))
            training = table.take_rows(is_training), design.take(is_training)
            try:
                inner = replace(inquiry_of(*training, seed + 1 + fold), is_aimed=found.is_aimed)
                part = self.strategy.find(inner, niches, with_rivals=bool(self.jury))
            except FewmarkError:  # as when no feature passes a cut-off in these rows
                return None
            if part.is_interrupted:
                raise KeyboardInterrupt
            family = Family.around(part.ranked, len(training[0]), settings)
            return (self._seated(family, *training) or family[0]).score(table)

        clock = Clock()
        with Workers(n_jobs) as workers, limit_blas():
            found, signature, statistics = final_search()
            unseen = None
            try:
                if not found.is_interrupted and has_inner_fits:
                    unseen = unseen_scores(design, _n_inner_folds(settings), seed, score_all)
            except KeyboardInterrupt:
                found = replace(found, is_interrupted=True)
        rule: DecisionRule
        calibration: Callable[[Floats], Floats]
        jury = None
        if isinstance(outcome, Linked):
            scores = signature.score(table)
            rule = outcome.linked(signature, scores, Scored.of(scores, unseen), design.n_subjects)
            assert rule.link
            calibration = rule.link
            family = Family([rule])
        else:
            assert isinstance(outcome, Thresholded)
            family = Family.around([signature, *found.ranked[1:]], len(table), settings)
            jury = self._seated(family, table, design)
            scores = (jury or signature).score(table)
            calibration = curve = outcome.link(scores, unseen, design.n_subjects)
            rule = DecisionRule(threshold=jury.majority) if jury else replace(signature, calibration=curve)
            rule = outcome.locked(rule, design.subjects, scores, unseen, settings)
            if isinstance(rule, Signature):
                rule = _finished(rule, scores, outcome)
                family = Family([rule, *family[1:]])
        if is_final:
            _log_what_was_done(found, rule, settings, annotations)
        return Discovery(
            family=family,
            jury=jury,
            rule=rule,
            calibration=calibration,
            by_size=found.by_size,
            preselection=statistics,
            n_evaluated=found.n_evaluated,
            mean_size_evaluated=found.n_terms_evaluated / found.n_evaluated,
            is_interrupted=found.is_interrupted,
        )

    def require_suited(self, outcome: Linked) -> None:
        """Refuse the settings that only two classes have a use for."""
        plain = SignatureSettings()
        idle = [name for name in TWO_CLASS_SETTINGS if getattr(self.settings, name) != getattr(plain, name)]
        if self.settings.data_types not in (None, ("points",)):
            idle.append("data_types")
        if not self.strategy.makes_cards:
            idle.append("search")
        if self.jury:
            idle.append("jury")
        if idle:
            raise FewmarkError(f"{listed(idle)} cannot be used for {outcome.words}, only for two classes")

    def _seated(self, family: Family, table: ScaledTable, design: Design[Outcome]) -> Jury | None:
        return Jury.from_family(family, self.jury, table, design.outcome) if self.jury else None


def _n_inner_folds(settings: SignatureSettings) -> int:
    if delivered_target(settings):
        return max(settings.calibration_folds, _FOLDS_TO_LOCK)
    return settings.calibration_folds


def _log_inner_search(clock: Clock, fold: int, n_folds: int) -> None:
    """A run's tasks are on other threads, and have their own display."""
    left = clock.left((1 + fold) / (1 + n_folds))
    if left and current_thread() is main_thread():
        log.info("Searching again to calibrate the risks: %d of %d, %s.", fold + 1, n_folds, left)


def _finished(signature: Signature, scores: Floats, outcome: Thresholded) -> Signature:
    if signature.data_type == "points":
        signature = signature.between_whole_scores()
    if signature.target and signature.training:
        signature = replace(
            signature, training=outcome.training_fit(signature.training, signature.calls_of(scores))
        )
    return signature


def _log_what_was_done(
    found: Found, rule: DecisionRule, settings: SignatureSettings, annotations: pd.DataFrame
) -> None:
    target = rule.target
    if target and (shortage := too_few_to_set(target, rule.locks[0].n_subjects)):
        log.warning("%s", shortage)
    if target and not found.is_aimed and found.ranked[0].data_type == "points":
        log.info(
            "The search was not aimed at %s, which needs more subjects or fewer features, and no adjustment. "
            "The card is the one that is best over the whole curve, and its threshold is set for that point.",
            target,
        )
    unpriced = annotations.index[annotations["cost"].isna() & ~annotations["forbid"]]
    if settings.budget is not None and len(unpriced):
        log.warning("These have no cost, so the budget takes them as free: %s", listed(unpriced))


def _in_order_of_content(table: ScaledTable, design: Design[Outcome]) -> tuple[ScaledTable, Design[Outcome]]:
    """By stratum, as the kernels need, and then by values, as an estimator's rows have no ids to go by."""
    order = np.lexsort((design.subjects, *_content_keys(table), design.outcome.strata.codes))
    return table.take_rows(order), design.take(order)


def _content_keys(table: Table) -> list[Floats]:
    """A weighted sum of each row's gaps, and one of its values."""
    weights = np.random.default_rng(0).uniform(1, 2, table.shape[1])

    def weighted(rows: Any) -> Floats:
        if table.is_sparse:
            return rows @ weights
        # Row by row, as a dense matrix product may round a row differently by its position.
        return np.array([np.sum(row * weights) for row in rows])

    keys = [table.of_each_row(lambda rows: weighted(zero_filled(rows)))]
    if table.has_gaps:
        keys.insert(0, table.of_each_row(lambda rows: weighted(rows != zero_filled(rows))))
    return keys
