"""What the formats with a library of their own share."""

from importlib import import_module
from typing import Any

import pandas as pd

from fewmark.cohort.formats.grid import text_or_gap
from fewmark.cohort.formats.sheet import as_names
from fewmark.errors import missing_extra


def library(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise missing_extra("formats", "Reading it", module.partition(".")[0]) from None


def as_annotations(frame: pd.DataFrame) -> pd.DataFrame:
    cells = [[text_or_gap(cell) for cell in row] for row in frame.astype(object).to_numpy()]
    return pd.DataFrame(cells, index=as_names(frame.index), columns=as_names(frame.columns), dtype=object)
