"""Annotation columns that predict the label."""

import numpy as np
import pandas as pd

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.levels import MOST_LEVELS_OF_A_NUMBER, as_levels, as_numbers
from fewmark.evaluation.results.cohort import Confounder
from fewmark.metrics.estimate import Flags
from fewmark.metrics.ranktest import rank_test
from fewmark.metrics.roc import auc
from fewmark.outcomes.binary import Binary

FLAGGED_AUC, FLAGGED_P = 0.6, 0.01


def confounders(cohort: Cohort[Binary]) -> list[Confounder]:
    """Each annotation against the label, on one sample of each subject and class. The strongest are first."""
    design = cohort.design
    rows = np.unique(2 * design.subjects + design.outcome.is_case, return_index=True)[1]
    outcome = design.outcome.take(rows)
    found = []
    for name, column in cohort.annotations.iloc[rows].items():
        if name != cohort.roles.cancer_type and not _only_marks(column, outcome.healthy):
            found.append(_association(name, column, outcome.is_case))
    return sorted(filter(None, found), key=lambda one: -one.auc)


def _only_marks(column: pd.Series, healthy: Flags) -> bool:
    """Whether this is the column that names the healthy controls, which is meant to follow the label."""
    levels = as_levels(column)
    return bool(healthy.any() and ((levels == levels[healthy].iloc[0]) == healthy).all())


def _association(name: str, column: pd.Series, is_case: Flags) -> Confounder | None:
    numbers = as_numbers(column)
    is_numeric = numbers is not None and numbers.nunique() > MOST_LEVELS_OF_A_NUMBER
    area, p_value = _of_number(numbers, is_case) if is_numeric else _of_levels(as_levels(column), is_case)
    if np.isnan(p_value):
        return None
    return Confounder(
        column=name,
        kind="numeric" if is_numeric else "categorical",
        auc=area,
        p_value=p_value,
        is_flagged=area >= FLAGGED_AUC and p_value < FLAGGED_P,
    )


def _of_number(numbers: pd.Series, is_case: Flags) -> tuple[float, float]:
    area, p_value = (float(result[0]) for result in rank_test(numbers.to_numpy()[:, None], is_case))
    return max(area, 1 - area), p_value


def _of_levels(levels: pd.Series, is_case: Flags) -> tuple[float, float]:
    """The AUC of each level's share of cases, and Pearson's test. NaN for a constant or for an identifier."""
    from scipy.special import chdtrc

    codes = pd.factorize(levels, sort=True)[0]
    sizes, overall = np.bincount(codes), is_case.mean()
    if not 1 < len(sizes) <= len(levels) / 3 or overall in (0, 1):
        return np.nan, np.nan
    shares = np.bincount(codes, is_case) / sizes
    statistic = sizes @ (shares - overall) ** 2 / (overall * (1 - overall))
    return auc(is_case, shares[codes]) or np.nan, float(chdtrc(len(sizes) - 1, statistic))
