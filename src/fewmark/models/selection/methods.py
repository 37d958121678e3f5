"""The selection methods by name, what each reports, and the cap on a foundation model's features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Floats, Positions
from fewmark.metrics.univariate import mutual_information, univariate_auc, varies
from fewmark.models.selection.boruta import boruta_shap
from fewmark.models.selection.mrmr import mrmr

METHODS = ("mrmr", "mutual_info", "hybrid_union", "boruta_shap")


@dataclass(frozen=True, kw_only=True)
class SelectionQC:
    """The counts of one selection. Those of another method are None."""

    method: str
    total_input_features: int
    n_after_variance_guard: int
    n_variance_dropped: int
    n_keep_requested: int
    n_selected: int
    n_mrmr_selected: int | None = None
    n_keep_per_metric: int | None = None
    n_selected_union: int | None = None
    n_overlap_both: int | None = None
    n_auc_only: int | None = None
    n_mi_only: int | None = None
    n_confirmed: int | None = None
    n_tentative: int | None = None
    n_rejected: int | None = None


@dataclass(frozen=True)
class Selection:
    """The chosen column positions, ascending."""

    columns: Positions
    qc: SelectionQC


def select_features(
    values: Floats, labels: NDArray[Any], *, method: str, n_keep: int, seed: int, groups: Any = None
) -> Selection:
    """Keep at least one column and at most `n_keep` (twice that for the union), never a constant one.

    >>> values = np.array([[1.0, 7, 0], [2, 7, 1], [2, 7, 5], [1, 7, 6]])
    >>> select_features(values, np.array([0, 0, 1, 1]), method="mrmr", n_keep=1, seed=0).columns
    array([2])
    """
    if method not in METHODS:
        raise FewmarkError(f"The selection method should be one of {listed(METHODS)}; got {method!r}")
    if n_keep < 1:
        raise FewmarkError(f"Selection should keep at least 1 feature; got {n_keep}")
    varying = np.flatnonzero(varies(values))
    if not len(varying):
        raise FewmarkError("Every feature is constant in the training rows, so none can be selected")
    chosen, counts = _choose(method, values[:, varying], labels, min(n_keep, len(varying)), seed, groups)
    qc = SelectionQC(
        method=method,
        total_input_features=values.shape[1],
        n_after_variance_guard=len(varying),
        n_variance_dropped=values.shape[1] - len(varying),
        n_keep_requested=n_keep,
        n_selected=len(chosen),
        **counts,
    )
    return Selection(np.sort(varying[chosen]), qc)


def cap_features(values: Floats, labels: NDArray[Any], *, most: int) -> Positions:
    """The `most` best columns, ascending, by mutual information, then AUC, then variance; all if it is 0."""
    if not 0 < most < values.shape[1]:
        return np.arange(values.shape[1])
    return np.sort(_best(most, *_scores(values, labels), values.var(axis=0)))


def _choose(
    method: str, values: Floats, labels: NDArray[Any], n_keep: int, seed: int, groups: Any
) -> tuple[Positions, dict[str, int]]:
    """The columns, and the method's own fields of `SelectionQC`."""
    if method == "mrmr":
        return mrmr(_in_unit_range(values), labels, n_keep), {"n_mrmr_selected": n_keep}
    if method == "mutual_info":
        return _best(n_keep, *_scores(values, labels)), {}
    if method == "hybrid_union":
        return _union(values, labels, n_keep)
    verdict = boruta_shap(_in_unit_range(values), labels, seed=seed, groups=groups)
    confirmed, rejected = int(verdict.confirmed.sum()), int(verdict.rejected.sum())
    tentative = values.shape[1] - confirmed - rejected
    counts = {"n_confirmed": confirmed, "n_tentative": tentative, "n_rejected": rejected}
    n_kept = min(max(confirmed + tentative, 1), n_keep)
    return _best(n_kept, verdict.confirmed, ~verdict.rejected, verdict.importance), counts


def _union(values: Floats, labels: NDArray[Any], n_keep: int) -> tuple[Positions, dict[str, int]]:
    information, separation = _scores(values, labels)
    union = np.union1d(_best(n_keep, information, separation), _best(n_keep, separation, information))
    return union, {
        "n_keep_per_metric": n_keep,
        "n_selected_union": len(union),
        "n_overlap_both": 2 * n_keep - len(union),
        "n_auc_only": len(union) - n_keep,
        "n_mi_only": len(union) - n_keep,
    }


def _in_unit_range(values: Floats) -> Floats:
    """Units must not matter: squares can underflow, and a forest cannot split values within 1e-7."""
    return (values - values.min(axis=0)) / np.ptp(values, axis=0)


def _scores(values: Floats, labels: NDArray[Any]) -> tuple[Floats, Floats]:
    """Mutual information, and the AUC's distance from chance: a feature that is lower in cases counts too."""
    separation = np.abs(univariate_auc(values, labels) - 0.5)
    return mutual_information(values, labels).round(12), separation.round(12)


def _best(count: int, *scores: NDArray[Any]) -> Positions:
    """The highest by the first score. The next one decides where it is equal or undefined."""
    return np.lexsort([-np.nan_to_num(score.astype(float)) for score in reversed(scores)])[:count]
