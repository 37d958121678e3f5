"""How predictions of survival are measured. They are as a `HazardLink` gives them."""

from collections.abc import Sequence

import numpy as np

from fewmark.metrics.censored import auc_by, brier_by, observed_risk, uno_concordance
from fewmark.metrics.concordance import concordance
from fewmark.metrics.estimate import Flags, Floats, Positions, rounded, significant
from fewmark.metrics.hazards import RiskSets
from fewmark.outcomes.measures import Agreement, Details, Metric, RiskGroup
from fewmark.signature.links import RISK_GROUPS
from fewmark.signature.transforms import in_decimals

_MOST_STEPS_DRAWN = 400
_ROWS_IN_A_BIN = 30
_MOST_BINS = 5


def measures_of(horizons: Sequence[float]) -> list[Metric]:
    measures = [
        Metric("c_index", "Harrell's C", "share", 0.5),
        Metric("uno_c", "Uno's C", "share", 0.5),
        Metric("hazard_ratio", "Hazard ratio, high against low", "positive", 1),
    ]
    for by in map(in_decimals, horizons):
        measures += [
            Metric(f"auc_by_{by}", f"AUC by {by}", "share", 0.5),
            Metric(f"brier_by_{by}", f"Brier score by {by}", "share"),
            Metric(f"observed_to_expected_by_{by}", f"Observed over expected by {by}", "positive"),
        ]
    return measures


def measured(
    followed: RiskSets, horizons: Sequence[float], predictions: Floats, folds: Positions | None
) -> list[float | None]:
    """In the order of `measures_of`."""
    scores, groups, *by_horizon = predictions.T
    values = [
        concordance(followed.time, followed.event, scores, folds),
        uno_concordance(followed, scores, folds),
        _hazard_ratio(followed, groups),
    ]
    for horizon, risks in zip(horizons, by_horizon, strict=True):
        observed = observed_risk(horizon, followed)
        ratio = None if observed is None or not risks.any() else observed / float(risks.mean())
        values += [auc_by(horizon, followed, scores, folds), brier_by(horizon, followed, risks), ratio]
    return values


def details(followed: RiskSets, horizons: Sequence[float], predictions: Floats) -> Details:
    _, groups, *by_horizon = predictions.T
    step = float(f"{followed.time.max() / 5:.1g}") or 1.0
    times = np.arange(0, followed.time.max() + step / 1e6, step, dtype=np.float64)
    curves = [
        _curve(name, _among(followed, groups == code), times)
        for code, name in enumerate(RISK_GROUPS)
        if (groups == code).any()
    ]
    agreements = [_calibration(by, followed, risks) for by, risks in zip(horizons, by_horizon, strict=True)]
    return Details(agreements=agreements, risk_groups=curves, risk_times=significant(times))


def _among(followed: RiskSets, rows: Flags | Positions) -> RiskSets:
    return RiskSets(followed.time[rows], followed.event[rows])


def _hazard_ratio(followed: RiskSets, groups: Floats) -> float | None:
    is_outer = groups != RISK_GROUPS.index("middle")
    fit = _among(followed, is_outer).cox(groups[is_outer] / 2) if is_outer.any() else None
    return float(np.exp(fit.slope)) if fit else None


def _curve(name: str, followed: RiskSets, times: Floats) -> RiskGroup:
    steps = np.flatnonzero(followed.n_events)
    steps = np.union1d(steps[:: len(steps) // _MOST_STEPS_DRAWN + 1], [len(followed.times) - 1])
    return RiskGroup(
        name=name,
        times=[0, *significant(followed.times[steps])],
        survival=[1, *rounded(followed.survival()[steps])],
        n_at_risk=[int(np.sum(followed.time >= time)) for time in times],
        n_events=int(followed.event.sum()),
    )


def _calibration(horizon: float, followed: RiskSets, risks: Floats) -> Agreement:
    n_bins = int(np.clip(len(risks) // _ROWS_IN_A_BIN, 1, _MOST_BINS))
    bins = np.searchsorted(np.quantile(risks, np.arange(1, n_bins) / n_bins), risks)
    predicted = []
    observed = []
    for number in np.unique(bins):
        risk = observed_risk(horizon, _among(followed, bins == number))
        if risk is not None:
            predicted.append(risks[bins == number].mean())
            observed.append(risk)
    return Agreement(
        title=f"Risk by {in_decimals(horizon)}", predicted=rounded(predicted), observed=rounded(observed)
    )
