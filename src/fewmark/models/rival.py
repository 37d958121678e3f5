"""The models that use every feature. All that they learn, gaps included, comes from the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from fewmark.cohort.design import Design
from fewmark.cohort.fill import fill_values, filled
from fewmark.cohort.plan import INNER_FOLDS
from fewmark.cohort.scale import ScaledTable
from fewmark.errors import FewmarkError
from fewmark.metrics.alignment import aligned_scores
from fewmark.metrics.calibration import log_odds, shift_prevalence
from fewmark.metrics.estimate import Floats
from fewmark.metrics.univariate import varies
from fewmark.models import linked
from fewmark.models.contributions import Contributions, Explainer
from fewmark.models.record import Model, TrainingSet
from fewmark.models.selection import cap_features
from fewmark.outcomes.protocols import Linked, Outcome, Thresholded
from fewmark.settings import Settings
from fewmark.signature.calibration import ScoreScale, Unseen

Estimator = Any  # scikit-learn's interface has no type
# Of values without gaps, their design and a seed.
Fitter = Callable[[Floats, Design[Outcome], int], Estimator]
Link = Callable[[Floats], Floats]  # from an estimator's output to a probability
_SUREST_VOTE = 1e-3


@dataclass(frozen=True, kw_only=True)
class TrainedRival:
    estimator: Estimator
    features: pd.Index
    fills: Floats
    factors: Floats
    link: Link | None
    weights: Floats | None  # importances, which a linear model gives with their signs
    explain: Explainer | None
    output: Callable[[Estimator, Floats], Floats]

    def probability(self, table: ScaledTable) -> Floats:
        output = self.output(self.estimator, self._inputs(table))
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


@dataclass(frozen=True)
class OtherOutcomes:
    """How a rival is made for other outcomes than two classes. What is None stays as it is."""

    kinds: tuple[str, ...] = ("classes", "number", "survival")
    fit: Fitter | None = None
    stand_in: Callable[[Estimator], Fitter] | None = None
    description: str | None = None


@dataclass(frozen=True, kw_only=True)
class Rival(Model):
    fit: Fitter
    # Of a fitted estimator whose output is no risk: a quick fit like it, to calibrate it on unseen rows.
    stand_in: Callable[[Estimator], Fitter] | None = None
    weigh: Callable[[Estimator], Floats] | None = None  # its importances
    explain: Explainer | None = None
    explain_imports: tuple[str, ...] = ()
    most_features: int = 0  # 0 for all
    other_outcomes: OtherOutcomes = OtherOutcomes()

    @property
    def is_calibrated(self) -> bool:
        return self.stand_in is not None

    def suited(self, outcome: Linked) -> Self | None:
        other = self.other_outcomes
        if outcome.kind not in other.kinds:
            return None
        return replace(
            self,
            fit=other.fit or self.fit,
            stand_in=other.stand_in or self.stand_in,
            description=other.description or self.description,
            weigh=None,
            explain=None,
        )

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
        fills = fill_values(values, training.scale.gap_strata(training.design.outcome.strata))
        values = filled(values, fills)
        columns = np.flatnonzero(varies(values))
        if not len(columns):
            raise FewmarkError("Every feature is constant in the training rows")
        outcome = training.design.outcome
        if 0 < self.most_features < len(columns):
            most = max(self.most_features // len(outcome.views), 1)
            kept = [cap_features(values[:, columns], view.target, most=most) for view in outcome.views]
            columns = columns[np.unique(np.concatenate(kept))]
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
            output=linked.output_of if isinstance(outcome, Linked) else _output,
        )

    def _link(self, estimator: Estimator, values: Floats, training: TrainingSet) -> Link | None:
        design = training.design
        if isinstance(design.outcome, Linked):
            refit = self.stand_in(estimator) if self.stand_in else self.fit
            n_folds = 0 if training.only_ranks else INNER_FOLDS
            return linked.link_of(
                estimator, refit, values, cast(Design[Linked], design), training.seed, n_folds
            )
        if training.only_ranks:
            return None
        if self.stand_in:
            return _calibrated(estimator, self.stand_in(estimator), values, training)
        if not hasattr(estimator, "predict_proba"):
            return _calibrated(estimator, self.fit, values, training)
        if self.is_balanced:
            return partial(shift_prevalence, trained=0.5, target=float(training.design.outcome.target.mean()))
        return None


def _calibrated(estimator: Estimator, refit: Fitter, values: Floats, training: TrainingSet) -> Link:
    """The curve is learned on each row's score from a fit that left it out, put on the estimator's scale."""
    design, is_share = training.design, hasattr(estimator, "predict_proba")
    scores = _margins(is_share, _output(estimator, values))
    unseen = None
    if design.most_folds >= 2:
        seen, scores = scores, np.empty(len(scores))
        folds = design.folds(INNER_FOLDS, training.seed)
        for fold in range(folds.max() + 1):
            rows = folds != fold
            inner = _margins(is_share, _output(refit(values[rows], design.take(rows), training.seed), values))
            scores[~rows] = aligned_scores(inner[~rows], inner[rows], seen[rows])
        unseen = Unseen(ScoreScale.of(scores)(scores), is_complete=True)
    assert isinstance(design.outcome, Thresholded)
    return partial(_risks, design.outcome.link(scores, unseen, design.n_subjects), is_share)


def _risks(curve: Link, is_share: bool, output: Floats) -> Floats:
    return curve(_margins(is_share, output))


def _margins(is_share: bool, output: Floats) -> Floats:
    """A share as log-odds, drawn in a little, as all of a forest's trees may agree."""
    return log_odds(_SUREST_VOTE + (1 - 2 * _SUREST_VOTE) * output) if is_share else output


def _output(estimator: Estimator, values: Floats) -> Floats:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(values)[:, 1].astype(np.float64)
    return estimator.decision_function(values).astype(np.float64)


def _factors(values: Floats) -> Floats:
    """1, or a power of two for extreme units: a forest cannot split values that are within 1e-7."""
    spread = np.ptp(values, axis=0)
    return np.where((spread < 1e-5) | (spread > 1e30), np.ldexp(1.0, -np.frexp(spread)[1].clip(-1000)), 1.0)
