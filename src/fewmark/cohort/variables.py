"""Columns of the sample table that take part in a search: each is a number or a category."""

import numpy as np
import pandas as pd

from fewmark.cohort.levels import as_measurements
from fewmark.cohort.names import label_key
from fewmark.cohort.splits import Strata
from fewmark.errors import FewmarkError, listed

_FEWEST_TO_DOUBT = 40  # samples; among fewer, a good marker may well separate the classes


def as_variable(cells: pd.Series) -> pd.Series:
    """Floats, or the keys of levels; a blank is NaN. A stray word among numbers is refused."""
    if (numbers := as_measurements(cells)) is not None:
        return numbers
    known = cells.dropna().astype(object)
    is_number = pd.to_numeric(known, errors="coerce").notna()
    if known[is_number].nunique() > 10:
        raise FewmarkError(
            f"Column {cells.name!r} holds numbers, and also {listed(known[~is_number].unique(), 3)}. "
            "Leave a missing value empty"
        )
    keys = cells.astype(object).map(label_key, na_action="ignore")
    return keys.where(keys != "").astype(object)


def is_category(variable: pd.Series) -> bool:
    return variable.dtype == object


def require_usable(variable: pd.Series, strata: Strata, option: str, most_levels: int) -> None:
    if variable.nunique() < 2:
        raise FewmarkError(f"{option} {variable.name!r}: the column has fewer than two different values")
    if is_category(variable) and variable.nunique() > most_levels:
        raise FewmarkError(
            f"{option} {variable.name!r}: it has {variable.nunique()} different values, and a category may "
            f"have {most_levels}. For pairs or matched sets, use --matched"
        )
    if _separates(variable, strata):
        consequence = (
            "so nothing can be learned beyond it" if option == "--adjust" else "so it copies the outcome"
        )
        raise FewmarkError(f"{option} {variable.name!r}: it separates the classes completely, {consequence}")


def _separates(variable: pd.Series, strata: Strata) -> bool:
    is_known = variable.notna().to_numpy()
    known = variable[is_known]
    codes = pd.Series(strata.codes[is_known], known.index)
    if len(np.unique(strata.codes)) < 2:
        return False
    if codes.nunique() < 2:  # only one class has it
        return True
    if is_category(variable) or known.nunique() <= len(strata.names):
        return bool(codes.groupby(known).nunique().max() == 1)
    ranges = known.groupby(codes).agg(["min", "max"]).sort_values("min").to_numpy()
    return len(known) >= _FEWEST_TO_DOUBT and bool((ranges[1:, 0] > ranges[:-1, 1]).all())
