"""What the sample annotations add: subgroups, covariates, and columns that predict the label."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fewmark.cohort.model import Cohort
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError
from fewmark.evaluation.plan import Plan
from fewmark.evaluation.results.cohort import Confounder
from fewmark.metrics.estimate import Flags
from fewmark.metrics.ranktest import rank_test
from fewmark.metrics.roc import auc

MISSING = "(missing)"
MOST_LEVELS_OF_A_NUMBER = 10
FLAGGED_AUC, FLAGGED_P = 0.6, 0.01


def as_numbers(column: pd.Series) -> pd.Series | None:
    """The column as floats, if all that it holds are finite numbers."""
    numbers = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
    return numbers if np.isfinite(numbers).sum() == column.notna().sum() > 0 else None


def as_levels(column: pd.Series) -> pd.Series:
    """The column as text, a gap being a level of its own."""
    texts = [f"{value:.10g}" if isinstance(value, float) else str(value) for value in column]
    return pd.Series(texts, index=column.index, dtype=object).where(column.notna(), MISSING)


def levels_of(column: pd.Series) -> Iterator[tuple[str, Flags]]:
    """Each level and its rows, the largest first. A number with many values is cut at its tertiles."""
    numbers = as_numbers(column)
    if numbers is None or numbers.nunique() <= MOST_LEVELS_OF_A_NUMBER:
        levels = as_levels(column)
        for level in levels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
            yield level, (levels == level).to_numpy()
        return
    thirds = np.searchsorted(numbers.quantile([1 / 3, 2 / 3]), numbers)
    for _, values in numbers.dropna().groupby(thirds[numbers.notna()]):
        yield (
            f"{values.min():.6g} to {values.max():.6g}",
            numbers.between(values.min(), values.max()).to_numpy(),
        )
    if numbers.isna().any():
        yield MISSING, numbers.isna().to_numpy()


def covariate_table(cohort: Cohort, plan: Plan) -> Table:
    """Numbers as they are, and one 0/1 column for each level of the others. Gaps are left for the fold."""
    parts = []
    for name in sorted(cohort.covariates):
        column = plan.column(cohort, name)
        if column.iloc[plan.development].nunique() < 2:
            raise FewmarkError(f"The covariate {name!r} has fewer than two values in the development set")
        numbers = as_numbers(column)
        parts.append(pd.get_dummies(as_levels(column), prefix=name) if numbers is None else numbers)
    frame = pd.concat(parts, axis=1)
    return Table(frame.to_numpy(dtype=np.float64), frame.index.astype(str), frame.columns)


def confounders(cohort: Cohort, plan: Plan) -> list[Confounder]:
    """Each annotation against the label, on one sample of each subject and class. The strongest are first."""
    design = plan.design
    rows = np.unique(2 * design.subjects + design.labels, return_index=True)[1]
    found = []
    for name in sorted(set(cohort.annotations.columns) - {cohort.cancer_type}):
        column = plan.column(cohort, name).iloc[rows]
        if not _only_marks(column, design.healthy[rows]):
            found.append(_association(name, column, design.labels[rows] == 1))
    return sorted((one for one in found if one), key=lambda one: -one.auc)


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
