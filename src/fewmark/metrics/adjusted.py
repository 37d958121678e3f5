"""The AUC among people who are alike in some columns."""

import numpy as np

from fewmark.metrics.area import shared_training
from fewmark.metrics.binomial import binomial_interval
from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.estimate import ALPHA, Estimate, Flags, Floats, Positions, Z
from fewmark.metrics.jackknife import Jackknife
from fewmark.metrics.pairs import Pairs


def adjusted_auc(samples: JudgedRows, scores: Floats, cells: Positions, terms: Floats) -> Estimate:
    """Janes and Pepe's covariate-adjusted AUC (Biometrika, 2009).

    It is the mean, over the cases, of the share of like controls that a case outscores. Like controls are of
    its own cell, fold and matched set. `terms` (rows, terms) are allowed for by their linear effect on the
    controls' scores. A case with no like control is left out.
    """
    fitted_within = crossed(cells, samples.folds)
    blocks = crossed(fitted_within, samples.sets)
    strata = crossed(cells, samples.sets)

    def statistic(rows: Flags) -> float | None:
        is_case = samples.is_case[rows]
        residuals = beyond(scores[rows], terms[rows], fitted_within[rows], ~is_case)
        pairs = Pairs.of(is_case, residuals, blocks[rows])
        is_compared = is_case & (pairs.counts > 0)
        if not is_compared.any():
            return None
        # The folds of a stratum measure the same thing, so they are weighted by their precision, as in van
        # Elteren's test. The strata then count by their cases.
        own = strata[rows][is_compared]
        sizes = np.bincount(blocks[rows])[blocks[rows][is_compared]]
        right = np.bincount(own, pairs.right[is_compared] / sizes)[own]
        return float(np.mean(right / np.bincount(own, pairs.counts[is_compared] / sizes)[own]))

    found = Jackknife.of(statistic, samples.subjects, samples.seed)
    if found is None:
        return Estimate.undefined("no case has a control that is like it")
    if found.error is None:
        return Estimate(found.value, reason="there are too few subjects for an interval")
    variance = (found.error * found.quantile / Z) ** 2
    if samples.folds is not None:
        variance *= float(shared_training(found.value))
    # Wilson's interval, on the number of trials that has this variance; without any, on the fewer subjects.
    n_trials = found.value * (1 - found.value) / variance if variance > 1e-12 else 0
    low, high = binomial_interval(
        found.value, n_trials or min(samples.n_subjects), alpha=ALPHA, method="wilson"
    )
    return Estimate(found.value, low, high)


def share_compared(samples: JudgedRows, cells: Positions) -> float:
    """The share of the cases that have a control in their cell and fold."""
    cells = crossed(cells, samples.folds)
    return float(np.isin(cells[samples.is_case], cells[~samples.is_case]).mean())


def crossed(cells: Positions, others: Positions | None) -> Positions:
    if others is None:
        return cells
    return np.unique(np.column_stack([cells, others]), axis=0, return_inverse=True)[1].ravel()


def beyond(scores: Floats, terms: Floats, cells: Positions, is_control: Flags) -> Floats:
    if not terms.shape[1] or not is_control.any():
        return scores
    columns = np.column_stack([scores, terms])[is_control]
    own_cells = cells[is_control]
    sizes = np.bincount(own_cells)[own_cells]
    centred = np.column_stack([one - np.bincount(own_cells, one)[own_cells] / sizes for one in columns.T])
    slopes = np.linalg.lstsq(centred[:, 1:], centred[:, 0], rcond=1e-9)[0]
    return scores - terms @ slopes
