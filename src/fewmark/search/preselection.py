"""Which features a search may use, best first. It sees training rows only."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.fill import fill_values, filled, without_gaps
from fewmark.cohort.profile import Profile
from fewmark.cohort.scale import Scale
from fewmark.cohort.splits import Strata
from fewmark.cohort.table import Table, column_slices
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.ranktest import benjamini_hochberg
from fewmark.search.limits import affordable
from fewmark.search.workers import Workers
from fewmark.settings.signature import SignatureSettings, default_min_mean, default_min_prevalence

Screening = Callable[[Floats], tuple[Floats, Floats, Floats]]

_CELLS_PER_BLOCK = 2**18


@dataclass(frozen=True)
class Candidates:
    """Required features come first. `values` is (features, samples), with its gaps filled."""

    names: list[str]
    values: Floats
    given: Floats  # (samples, features), with the gaps
    fills: Floats
    directions: NDArray[np.int32]
    costs: Floats  # NaN where there is none
    penalties: Floats
    priors: Floats
    is_clinical: Flags
    n_required: int
    n_tested: int  # the features that were looked at to find these
    statistics: pd.DataFrame  # every feature that passed, with its direction and significance

    def take(self, features: Positions) -> Self:
        """`features` must start with the required ones."""
        return replace(
            self,
            names=[self.names[feature] for feature in features],
            values=self.values[features],
            given=self.given[:, features],
            fills=self.fills[features],
            directions=self.directions[features],
            costs=self.costs[features],
            penalties=self.penalties[features],
            priors=self.priors[features],
            is_clinical=self.is_clinical[features],
        )

    def profiles(self, features: Collection[int], scale: Scale) -> dict[str, Profile]:
        used = sorted(features)
        names = [self.names[feature] for feature in used]
        return scale.profiles_of(names, self.given[:, used], self.fills[used])


def preselect(
    table: Table,
    scale: Scale,
    screening: Screening,
    strata: Strata,
    settings: SignatureSettings,
    annotations: pd.DataFrame,
    most: int,
    workers: Workers,
) -> Candidates:
    """Filter and rank the features, and keep the best `most`. `settings.abundances` must be decided."""
    has_own_min_mean = settings.min_mean is not None
    gap_strata = scale.gap_strata(strata)
    settings = _with_filters(settings, strata, table.shape[1])
    read_columns = table.column_reader()
    is_required = annotations["require"].to_numpy()
    is_clinical = table.features.isin(list(scale.clinical))
    is_allowed = ~annotations["forbid"].to_numpy() & (annotations["prior_weight"].to_numpy() > 0)
    if settings.budget is not None:
        is_allowed &= affordable(annotations, settings.budget)
    # These stay NaN for a feature that is filtered out.
    direction, strength, p_value = np.full((3, table.shape[1]), np.nan)
    is_scarce = np.zeros(table.shape[1], dtype=bool)

    def screen(block: slice) -> None:
        values = without_gaps(read_columns(block), gap_strata)
        keep = is_allowed[block]
        if settings.abundances:
            is_prevalent, is_plentiful = _filters(values, strata, settings)
            is_plentiful |= is_clinical[block]
            is_scarce[block] = ~is_plentiful & ~is_required[block]
            keep = keep & (is_prevalent | is_clinical[block])
            if has_own_min_mean:
                keep &= is_plentiful
        keep = (keep | is_required[block]) & (values.min(axis=0) < values.max(axis=0))
        if keep.any():
            columns = block.start + np.flatnonzero(keep)
            effect, strength[columns], p_value[columns] = screening(values if keep.all() else values[:, keep])
            direction[columns] = np.where(effect < 0, -1, 1)

    workers.each(screen, column_slices(table.shape, _CELLS_PER_BLOCK))
    n_tested = int(np.count_nonzero(~np.isnan(p_value)))
    is_dropped = is_scarce & ~_stand_out(p_value, is_scarce)
    direction[is_dropped] = strength[is_dropped] = p_value[is_dropped] = np.nan
    if (constant := is_required & np.isnan(strength)).any():
        raise FewmarkError(
            f"Required features are constant in the training rows: {listed(table.features[constant])}"
        )
    ranked = _ranked(direction, strength, p_value, is_required, settings)
    kept = _with_room_for_priors(ranked, annotations, max(most, settings.max_features, is_required.sum()))
    kept = np.append(kept, np.setdiff1d(np.flatnonzero(is_clinical & ~np.isnan(strength)), kept))
    significance = strength if settings.preselection == "bayesian_fisher" else p_value
    given = read_columns(kept)
    fills = np.empty(len(kept))

    def find_fills(block: slice) -> None:
        fills[block] = fill_values(given[:, block], gap_strata)

    workers.each(find_fills, column_slices(given.shape, _CELLS_PER_BLOCK))
    return Candidates(
        names=list(table.features[kept]),
        values=np.ascontiguousarray(filled(given, fills).T),
        given=given,
        fills=fills,
        directions=direction[kept].astype(np.int32),
        costs=annotations["cost"].to_numpy()[kept],
        penalties=annotations["penalty"].to_numpy()[kept],
        priors=annotations["prior_weight"].to_numpy()[kept],
        is_clinical=is_clinical[kept],
        n_required=int(is_required.sum()),
        n_tested=n_tested,
        statistics=pd.DataFrame(
            {"direction": direction[ranked].astype(int), "significance": significance[ranked]},
            index=table.features[ranked],
        ),
    )


def _with_filters(settings: SignatureSettings, strata: Strata, n_features: int) -> SignatureSettings:
    """Defaults ease with size: a large cohort can judge a rare feature; a wide table has small shares."""
    if settings.min_prevalence is None:
        settings = replace(settings, min_prevalence=default_min_prevalence(np.bincount(strata.codes).min()))
    if settings.min_mean is None:
        settings = replace(settings, min_mean=default_min_mean(n_features))
    return settings


def _stand_out(p_value: Floats, is_scarce: Flags) -> Flags:
    """Features that the default `min_mean` must not drop: significant by Bonferroni, or the best of all."""
    n_tested = max(int(np.count_nonzero(~np.isnan(p_value))), 1)
    best_of_others = np.fmin.reduce(p_value[~is_scarce], initial=1.0)
    return p_value <= max(0.01 / n_tested, min(best_of_others, 0.001))


def _filters(values: Floats, strata: Strata, settings: SignatureSettings) -> tuple[Flags, Flags]:
    """Whether each feature reaches `min_prevalence`, and `min_mean`, in any stratum."""
    parts = [values[strata.codes == code] for code in range(len(strata.names))]
    prevalence = np.max([np.count_nonzero(rows, axis=0) / len(rows) for rows in parts], axis=0)
    mean = np.max([rows.mean(axis=0) for rows in parts], axis=0)
    return prevalence >= settings.min_prevalence, (mean >= settings.min_mean) | (settings.min_mean == 0)


def _ranked(
    direction: Floats, strength: Floats, p_value: Floats, required: Flags, settings: SignatureSettings
) -> NDArray[np.intp]:
    """Positions of the features that pass, required ones first and then by strength."""
    passes = ~np.isnan(strength)
    if not passes.any():
        message = "No feature varies in the training rows"
        if settings.abundances:
            message += (
                f" and reaches min_prevalence={settings.min_prevalence:g} and min_mean={settings.min_mean:g}"
            )
        raise FewmarkError(message)
    if settings.preselection == "bayesian_fisher":
        cut_off = f"min_log_bayes_factor={settings.min_log_bayes_factor:g}"
        passes &= strength >= settings.min_log_bayes_factor
    else:
        cut_off = f"max_adjusted_p={settings.max_adjusted_p:g}"
        passes &= benjamini_hochberg(p_value) <= settings.max_adjusted_p
    ranked = np.lexsort((-strength, ~required))
    ranked = ranked[(passes | required)[ranked]]
    if not len(ranked):
        raise FewmarkError(f"No feature passes the preselection at {cut_off}; relax it")
    if settings.max_features_per_class:
        is_raised = direction[ranked] > 0
        place = np.where(is_raised, np.cumsum(is_raised), np.cumsum(~is_raised))
        ranked = ranked[(place <= settings.max_features_per_class) | required[ranked]]
    return ranked


def _with_room_for_priors(ranked: NDArray[np.intp], annotations: pd.DataFrame, most: int) -> NDArray[np.intp]:
    """The first `most`, where a prior weight of 10 counts as ranking 10 times higher."""
    place = np.arange(1, len(ranked) + 1) / np.maximum(annotations["prior_weight"].to_numpy()[ranked], 1e-9)
    place[annotations["require"].to_numpy()[ranked]] = 0
    return ranked[np.argsort(place, kind="stable")[:most]]
