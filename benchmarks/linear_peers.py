"""Sparse linear peers of the card. Run by itself, it prints the AUCs of abess and FasterRisk as JSON.

It imports nothing of fewmark, as those two live in an environment of their own.
"""

import json

import numpy as np
import pandas as pd
from common import SIZES, fixed_folds, two_class_cohorts
from joblib import Parallel, delayed
from sklearn.linear_model import lars_path
from sklearn.metrics import roc_auc_score


def for_linear_models(X, new):
    """Gaps filled, skewed amounts logged, and all standardised, by the training rows."""
    X = X.loc[:, X.nunique() > 1]
    both = pd.concat([X, new[X.columns]]).fillna(X.median()).to_numpy(copy=True)
    is_logged = ((X.min() >= 0) & (X.skew() > 1)).to_numpy()
    floors = X.where(X > 0).min().to_numpy()[is_logged] / 2
    both[:, is_logged] = np.log(np.maximum(both[:, is_logged], floors))
    training = both[: len(X)]
    both = (both - training.mean(axis=0)) / training.std(axis=0)
    return both[: len(X)], both[len(X) :]


def lasso(fold, size):
    """The last model on the least-squares path that has at most so many features."""
    X, new = for_linear_models(fold.X, fold.new)
    path = lars_path(X, fold.y - fold.y.mean(), method="lasso", max_iter=4 * size)[2]
    return new @ path[:, np.flatnonzero(np.count_nonzero(path, axis=0) <= size)[-1]]


def abess(fold, size):
    from abess.linear import LogisticRegression

    X, new = for_linear_models(fold.X, fold.new)
    return new @ LogisticRegression(support_size=[size]).fit(X, fold.y).coef_


def fasterrisk(fold, size):
    """So many terms, from the quartile cuts of the 40 features with the best AUC."""
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    medians = fold.X.median()
    X = fold.X.fillna(medians).dropna(axis=1)
    ranks = X.rank()
    best = (ranks[fold.y == 1].mean() - ranks[fold.y == 0].mean()).abs().nlargest(40).index
    cuts = [(name, cut) for name in best for cut in X[name].quantile([0.25, 0.5, 0.75]).unique()]
    cuts = [(name, cut) for name, cut in cuts if cut < X[name].max()]

    def above(table):
        return np.column_stack([table[name].fillna(medians[name]) > cut for name, cut in cuts]).astype(float)

    optimizer = RiskScoreOptimizer(
        above(X), 2.0 * fold.y - 1, k=size, parent_size=5, select_top_m=5, maxAttempts=5
    )
    optimizer.optimize()
    return above(fold.new) @ optimizer.get_models(0)[2]


def tested(fold):
    peers = {"abess": abess, "FasterRisk": fasterrisk}
    return {
        f"{name} {size}": roc_auc_score(fold.truth, peer(fold, size))
        for name, peer in peers.items()
        for size in SIZES
    }


if __name__ == "__main__":
    means = {}
    for name in two_class_cohorts():
        folds = Parallel(-1)(delayed(tested)(fold) for fold in fixed_folds(name))
        means[name] = pd.DataFrame(folds).mean().to_dict()
    print(json.dumps(means))
