"""Each feature on its own, on the development rows."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from fewmark.cohort.table import Table
from fewmark.evaluation.results.cohort import FeatureTable
from fewmark.metrics.bootstrap import Samples
from fewmark.metrics.estimate import Floats, significant
from fewmark.metrics.ranktest import benjamini_hochberg, rank_test
from fewmark.metrics.univariate import FeatureStatistics, feature_statistics

NEARLY_PERFECT = 0.99
_COLUMNS_AT_ONCE = 2000


def feature_table(table: Table, samples: Samples) -> FeatureTable:
    parts = [_statistics(values, samples) for values in _dense_blocks(table)]
    joined: Any = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts])
        for field in fields(parts[0])
    }
    found = FeatureStatistics(**joined)
    return FeatureTable(
        feature=table.features.tolist(),
        n_missing=found.n_missing.tolist(),
        pct_missing=found.pct_missing.tolist(),
        is_zero_variance=found.is_zero_variance.tolist(),
        univariate_auc=significant(found.auc),
        mutual_info=significant(found.mutual_info),
        p_value=significant(found.p_value),
        fdr=significant(benjamini_hochberg(found.p_value)),
    )


def nearly_perfect_features(table: Table, samples: Samples) -> list[str]:
    """Those that separate the classes on their own, on more samples than chance easily would."""
    area, p_value = np.hstack([rank_test(values, samples.is_case) for values in _dense_blocks(table)])
    return table.features[(np.maximum(area, 1 - area) >= NEARLY_PERFECT) & (p_value < 0.01)].tolist()


def _statistics(values: Floats, samples: Samples) -> FeatureStatistics:
    """The rank test needs independent rows, so it takes the mean of each subject's samples of a class."""
    found = feature_statistics(values, samples.is_case)
    if not samples.has_repeats:
        return found
    means = pd.DataFrame(values).groupby(2 * samples.subjects + samples.is_case).mean()
    p_value = rank_test(means.to_numpy(), means.index.to_numpy() % 2)[1]
    return replace(found, p_value=np.where(found.is_zero_variance, np.nan, p_value))


def _dense_blocks(table: Table) -> Iterator[Floats]:
    for start in range(0, table.shape[1], _COLUMNS_AT_ONCE):
        yield table.take_columns(slice(start, start + _COLUMNS_AT_ONCE)).dense()
