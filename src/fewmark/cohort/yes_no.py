"""Columns that hold the yes or no of a test."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fewmark.cohort.names import label_key
from fewmark.metrics.estimate import Floats

_ANSWERS = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "positive", "pos", "+", "detected"), 1.0),
    **dict.fromkeys(("0", "no", "n", "false", "f", "negative", "neg", "-", "not detected"), 0.0),
    "": np.nan,
}


def as_yes_or_no(cells: Iterable[object]) -> Floats | None:
    """1, 0 and NaN for a blank; None unless every cell is one of these.

    >>> as_yes_or_no(["Positive", None, "no"]), as_yes_or_no(["yes", "maybe"])
    (array([ 1., nan,  0.]), None)
    """
    keys = ["" if pd.isna(cell) else label_key(cell) for cell in cells]
    if not set(keys) <= _ANSWERS.keys():
        return None
    return np.array([_ANSWERS[key] for key in keys])
