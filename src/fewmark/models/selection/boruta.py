"""Boruta with SHAP: a feature stays if it keeps beating the best of the shuffled copies of all features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.splits import subject_codes
from fewmark.metrics.estimate import Floats
from fewmark.models.contributions import of_forest

IMPORTS = ("fewmark.models.forest", "fewmark.models._shap")
MOST_ROUNDS = 25
SIGNIFICANCE = 0.01
N_TREES = 60
MOST_EXPLAINED_ROWS = 200


@dataclass(frozen=True)
class Verdict:
    """Per feature. One that is neither confirmed nor rejected is tentative. `importance` sums mean |SHAP|."""

    confirmed: NDArray[np.bool_]
    rejected: NDArray[np.bool_]
    importance: Floats


def boruta_shap(values: Floats, labels: NDArray[Any], *, seed: int, groups: Any = None) -> Verdict:
    """Each round fits a forest; a binomial test on a feature's wins so far confirms or rejects it.

    A rejected feature leaves but its shadow stays: the luckiest of thousands would beat a handful of shadows.
    """
    from scipy.special import bdtr

    rng = np.random.default_rng(seed)
    labels, subjects = np.asarray(labels, dtype=np.intp), subject_codes(groups, len(labels))
    wins, importance = np.zeros(values.shape[1], dtype=np.intp), np.zeros(values.shape[1])
    confirmed, rejected = np.zeros((2, values.shape[1]), dtype=bool)
    for rounds in range(1, MOST_ROUNDS + 1):
        rows = _one_row_each(2 * subjects + labels, rng)
        real, best_shadow = _contest(values[rows], labels[rows], ~rejected, rng)
        wins[~rejected] += real > best_shadow
        importance[~rejected] += real
        confirmed |= ~rejected & (bdtr(rounds - wins, rounds, 0.5) < SIGNIFICANCE)
        rejected |= ~confirmed & (bdtr(wins, rounds, 0.5) < SIGNIFICANCE)
        if (confirmed | rejected).all():
            break
    return Verdict(confirmed, rejected, importance)


def _one_row_each(units: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """One row a subject and class, shuffled. With repeats, a feature that only identifies people wins."""
    order = rng.permutation(len(units))
    return order[np.sort(np.unique(units[order], return_index=True)[1])]


def _contest(
    values: Floats, labels: NDArray[np.intp], contenders: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[Floats, float]:
    """The contenders' mean |SHAP|, and the highest among the shadows."""
    from fewmark.models.forest import Grower

    table = np.hstack([values[:, contenders], rng.permuted(values, axis=0)])
    grower = Grower(table, int(rng.integers(2**32)))
    forest = grower.balanced_forest(
        labels, np.ones(len(table), dtype=bool), N_TREES, deepest=5, smallest_leaf=1
    )
    importance = np.abs(of_forest(forest, table[:MOST_EXPLAINED_ROWS], table, 0).values).mean(axis=0)
    return importance[: contenders.sum()], importance[contenders.sum() :].max()
