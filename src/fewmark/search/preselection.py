"""Which features a search may use, best first. It sees training rows only."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.fill import fill_values, filled
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.ranktest import benjamini_hochberg, rank_test
from fewmark.search.workers import Workers
from fewmark.settings.signature import Preselection, SignatureSettings

Values = NDArray[np.float64]

_CELLS_PER_BLOCK = 2**18


@dataclass(frozen=True)
class Candidates:
    """Required features come first. `values` is (features, samples), with its gaps filled."""

    names: list[str]
    values: Values
    fills: Values
    directions: NDArray[np.int32]
    false_discovery_rates: Values
    costs: Values
    priors: Values
    n_required: int
    statistics: pd.DataFrame  # every feature that passed, with its direction and significance


def preselect(
    table: Table,
    labels: NDArray[Any],
    settings: SignatureSettings,
    annotations: pd.DataFrame,
    most: int,
    workers: Workers,
) -> Candidates:
    """Filter and rank the features, and keep the best `most`. `settings.abundances` must be decided."""
    settings = _with_filters(settings, labels, table.shape[1])
    by_column = table.values.tocsc() if table.is_sparse else table.values
    width = max(_CELLS_PER_BLOCK // len(table), 1)
    is_required = annotations["require"].to_numpy()
    is_allowed = ~annotations["forbid"].to_numpy() & (annotations["prior_weight"].to_numpy() > 0)
    direction, strength, p_value = results = np.empty((3, table.shape[1]))

    def test(part: slice) -> None:
        for start in range(part.start, part.stop, width):
            b = slice(start, min(start + width, part.stop))
            results[:, b] = _test_block(by_column[:, b], labels, settings, is_allowed[b], is_required[b])

    workers.spread(test, table.shape[1], width)
    if (constant := is_required & np.isnan(strength)).any():
        raise FewmarkError(
            f"Required features are constant in the training rows: {listed(table.features[constant])}"
        )
    ranked = _ranked(direction, strength, p_value, is_required, settings)
    kept = _with_room_for_priors(ranked, annotations, max(most, settings.max_features, is_required.sum()))
    values = _dense(by_column[:, kept])
    fills = fill_values(values)
    significance = strength if settings.preselection == "bayesian_fisher" else p_value
    return Candidates(
        names=list(table.features[kept]),
        values=np.ascontiguousarray(filled(values, fills).T),
        fills=fills,
        directions=direction[kept].astype(np.int32),
        false_discovery_rates=benjamini_hochberg(p_value)[kept],
        costs=annotations["penalty"].to_numpy()[kept],
        priors=annotations["prior_weight"].to_numpy()[kept],
        n_required=int(is_required.sum()),
        statistics=pd.DataFrame(
            {"direction": direction[ranked].astype(int), "significance": significance[ranked]},
            index=table.features[ranked],
        ),
    )


def _with_filters(settings: SignatureSettings, labels: NDArray[Any], n_features: int) -> SignatureSettings:
    """Defaults ease with size: a large cohort can judge a rare feature; a wide table has small shares."""
    prevalence, mean = settings.min_prevalence, settings.min_mean
    return replace(
        settings,
        min_prevalence=min(0.1, 30 / np.bincount(labels).min()) if prevalence is None else prevalence,
        min_mean=min(1e-4, 0.2 / n_features) if mean is None else mean,
    )


def _dense(block: Any) -> Values:
    return block if isinstance(block, np.ndarray) else block.toarray()


def _test_block(
    block: Any, labels: NDArray[Any], settings: SignatureSettings, allowed: Any, required: Any
) -> Values:
    """(3, features): direction, strength and p, or NaN for a feature that is filtered out."""
    values = _dense(block)
    if np.isnan(values).any():
        values = filled(values, fill_values(values))
    keep = allowed & _is_abundant(values, labels, settings) if settings.abundances else allowed
    keep = (keep | required) & (values.min(axis=0) < values.max(axis=0))
    results = np.full((3, values.shape[1]), np.nan)
    if keep.any():
        effect, strength, p_value = _TESTS[settings.preselection](values[:, keep], labels)
        results[:, keep] = np.where(effect < 0, -1, 1), strength, p_value
    return results


def _is_abundant(values: Values, labels: NDArray[Any], settings: SignatureSettings) -> NDArray[np.bool_]:
    classes = [values[labels == label] for label in (0, 1)]
    prevalence = np.maximum(*(np.count_nonzero(rows, axis=0) / len(rows) for rows in classes))
    mean = np.maximum(*(rows.mean(axis=0) for rows in classes))
    return (prevalence >= settings.min_prevalence) & (mean >= settings.min_mean)


def _ranked(
    direction: Values, strength: Values, p_value: Values, required: Any, settings: SignatureSettings
) -> Any:
    """Positions of the features that pass, required ones first and then by strength."""
    passes = ~np.isnan(strength)
    if not passes.any():
        filters = (
            f" and reaches min_prevalence={settings.min_prevalence:g} and min_mean={settings.min_mean:g}"
        )
        raise FewmarkError(f"No feature varies in the training rows{filters if settings.abundances else ''}")
    if settings.preselection == "bayesian_fisher":
        cut_off = f"min_log_bayes_factor={settings.min_log_bayes_factor:g}"
        passes &= strength >= settings.min_log_bayes_factor
    else:
        cut_off = f"max_adjusted_p={settings.max_adjusted_p:g}"
        passes &= benjamini_hochberg(p_value) <= settings.max_adjusted_p
    ranked = np.lexsort((-strength, ~required))
    ranked = ranked[(passes | required)[ranked]]
    if not len(ranked):
        raise FewmarkError(f"No feature passes the preselection at {cut_off}; relax it")
    if settings.max_features_per_class:
        place = np.where(
            direction[ranked] > 0, np.cumsum(direction[ranked] > 0), np.cumsum(direction[ranked] < 0)
        )
        ranked = ranked[(place <= settings.max_features_per_class) | required[ranked]]
    return ranked


def _with_room_for_priors(ranked: NDArray[np.intp], annotations: pd.DataFrame, most: int) -> NDArray[np.intp]:
    """The first `most`, where a prior weight of 10 counts as ranking 10 times higher."""
    place = np.arange(1, len(ranked) + 1) / np.maximum(annotations["prior_weight"].to_numpy()[ranked], 1e-9)
    return ranked[
        np.argsort(np.where(annotations["require"].to_numpy()[ranked], 0, place), kind="stable")[:most]
    ]


def _wilcoxon(values: Values, labels: NDArray[Any]) -> tuple[Values, Values, Values]:
    auc, p_value = rank_test(values, labels)
    # On thousands of samples p underflows; the AUC then keeps the order.
    return auc - 0.5, -np.log10(np.maximum(p_value, 1e-300)) + np.abs(auc - 0.5) * (p_value < 1e-300), p_value


def _student(values: Values, labels: NDArray[Any]) -> tuple[Values, Values, Values]:
    from scipy.special import stdtr

    controls, cases = values[labels == 0], values[labels == 1]
    freedom = max(len(values) - 2, 1)
    pooled = (len(controls) * controls.var(axis=0) + len(cases) * cases.var(axis=0)) / freedom
    with np.errstate(divide="ignore"):
        t = (cases.mean(axis=0) - controls.mean(axis=0)) / np.sqrt(
            pooled * (1 / len(controls) + 1 / len(cases))
        )
    return t, np.abs(t), 2 * stdtr(freedom, -np.abs(t))


def _bayesian_fisher(values: Values, labels: NDArray[Any]) -> tuple[Values, Values, Values]:
    """The log ratio of the two one-sided Fisher p-values of presence by class."""
    from scipy.stats import hypergeom

    in_cases, in_all = (values[labels == 1] > 0).sum(axis=0), (values > 0).sum(axis=0)
    shape = len(values), in_all, int(labels.sum())
    fewer, more = hypergeom.cdf(in_cases, *shape), hypergeom.sf(in_cases - 1, *shape)
    factor = np.log10(np.maximum(fewer, 1e-300)) - np.log10(np.maximum(more, 1e-300))
    return factor, np.abs(factor), np.minimum(2 * np.minimum(fewer, more), 1)


_TESTS: dict[Preselection, Callable[[Values, NDArray[Any]], tuple[Values, Values, Values]]] = {
    "wilcoxon": _wilcoxon,
    "studentt": _student,
    "bayesian_fisher": _bayesian_fisher,
}
