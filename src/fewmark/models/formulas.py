"""The signature and the jury as models of an evaluation."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from fewmark.cohort.scale import ScaledTable
from fewmark.metrics.estimate import Flags, Floats
from fewmark.models.contributions import Contributions
from fewmark.models.record import Model, TrainingSet
from fewmark.outcomes.protocols import Linked
from fewmark.settings import Settings
from fewmark.settings.targets import Target
from fewmark.signature.rule import UNDECIDED, Calls

if TYPE_CHECKING:  # the report reads the records, and needs no Numba
    from fewmark.search.discovery import Discovery, Searcher


@dataclass(frozen=True)
class TrainedFormula:
    estimator: "Discovery"
    only_ranks: bool

    @property
    def features(self) -> pd.Index:
        return pd.Index(self.estimator.scale.profiles, dtype=object)

    def probability(self, table: ScaledTable) -> Floats:
        is_margin = self.only_ranks and not self.estimator.signature.link
        return self.estimator.margin(table) if is_margin else self.estimator.probability(table)

    def own_calls(self, table: ScaledTable) -> Calls | None:
        found = self.estimator
        if found.signature.link:
            return None
        if found.jury and not found.rule.target:
            return Calls(found.margin(table) >= 0, None, found.call(table) == UNDECIDED)
        return found.rule.calls_of(found.score(table))

    def locked_calls(self, table: ScaledTable) -> dict[Target, Calls]:
        rule = self.estimator.rule
        scores = self.estimator.score(table)
        return {lock.target: rule.locked_at(lock).calls_of(scores) for lock in rule.locks}

    def withheld(self, table: ScaledTable) -> Flags:
        """The samples that get no call from the delivered formula, whatever their score."""
        return self.estimator.scale.doubts(table.select(self.features)) != ""

    def importances(self) -> pd.Series | None:
        return None if self.estimator.jury else pd.Series(self.estimator.signature.weights, dtype=float)

    def contributions(self, table: ScaledTable, training: TrainingSet, is_final: bool) -> Contributions:
        """Each fold's signature has a scale of its own, so its scores are divided by their spread."""
        signature = self.estimator.signature
        values, base = signature.contributions(table, training.table)
        spread, unit = 1.0, "score"
        if not is_final:
            spread = float(signature.score(training.table).std()) or 1.0
            unit = "standard deviations of the score"
        bases = np.full(len(table), base)
        return Contributions(values / spread, bases / spread, signature.score(table) / spread, unit)


@dataclass(frozen=True, kw_only=True)
class FormulaModel(Model):
    is_formula: bool = True
    packages: tuple[str, ...] = ("numba",)
    cost: int = 3
    has_jury: bool = False
    searcher: "Searcher | None" = None

    def suited(self, outcome: Linked) -> Self | None:
        return None if self.has_jury else replace(self, is_explained=False)

    def configured(self, settings: Settings, is_local: bool) -> Self:
        from fewmark.search.estimator_checks import STRATEGIES, checked_search

        search = settings.signature.search
        if isinstance(search, str):
            search = STRATEGIES[search](**vars(getattr(settings, search)))
        searcher = checked_search(settings.signature, search, settings.jury if self.has_jury else None)
        return replace(
            self, searcher=searcher, is_explained=self.is_explained and bool(settings.evaluation.explain)
        )

    def train(self, training: TrainingSet) -> TrainedFormula:
        from fewmark.search.estimator_checks import search_seed

        assert self.searcher
        settings = self.searcher.settings
        if settings.feature_annotations is not None:  # an ablation offers only some of the features
            settings = replace(
                settings, feature_annotations=settings.feature_annotations.loc[training.table.features]
            )
        found = replace(self.searcher, settings=settings).discover(
            training.table,
            training.design,
            training.scale,
            search_seed(training.seed),
            training.n_threads,
            is_final=training.is_final,
            has_inner_fits=training.has_inner_fits,
        )
        return TrainedFormula(found, training.only_ranks)
