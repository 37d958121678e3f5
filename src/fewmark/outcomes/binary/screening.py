"""The tests that rank features before a search. Each gives every column's effect, strength and p-value."""

import numpy as np

from fewmark.metrics.estimate import Flags, Floats
from fewmark.metrics.ranktest import rank_test


def _wilcoxon(values: Floats, is_case: Flags) -> tuple[Floats, Floats, Floats]:
    auc, p_value = rank_test(values, is_case)
    # On thousands of samples p underflows; the AUC then keeps the order.
    strength = -np.log10(np.maximum(p_value, 1e-300)) + np.abs(auc - 0.5) * (p_value < 1e-300)
    return auc - 0.5, strength, p_value


def _student(values: Floats, is_case: Flags) -> tuple[Floats, Floats, Floats]:
    from scipy.stats import ttest_ind_from_stats

    summaries = []
    for rows in (values[is_case], values[~is_case]):
        summaries += [rows.mean(axis=0), rows.std(axis=0, ddof=int(len(rows) > 1)), len(rows)]
    t, p_value = ttest_ind_from_stats(*summaries)
    return t, np.abs(t), p_value


def _bayesian_fisher(values: Floats, is_case: Flags) -> tuple[Floats, Floats, Floats]:
    """The log ratio of the two one-sided Fisher p-values of presence by class."""
    from scipy.stats import hypergeom

    in_cases = (values[is_case] > 0).sum(axis=0)
    shape = len(values), (values > 0).sum(axis=0), int(is_case.sum())
    fewer = hypergeom.cdf(in_cases, *shape)
    more = hypergeom.sf(in_cases - 1, *shape)
    factor = np.log10(np.maximum(fewer, 1e-300)) - np.log10(np.maximum(more, 1e-300))
    return factor, np.abs(factor), np.minimum(2 * np.minimum(fewer, more), 1)


TESTS = {"wilcoxon": _wilcoxon, "studentt": _student, "bayesian_fisher": _bayesian_fisher}
