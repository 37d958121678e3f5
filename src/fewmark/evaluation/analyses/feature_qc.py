"""Each feature on its own, on the development rows."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd

from fewmark.cohort.table import Table
from fewmark.evaluation.results.cohort import FeatureTable
from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.estimate import Floats, significant
from fewmark.metrics.ranktest import benjamini_hochberg, rank_test
from fewmark.metrics.univariate import FeatureStatistics, feature_statistics


def feature_table(table: Table, samples: JudgedRows) -> FeatureTable:
    parts = [_statistics(values, samples) for values in table.blocks()]
    found = FeatureStatistics(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))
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


def _statistics(values: Floats, samples: JudgedRows) -> FeatureStatistics:
    """The rank test needs independent rows, so it takes the mean of each subject's samples of a class."""
    found = feature_statistics(values, samples.is_case)
    if not samples.has_repeats:
        return found
    means = pd.DataFrame(values).groupby(2 * samples.subjects + samples.is_case).mean()
    p_value = rank_test(means.to_numpy(), means.index.to_numpy() % 2)[1]
    return replace(found, p_value=np.where(found.is_zero_variance, np.nan, p_value))
