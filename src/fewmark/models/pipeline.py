"""All that is learned from a fold's training rows: fill, cap, fit, and the way back to the prevalence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.fill import fill_values, filled
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError
from fewmark.metrics.calibration import shift_prevalence
from fewmark.metrics.estimate import Floats, Positions
from fewmark.metrics.univariate import varies
from fewmark.models.contributions import Contributions, explain
from fewmark.models.foundation import FOUNDATION_MODELS
from fewmark.models.registry import FORMULA_MODELS, WEIGHTED_MODELS, baseline, importances
from fewmark.models.selection import cap_features
from fewmark.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """A fitted model other than a formula. Its methods take just the `columns` of the training table."""

    name: str
    estimator: Any
    columns: Positions
    fills: Floats
    factors: Floats
    prevalence: float  # of the training rows

    def probability(self, table: Table) -> Floats:
        raw = self.estimator.predict_proba(self._inputs(table))[:, 1].astype(np.float64)
        return shift_prevalence(raw, 0.5, self.prevalence) if self.name in WEIGHTED_MODELS else raw

    def importances(self) -> Floats | None:
        return importances(self.name, self.estimator)

    def explain(self, table: Table, training: Table, seed: int) -> Contributions:
        return explain(self.estimator, self._inputs(table), self._inputs(training), seed=seed)

    def _inputs(self, table: Table) -> Floats:
        return filled(table.dense(), self.fills) * self.factors


@dataclass(frozen=True, kw_only=True)
class Formula:
    """A fitted signature or jury, which fills and preselects by itself."""

    name: str
    estimator: Any
    columns: Positions

    def probability(self, table: Table) -> Floats:
        return self.estimator.predict_proba(table)[:, 1]


Trained = Baseline | Formula


def train(
    name: str, table: Table, labels: NDArray[Any], subjects: Any, settings: Settings, **search: Any
) -> Trained:
    """Fit a model on a table that is already on its scale. `search` overrides a formula's settings."""
    if len(np.unique(labels)) < 2:
        raise FewmarkError("The training rows lack cases or controls")
    if name not in FORMULA_MODELS:
        return _train_baseline(name, table, labels, subjects, settings)
    from fewmark.search import classifier_from

    classifier = classifier_from(
        settings, jury=name == "jury", random_state=settings.execution.seed, normalize="none", **search
    )
    return Formula(
        name=name, estimator=classifier.fit(table, labels, groups=subjects), columns=np.arange(table.shape[1])
    )


def without_gaps(table: Table) -> Floats:
    """Training rows, filled from themselves."""
    values = table.dense()
    return filled(values, fill_values(values)) if np.isnan(table.stored).any() else values


def _train_baseline(
    name: str, table: Table, labels: NDArray[Any], subjects: Any, settings: Settings
) -> Baseline:
    values = without_gaps(table)
    columns = np.flatnonzero(varies(values))
    if not len(columns):
        raise FewmarkError("Every feature is constant in the training rows")
    if name in FOUNDATION_MODELS:
        most = settings.foundation.max_gpu_features
        columns = columns[cap_features(values[:, columns], labels, most=most)]
    values = values.take(columns, axis=1)
    fills, factors = fill_values(values), _factors(values)
    values *= factors
    estimator = baseline(name, labels, settings)
    estimator.fit(values, labels, **({"groups": subjects} if name in FOUNDATION_MODELS else {}))
    return Baseline(
        name=name,
        estimator=estimator,
        columns=columns,
        fills=fills,
        factors=factors,
        prevalence=float(labels.mean()),
    )


def _factors(values: Floats) -> Floats:
    """1, or a power of two for extreme units: a forest cannot split values that are within 1e-7."""
    spread = np.ptp(values, axis=0)
    return np.where((spread < 1e-5) | (spread > 1e30), np.ldexp(1.0, -np.frexp(spread)[1].clip(-1000)), 1.0)
