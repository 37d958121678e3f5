"""Each feature's share of a fitted model's output, as Shapley values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import Floats
from fewmark.models.forest_shap import forest_shap

FEWEST_COALITIONS = 256
COALITIONS_PER_FEATURE = 8


@dataclass(frozen=True)
class Contributions:
    """`values` (samples, features), `base` and `output` (samples,): values.sum(axis=1) + base = output."""

    values: Floats
    base: Floats
    output: Floats
    unit: str


def explain(estimator: Any, values: Floats, background: Floats, *, seed: int) -> Contributions:
    """Explain the rows of `values`, relative to the training rows `background` (trees remember theirs)."""
    if hasattr(estimator, "estimators_"):
        return _forest_contributions(estimator, values)
    if hasattr(estimator, "get_booster"):
        return _boosted_contributions(estimator, values)
    if hasattr(estimator, "steps"):
        return _linear_contributions(estimator, values, background)
    return _sampled_contributions(estimator, values, background, seed)


def _forest_contributions(forest: Any, values: Floats) -> Contributions:
    shares, base = forest_shap(forest, values)
    return Contributions(
        shares, np.full(len(values), base), forest.predict_proba(values)[:, 1], "probability"
    )


def _boosted_contributions(model: Any, values: Floats) -> Contributions:
    """XGBoost's own TreeSHAP, in single precision."""
    from xgboost import DMatrix

    booster, rows = model.get_booster(), DMatrix(values, nthread=1)
    shares = booster.predict(rows, pred_contribs=True).astype(np.float64)
    margin = booster.predict(rows, output_margin=True).astype(np.float64)
    return Contributions(shares[:, :-1], shares[:, -1], margin, "log-odds")


def _linear_contributions(pipeline: Any, values: Floats, background: Floats) -> Contributions:
    """Exact: the coefficient times the distance from the background's mean."""
    centre = background.mean(axis=0, keepdims=True)
    slopes = pipeline[-1].coef_[0] / pipeline[0].scale_
    base = np.repeat(pipeline.decision_function(centre), len(values))
    return Contributions((values - centre) * slopes, base, pipeline.decision_function(values), "log-odds")


def _sampled_contributions(model: Any, values: Floats, background: Floats, seed: int) -> Contributions:
    """shapiq's KernelSHAP of the case probability, an absent feature being at its background median."""

    def probability(rows: Floats) -> Floats:
        return model.predict_proba(rows)[:, 1]

    typical = np.median(background, axis=0)
    base, output = np.repeat(probability(typical[None]), len(values)), probability(values)
    shares = np.zeros(values.shape)
    for row, gain, share in zip(values, output - base, shares, strict=True):
        players = np.flatnonzero(row != typical)
        if len(players) > 1:
            share[players] = _kernel_shap(probability, row, typical, players, seed)
        if len(players):  # shapiq holds the total by a large weight only, which leaves a trace.
            share[players] += (gain - share.sum()) / len(players)
    return Contributions(shares, base, output, "probability")


def _kernel_shap(
    predict: Callable[[Floats], Floats], row: Floats, typical: Floats, players: NDArray[np.intp], seed: int
) -> Floats:
    from shapiq import KernelSHAP

    def game(coalitions: NDArray[np.bool_]) -> Floats:
        mixed = np.tile(typical, (len(coalitions), 1))
        mixed[:, players] = np.where(coalitions, row[players], typical[players])
        return predict(mixed)

    n = len(players)
    budget = min(2**n, max(FEWEST_COALITIONS, COALITIONS_PER_FEATURE * n))
    return (
        KernelSHAP(n, pairing_trick=True, random_state=seed).approximate(budget, game).get_n_order_values(1)
    )
