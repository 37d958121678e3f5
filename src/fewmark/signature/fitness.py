"""The one fitness that every search uses: a metric, less penalties."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.splits import assign_folds, draw_replicates
from fewmark.settings.signature import DataType, SignatureSettings
from fewmark.signature import _fitness_kernels as kernels
from fewmark.signature._auc_kernels import aucs_of
from fewmark.signature._threshold_kernels import F1, G_MEAN, LINEAR, MCC, Objective
from fewmark.signature._workspace import aligned, workspace
from fewmark.signature.population import Niche, Population

Rows = NDArray[np.intp]

_VECTOR_LANES = 64


def make_rules(
    values: dict[DataType, NDArray[np.float64]],
    labels: NDArray[Any],
    niches: Sequence[Niche],
    settings: SignatureSettings,
    *,
    subjects: Any = None,
    feature_costs: NDArray[np.float64] | None = None,
    seed: int = 0,
) -> kernels.Rules:
    """`values` holds each data type's table (features, samples). The controls must come first."""
    inner = _inner_fold_lanes(labels, subjects, settings, seed)
    replicates, share = draw_replicates(
        labels, subjects, settings.threshold_ci_n_bootstrap, settings.threshold_ci_frac_bootstrap, seed
    )
    lanes = np.column_stack([np.ones(len(labels), dtype=np.int16), *inner, replicates])
    # Whole vectors of lanes leave no remainder to be done one by one.
    padding = -lanes.shape[1] % _VECTOR_LANES if replicates.size else 0
    weights = aligned(len(lanes) * (lanes.shape[1] + padding), np.int16).reshape(len(lanes), -1)
    weights[:] = np.pad(lanes, ((0, 0), (0, padding)), constant_values=1)
    has_costs = feature_costs is not None and feature_costs.any()
    return kernels.Rules(
        values=np.stack(list(values.values())),
        n_controls=int(np.sum(labels == 0)),
        niche_data_type=np.array([list(values).index(niche.data_type) for niche in niches]),
        niche_is_ratio=np.array([niche.language == "ratio" for niche in niches]),
        epsilon=float(settings.datatype_epsilon),
        fits_auc=settings.fit_metric == "auc",
        objective=_objective(settings),
        k_penalty=float(settings.k_penalty),
        bias_penalty=float(settings.bias_penalty),
        overfit_penalty=float(settings.overfit_penalty),
        rejection_penalty=float(settings.threshold_ci_penalty),
        feature_costs=settings.feature_penalty * np.asarray(feature_costs) if has_costs else np.empty(0),
        weights=weights,
        totals=np.array([weights[labels == label].sum(axis=0) for label in (0, 1)], dtype=np.float64),
        n_inner_folds=len(inner) // 2,
        n_replicates=replicates.shape[1],
        tail_place=ceil(settings.threshold_ci_alpha / 2 * (settings.threshold_ci_n_bootstrap - 1) - 1e-9),
        # Geyer's √(m/n), with the finite-population factor.
        subsampling_factor=sqrt(share / (1 - share)) if share < 1 else 0.0,
    )


def assess(
    rules: kernels.Rules,
    population: Population,
    rows: Rows,
    *,
    in_full: bool = False,
    spread: Callable[[Callable[[slice], None], int], None] | None = None,
) -> NDArray[np.float64]:
    """The kernel's outputs (rows, outputs) for these models. `spread` shares the rows out over threads."""
    out = np.empty((len(rows), kernels.N_OUTPUTS))

    def run(part: slice) -> None:
        work = workspace(
            len(rules.weights), rules.weights.shape[1], population.genes.shape[1], rules.totals.max()
        )
        kernels.assess(rules, *population.arrays[:3], rows[part], in_full, work, out[part])

    if spread:
        spread(run, len(rows))
    else:
        run(slice(None))
    return out


def aucs(scores: NDArray[np.float64], n_controls: int) -> NDArray[np.float64]:
    """The AUC of each row of `scores`, whose first columns are the controls."""
    out = np.empty(len(scores))
    aucs_of(np.ascontiguousarray(scores), n_controls, workspace(scores.shape[1]), out)
    return out


def _objective(settings: SignatureSettings) -> Objective:
    # As a ratio of whole numbers, so that equally good thresholds tie exactly.
    opposite, target = map(float, Fraction(settings.fr_penalty).limit_denominator(10**6).as_integer_ratio())
    return {
        "auc": Objective(LINEAR, 1.0, 1.0),
        "sensitivity": Objective(LINEAR, target, opposite),
        "specificity": Objective(LINEAR, opposite, target),
        "g_mean": Objective(G_MEAN, 0.0, 0.0),
        "mcc": Objective(MCC, 0.0, 0.0),
        "f1_score": Objective(F1, 0.0, 0.0),
    }[settings.fit_metric]


def _inner_fold_lanes(
    labels: NDArray[Any], subjects: Any, settings: SignatureSettings, seed: int
) -> list[Any]:
    if not settings.overfit_penalty:
        return []
    folds = assign_folds(labels, subjects, settings.overfit_folds, seed)
    return [part for fold in range(folds.max() + 1) for part in (folds != fold, folds == fold)]
