"""The models that use every feature. All that they learn, gaps included, comes from the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd

from fewmark.cohort.design import Design
from fewmark.cohort.fill import fill_values, filled
from fewmark.cohort.scale import ScaledTable
from fewmark.errors import FewmarkError
from fewmark.metrics.calibration import shift_prevalence
from fewmark.metrics.estimate import Flags, Floats
from fewmark.metrics.univariate import varies
from fewmark.models.contributions import Contributions, Explainer
from fewmark.models.record import Model, TrainingSet
from fewmark.models.selection import cap_features
from fewmark.outcomes.protocols import Outcome
from fewmark.settings import Settings
from fewmark.signature.calibration import unseen_scores

Estimator = Any  # scikit-learn's interface has no type
_CALIBRATION_FOLDS = 3


@dataclass(frozen=True, kw_only=True)
class TrainedRival:
    estimator: Estimator
    features: pd.Index
    fills: Floats
    factors: Floats
    link: Callable[[Floats], Floats] | None  # from the estimator's output to a probability
    weights: Floats | None  # importances, which a linear model gives with their signs
    explain: Explainer | None

    def probability(self, table: ScaledTable) -> Floats:
        output = _output(self.estimator, self._inputs(table))
        return self.link(output) if self.link else output

    def own_calls(self, table: ScaledTable) -> None:
        return None

    def importances(self) -> pd.Series | None:
        return None if self.weights is None else pd.Series(self.weights, self.features, dtype=float)

    def contributions(self, table: ScaledTable, training: TrainingSet, is_final: bool) -> Contributions:
        assert self.explain
        return self.explain(self.estimator, self._inputs(table), self._inputs(training.table), training.seed)

    def _inputs(self, table: ScaledTable) -> Floats:
        return filled(table.select(self.features).dense(), self.fills) * self.factors


@dataclass(frozen=True, kw_only=True)
class Rival(Model):
    fit: Callable[
        [Floats, Design[Outcome], int], Estimator
    ]  # of values without gaps, their design and a seed
    weigh: Callable[[Estimator], Floats] | None = None  # its importances
    explain: Explainer | None = None
    explain_imports: tuple[str, ...] = ()
    most_features: int = 0  # 0 for all

    def configured(self, settings: Settings, is_local: bool) -> Self:
        is_explained = bool(self.explain and settings.evaluation.explain)
        imports = self.imports + (self.explain_imports if is_explained else ())
        for module in imports:
            try:
                import_module(module)
            except (ImportError, OSError, ValueError) as error:  # a missing OpenMP library is a ValueError
                raise FewmarkError(f"{self.title} cannot be imported: {str(error).strip()}") from None
        return replace(self, is_explained=is_explained, imports=imports)

    def train(self, training: TrainingSet) -> TrainedRival:
        values = training.table.dense()
        fills = fill_values(values)
        values = filled(values, fills)
        columns = np.flatnonzero(varies(values))
        if not len(columns):
            raise FewmarkError("Every feature is constant in the training rows")
        if self.most_features:
            columns = columns[
                cap_features(values[:, columns], training.design.outcome.target, most=self.most_features)
            ]
        values = values.take(columns, axis=1)
        factors = _factors(values)
        values *= factors
        estimator = self.fit(values, training.design, training.seed)
        return TrainedRival(
            estimator=estimator,
            features=training.table.features[columns],
            fills=fills[columns],
            factors=factors,
            link=self._link(estimator, values, training),
            weights=self.weigh(estimator) if self.weigh else None,
            explain=self.explain,
        )

    def _link(
        self, estimator: Estimator, values: Floats, training: TrainingSet
    ) -> Callable[[Floats], Floats] | None:
        design = training.design
        if self.is_balanced:
            return partial(shift_prevalence, trained=0.5, target=float(design.outcome.target.mean()))
        if hasattr(estimator, "predict_proba") or training.only_ranks:
            return None

        def score_all(is_training: Flags, fold: int) -> Floats:
            return _output(self.fit(values[is_training], design.take(is_training), training.seed), values)

        unseen = unseen_scores(design, _CALIBRATION_FOLDS, training.seed, score_all)
        return design.outcome.link(_output(estimator, values), unseen, design.n_subjects)


def _output(estimator: Estimator, values: Floats) -> Floats:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(values)[:, 1].astype(np.float64)
    return estimator.decision_function(values).astype(np.float64)


def _factors(values: Floats) -> Floats:
    """1, or a power of two for extreme units: a forest cannot split values that are within 1e-7."""
    spread = np.ptp(values, axis=0)
    return np.where((spread < 1e-5) | (spread > 1e30), np.ldexp(1.0, -np.frexp(spread)[1].clip(-1000)), 1.0)
