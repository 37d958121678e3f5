"""The models that use every feature. All that they learn, gaps included, comes from the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Self, cast

import numpy as np
import pandas as pd

from fewmark.cohort.design import Design
from fewmark.cohort.fill import fill_values, filled
from fewmark.cohort.plan import INNER_FOLDS
from fewmark.cohort.scale import ScaledTable
from fewmark.errors import FewmarkError
from fewmark.metrics.alignment import aligned_scores
from fewmark.metrics.calibration import log_odds, shift_prevalence
from fewmark.metrics.estimate import Flags, Floats
from fewmark.models import linked
from fewmark.models.contributions import Contributions, Explainer
from fewmark.models.learned import Estimator, Fitter, InnerOutput, Learned
from fewmark.models.record import Model, TrainingSet
from fewmark.models.selection import cap_features
from fewmark.outcomes.protocols import Linked, Outcome, Thresholded
from fewmark.settings import Settings
from fewmark.signature.calibration import ScoreScale, Unseen

Link = Callable[[Floats], Floats]  # from an estimator's output to a probability
_SUREST_VOTE = 1e-3
_CELLS_PREDICTED_AT_ONCE = 2**24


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
        table = table.select(self.features)
        n_parts = len(table) * len(self.features) // _CELLS_PREDICTED_AT_ONCE + 1
        parts = map(table.take_rows, np.array_split(np.arange(len(table)), min(n_parts, len(table) or 1)))
        output = np.concatenate([self.output(self.estimator, self._inputs(part)) for part in parts])
        return self.link(output) if self.link else output

    def own_calls(self, table: ScaledTable) -> None:
        return None

    def importances(self) -> pd.Series | None:
        return None if self.weights is None else pd.Series(self.weights, self.features, dtype=float)

    def contributions(self, table: ScaledTable, training: TrainingSet, is_final: bool) -> Contributions:
        assert self.explain
        return self.explain(self.estimator, self._inputs(table), self._inputs(training.table), training.seed)

    def _inputs(self, table: ScaledTable) -> Floats:
        return _prepared(table.select(self.features), self.fills, self.factors)


@dataclass(frozen=True)
class OtherOutcomes:
    """How a rival is made for other outcomes than two classes. What is None stays as it is."""

    kinds: tuple[str, ...] = ("classes", "number", "survival")
    fit: Fitter | None = None
    description: str | None = None


@dataclass(frozen=True, kw_only=True)
class Rival(Model):
    fit: Fitter
    weigh: Callable[[Estimator], Floats] | None = None  # its importances
    explain: Explainer | None = None
    explain_imports: tuple[str, ...] = ()
    most_features: int = 0  # 0 for all
    other_outcomes: OtherOutcomes = OtherOutcomes()

    def suited(self, outcome: Linked) -> Self | None:
        other = self.other_outcomes
        if outcome.kind not in other.kinds:
            return None
        return replace(
            self,
            fit=other.fit or self.fit,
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
        table = training.table
        outcome = training.design.outcome
        strata = training.scale.gap_strata(outcome.strata)
        by_block = [(fill_values(block, strata), *_ends(block)) for block in table.blocks()]
        fills, lowest, highest = np.concatenate(by_block, axis=1)
        spreads = np.fmax(highest, fills) - np.fmin(lowest, fills)
        columns = np.flatnonzero(spreads > 0)
        if not len(columns):
            raise FewmarkError("Every feature is constant in the training rows")
        if 0 < self.most_features < len(columns):
            most = max(self.most_features // len(outcome.views), 1)
            values = filled(table.take_columns(columns).dense(), fills[columns])
            kept = [cap_features(values, view.target, most=most) for view in outcome.views]
            columns = columns[np.unique(np.concatenate(kept))]
        factors = _factors(spreads[columns])
        values = _prepared(table.take_columns(columns), fills[columns], factors)
        learned = self.fit(values, training.design, training.seed)
        return TrainedRival(
            estimator=learned.estimator,
            features=table.features[columns],
            fills=fills[columns],
            factors=factors,
            link=self._link(learned, values, training),
            weights=self.weigh(learned.estimator) if self.weigh else None,
            explain=self.explain,
            output=_output_for(outcome),
        )

    def _link(self, learned: Learned, values: Floats, training: TrainingSet) -> Link | None:
        design = training.design
        estimator = learned.estimator

        def refitted_output(rows: Flags, fold: int) -> Floats:
            again = self.fit(values[rows], design.take(rows), training.seed)
            return _output_for(design.outcome)(again.estimator, values)

        inner_output = learned.inner_output or refitted_output
        if isinstance(design.outcome, Linked):
            n_folds = INNER_FOLDS if training.has_inner_fits else 0
            return linked.link_of(
                estimator, inner_output, values, cast(Design[Linked], design), training.seed, n_folds
            )
        if training.only_ranks:
            return None
        if self.is_calibrated or not hasattr(estimator, "predict_proba"):
            return _calibrated(learned, inner_output, values, training)
        if self.is_balanced:
            return partial(shift_prevalence, trained=0.5, target=float(design.outcome.target.mean()))
        return None


def _ends(values: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)


def _prepared(table: ScaledTable, fills: Floats, factors: Floats) -> Floats:
    """With only one copy, as the table may be large."""
    values = table.dense_copy()
    np.copyto(values, fills, where=np.isnan(values))
    values *= factors
    return values


def _calibrated(learned: Learned, inner_output: InnerOutput, values: Floats, training: TrainingSet) -> Link:
    """The curve is learned on rows' scores from a fit that left them out, put on the estimator's scale."""
    design = training.design
    is_share = hasattr(learned.estimator, "predict_proba")
    seen = _margins(is_share, _output(learned.estimator, values))
    scores = seen
    unseen = None
    if training.has_inner_fits and design.most_folds >= 2:
        scores = np.empty(len(seen))
        folds = design.folds(INNER_FOLDS, training.seed)
        for fold in range(folds.max() + 1):
            rows = folds != fold
            inner = _margins(is_share, inner_output(rows, fold))
            scores[~rows] = aligned_scores(inner[~rows], inner[rows], seen[rows])
            is_scored = folds <= fold
            if design.take(is_scored).most_folds >= learned.enough_unseen:
                break
        design = design.take(is_scored)
        scores = scores[is_scored]
        unseen = Unseen(ScoreScale.of(scores)(scores), is_complete=True)
    assert isinstance(design.outcome, Thresholded)
    return partial(_risks, design.outcome.link(scores, unseen, design.n_subjects), is_share)


def _risks(curve: Link, is_share: bool, output: Floats) -> Floats:
    return curve(_margins(is_share, output))


def _margins(is_share: bool, output: Floats) -> Floats:
    """A share as log-odds, drawn in a little, as all of a forest's trees may agree."""
    return log_odds(_SUREST_VOTE + (1 - 2 * _SUREST_VOTE) * output) if is_share else output


def _output_for(outcome: Outcome) -> Callable[[Estimator, Floats], Floats]:
    return linked.output_of if isinstance(outcome, Linked) else _output


def _output(estimator: Estimator, values: Floats) -> Floats:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(values)[:, 1].astype(np.float64)
    return estimator.decision_function(values).astype(np.float64)


def _factors(spread: Floats) -> Floats:
    """1, or a power of two for extreme units, which libraries that work in single precision cannot split."""
    return np.where((spread < 1e-5) | (spread > 1e30), np.ldexp(1.0, -np.frexp(spread)[1].clip(-1000)), 1.0)
