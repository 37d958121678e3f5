"""Features that are blank mostly in one stratum, so that any way of filling them gives the outcome away."""

from typing import NamedTuple

import numpy as np

from fewmark.cohort.splits import Strata
from fewmark.cohort.table import Table
from fewmark.metrics.estimate import Flags, Floats

_NEARLY_ALL = 0.8
_LARGE_EXCESS = 0.5
_FEWEST_VALUES = 3
_BY_CHANCE = 0.01  # that a table with gaps at random has such a feature


class OneSided(NamedTuple):
    feature: str
    is_below_detection: bool  # as its own values show


def one_sided_features(table: Table, strata: Strata) -> list[OneSided]:
    """Blank in nearly all of a stratum, or in half of it more than elsewhere, and not by chance."""
    if not table.has_gaps:
        return []
    gaps = np.hstack([np.isnan(block) for block in table.blocks()])
    found = {}
    for code in np.unique(strata.codes):
        is_inside = strata.codes == code
        if is_inside.all():
            continue
        usual_share = float(np.median(gaps[~is_inside].mean(axis=0)))
        for column in np.flatnonzero(_has_far_more_gaps(gaps, is_inside)):
            values = table.take_columns([column]).dense()[:, 0]
            found[column] = _shows_a_limit(values[is_inside], values[~is_inside], usual_share)
    return [OneSided(table.features[column], found[column]) for column in sorted(found)]


def _has_far_more_gaps(gaps: Flags, is_inside: Flags) -> Flags:
    share = gaps[is_inside].mean(axis=0)
    excess = share - gaps[~is_inside].mean(axis=0)
    is_large = (excess >= _LARGE_EXCESS) | ((share >= _NEARLY_ALL) & (excess > 0))
    if not is_large.any():
        return is_large
    from scipy.stats import hypergeom  # slow to import

    # Fisher's exact test, with Bonferroni's correction for the features that have gaps.
    some = gaps[:, is_large]
    p_value = hypergeom.sf(some[is_inside].sum(axis=0) - 1, len(gaps), some.sum(axis=0), is_inside.sum())
    is_large[is_large] = p_value * gaps.any(axis=0).sum() < _BY_CHANCE
    return is_large


def _shows_a_limit(inside: Floats, others: Floats, usual_share: float) -> bool:
    """Under a limit, the blank stratum's few values are among the lowest, or the others' are cut off too."""
    from scipy.stats import mannwhitneyu

    few = inside[~np.isnan(inside)]
    many = others[~np.isnan(others)]
    if len(many) < _FEWEST_VALUES:
        return False
    if len(few) and mannwhitneyu(few, many, alternative="less").pvalue < 0.02:
        return True
    if (few > np.median(many)).sum() > len(few) / 3:
        return False
    return bool(np.isnan(others).mean() > 3 * usual_share) and _lacks_lower_tail(many)


def _lacks_lower_tail(values: Floats) -> bool:
    """So many normal values would mostly reach further down. Concentrations are normal only as logs."""
    from scipy.special import ndtr

    if values.min() > 0:
        values = np.log(values)
    if not values.std():
        return False
    reach = (values.mean() - values.min()) / values.std(ddof=1)
    # Few values can give no more than a hint, so the level falls as their number rises.
    return bool(ndtr(reach) ** len(values) < min(0.25, 8 / len(values)))
