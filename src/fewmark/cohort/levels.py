"""An annotation column as numbers, or as levels."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fewmark.cohort.undetected import low_value
from fewmark.metrics.estimate import Flags

MISSING = "(missing)"
_MOST_LEVELS_OF_A_NUMBER = 10
_NAME_OF_A_CODE = re.compile(
    "([a-z]+ )?(batch|plate|run|lane|lot|site|cent(er|re)|study|cohort|project|hospital|clinic|lab|operator)"
    "( ?(id|no|nr|num|number|code))?"
)


def is_quantity(numbers: pd.Series) -> bool:
    """Not where they have few values, or are whole and named like the codes of sites or batches."""
    name = " ".join(re.findall("[a-z]+", str(numbers.name).casefold()))
    are_codes = _NAME_OF_A_CODE.fullmatch(name) and (numbers.dropna() % 1 == 0).all()
    return numbers.nunique() > _MOST_LEVELS_OF_A_NUMBER and not are_codes


def as_numbers(column: pd.Series) -> pd.Series | None:
    """The column as floats, if all that it holds are finite numbers."""
    numbers = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
    return numbers if np.isfinite(numbers).sum() == column.notna().sum() > 0 else None


def as_measurements(column: pd.Series) -> pd.Series | None:
    """As numbers, where cells such as <LOD are read as low."""
    words = [cell for cell in column.dropna().unique() if isinstance(cell, str)]
    lows = {word: low for word in words if (low := low_value(word)) is not None}
    return as_numbers(column.astype(object).map(lambda cell: lows.get(cell, cell)))


def as_levels(column: pd.Series) -> pd.Series:
    """The column as text, a gap being a level of its own."""
    texts = [f"{value:.10g}" if isinstance(value, float) else str(value) for value in column]
    return pd.Series(texts, index=column.index, dtype=object).where(column.notna(), MISSING)


def levels_of(column: pd.Series) -> Iterator[tuple[str, Flags]]:
    """Each level and its rows, the largest first. A number with many values is cut at its tertiles."""
    numbers = as_numbers(column)
    if numbers is None or not is_quantity(numbers):
        levels = as_levels(column)
        for level in levels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
            yield level, (levels == level).to_numpy()
        return
    thirds = np.searchsorted(numbers.quantile([1 / 3, 2 / 3]), numbers)
    for _, values in numbers.dropna().groupby(thirds[numbers.notna()]):
        is_inside = numbers.between(values.min(), values.max()).to_numpy()
        yield f"{values.min():.6g} to {values.max():.6g}", is_inside
    if numbers.isna().any():
        yield MISSING, numbers.isna().to_numpy()
