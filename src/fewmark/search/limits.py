"""How many features a signature may have, and what they may cost together."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats
from fewmark.settings.signature import SignatureSettings

_SLACK = 1 + 1e-9  # so that 0.1 + 0.2 is within a budget of 0.3


class Limits(NamedTuple):
    """The first `n_required` features are in every signature."""

    min_size: int
    max_size: int
    n_required: int
    costs: Floats
    budget: float


def limits_of(costs: Floats, n_required: int, settings: SignatureSettings) -> Limits:
    """For candidates of these costs."""
    costs = np.nan_to_num(costs)
    min_size = max(settings.min_features, n_required)
    if n_required > settings.max_features:
        raise FewmarkError(f"{n_required} features are required, but max_features is {settings.max_features}")
    if min_size > len(costs):
        raise FewmarkError(
            f"min_features is {min_size}, but only {len(costs)} features pass the preselection"
        )
    budget = np.inf if settings.budget is None else settings.budget * _SLACK
    cheapest_first = np.concatenate([costs[:n_required], np.sort(costs[n_required:])])
    most_affordable = int(np.sum(np.cumsum(cheapest_first) <= budget))
    if min_size > most_affordable:
        least = cheapest_first[:min_size].sum()
        raise FewmarkError(
            f"The budget is {settings.budget:g}, but {min_size} features cost at least {least:g}"
        )
    return Limits(min_size, min(settings.max_features, most_affordable), n_required, costs, budget)


def affordable(annotations: pd.DataFrame, budget: float) -> Flags:
    """The features that fit into the budget beside the required ones."""
    if annotations["cost"].isna().all():
        raise FewmarkError("A budget needs feature_annotations with a column 'cost'")
    costs = annotations["cost"].fillna(0).to_numpy()
    is_required = annotations["require"].to_numpy()
    spent = costs[is_required].sum()
    if spent > budget * _SLACK:
        raise FewmarkError(f"The budget is {budget:g}, but the required features cost {spent:g}")
    is_affordable = is_required | (spent + costs <= budget * _SLACK)
    if not is_affordable.any():
        raise FewmarkError(f"The budget is {budget:g}, but the cheapest feature costs {costs.min():g}")
    return is_affordable
