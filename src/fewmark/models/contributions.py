"""Each feature's share of a fitted model's output, as Shapley values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import Floats

FEWEST_COALITIONS = 256
COALITIONS_PER_FEATURE = 8


@dataclass(frozen=True)
class Contributions:
    """`values` (samples, features), `base` and `output` (samples,): values.sum(axis=1) + base = output."""

    values: Floats
    base: Floats
    output: Floats
    unit: str


# Of an estimator, the rows to explain, the training rows that they are relative to, and a seed.
Explainer = Callable[[Any, Floats, Floats, int], Contributions]


def of_forest(forest: Any, values: Floats, background: Floats, seed: int) -> Contributions:
    """Trees remember their own training rows."""
    from fewmark.models._shap import TreeExplainer

    trees = [
        {
            "children_left": tree.lefts,
            "children_right": np.where(tree.lefts < 0, tree.lefts, tree.lefts + 1),
            "children_default": tree.lefts,
            "features": tree.features,
            "thresholds": tree.thresholds,
            "values": tree.means / len(forest.trees),
            "node_sample_weight": tree.weights,
        }
        for tree in forest.trees
    ]
    shares = TreeExplainer({"trees": trees}).shap_values(values, check_additivity=False)
    base = np.full(len(values), np.mean([tree.means[0, 0] for tree in forest.trees]))
    return Contributions(shares, base, forest.predict(values), "probability")


def of_boosted_trees(model: Any, values: Floats, background: Floats, seed: int) -> Contributions:
    """XGBoost's own TreeSHAP, in single precision."""
    from xgboost import DMatrix

    booster = model.booster
    rows = DMatrix(values, nthread=1)
    shares = booster.predict(rows, pred_contribs=True).astype(np.float64)
    margin = booster.predict(rows, output_margin=True).astype(np.float64)
    return Contributions(shares[:, :-1], shares[:, -1], margin, "log-odds")


def of_linear_model(pipeline: Any, values: Floats, background: Floats, seed: int) -> Contributions:
    """Exact: the coefficient times the distance from the background's mean."""
    centre = background.mean(axis=0, keepdims=True)
    slopes = pipeline[-1].coef_[0] / pipeline[0].scale_
    base = np.repeat(pipeline.decision_function(centre), len(values))
    return Contributions((values - centre) * slopes, base, pipeline.decision_function(values), "log-odds")


def of_penalised(model: Any, values: Floats, background: Floats, seed: int) -> Contributions:
    """Exact: the weight times the standardised value, whose mean in the training rows is 0."""
    shares = model.standardise(values) * model.weights
    return Contributions(shares, np.zeros(len(values)), shares.sum(axis=1), "score")


def by_sampling(model: Any, values: Floats, background: Floats, seed: int) -> Contributions:
    """shapiq's KernelSHAP of the case probability, an absent feature being at its background median."""

    def probability(rows: Floats) -> Floats:
        return model.predict_proba(rows)[:, 1]

    typical = np.median(background, axis=0)
    base = np.repeat(probability(typical[None]), len(values))
    output = probability(values)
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
