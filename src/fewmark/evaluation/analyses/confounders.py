"""What predicts the label without being a marker: annotations, depth and gaps."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.levels import MISSING, as_levels, as_numbers, is_quantity
from fewmark.cohort.units import detect_unit, row_totals
from fewmark.evaluation.results.cohort import Confounder
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.ranktest import rank_test
from fewmark.metrics.roc import auc
from fewmark.outcomes.binary import Binary

FLAGGED_AUC, FLAGGED_P = 0.6, 0.01
_NOT_APPLICABLE = (MISSING, "", "-", "na", "n/a", "none", "not applicable")


class MeasurementLinks(NamedTuple):
    """The AUCs that are high enough to flag, and the features whose gaps alone have such an AUC."""

    depth: float | None
    gaps: float | None
    gapped_features: list[str]


def confounders(cohort: Cohort[Binary]) -> list[Confounder]:
    """Each annotation against the label. The strongest are first."""
    rows = _one_of_each(cohort)
    outcome = cohort.design.outcome.take(rows)
    found = []
    for name, column in cohort.annotations.iloc[rows].items():
        roles = cohort.roles
        is_meant = name in (roles.cancer_type, *roles.covariates, *roles.clinical, *roles.adjust)
        if not (
            is_meant or _only_marks(column, outcome.healthy) or _only_cases_have(column, outcome.is_case)
        ):
            found.append(_association(name, column, outcome.is_case))
    return sorted(filter(None, found), key=lambda one: -one.auc)


def measurement_links(cohort: Cohort[Binary]) -> MeasurementLinks:
    rows = _one_of_each(cohort)
    table, is_case = cohort.labelled, cohort.design.outcome.is_case[rows]

    def flagged(values: NDArray[Any]) -> Floats:
        """Each column's AUC, or 0. Bonferroni's correction allows for their number."""
        area, p_value = rank_test(values[rows], is_case)
        area = np.maximum(area, 1 - area)
        return np.where((area >= FLAGGED_AUC) & (p_value * values.shape[1] < FLAGGED_P), area, 0)

    depth, gaps, features = 0.0, 0.0, []
    if detect_unit(table) == "counts":
        depth = flagged(row_totals(table)[:, None])[0]
    if cohort.n_gaps:
        is_gap = np.hstack([np.isnan(block) for block in table.blocks()])
        gaps = flagged(is_gap.sum(axis=1, keepdims=True, dtype=float))[0]
        has_gaps = is_gap.any(axis=0)
        areas = flagged(is_gap[:, has_gaps])
        features = table.features[has_gaps][
            np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]
        ].tolist()
    return MeasurementLinks(float(depth) or None, float(gaps) or None, features)


def _one_of_each(cohort: Cohort[Binary]) -> Positions:
    """One sample of each subject and class."""
    return np.unique(2 * cohort.design.subjects + cohort.design.outcome.is_case, return_index=True)[1]


def _only_cases_have(column: pd.Series, is_case: Flags) -> bool:
    """Such as a stage, which follows from the diagnosis. A stray control may have one too."""
    is_known = ~as_levels(column).str.casefold().isin(_NOT_APPLICABLE).to_numpy()
    return bool(10 * is_known[~is_case].mean() <= is_known[is_case].mean())


def _only_marks(column: pd.Series, healthy: Flags) -> bool:
    """Whether this is the column that names the healthy controls, which is meant to follow the label."""
    levels = as_levels(column)
    return bool(healthy.any() and ((levels == levels[healthy].iloc[0]) == healthy).all())


def _association(name: str, column: pd.Series, is_case: Flags) -> Confounder | None:
    numbers = as_numbers(column)
    is_numeric = numbers is not None and is_quantity(numbers)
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
