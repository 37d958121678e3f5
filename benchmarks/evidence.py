"""What a default card holds where the truth is known, and whether its locked rule holds.

python benchmarks/evidence.py [COHORTS]
"""

import logging
import sys

import numpy as np
import pandas as pd
from common import fixed_folds, markdown, two_class_cohorts
from joblib import Parallel, delayed

from fewmark import SignatureClassifier

PLANTED = {
    "5 markers of 0.8 SD, 200 samples": ("independent", 200, 5, 0.8),
    "The same, 150 samples": ("independent", 150, 5, 0.8),
    "8 markers of 0.7 SD, 400 samples": ("independent", 400, 8, 0.7),
    "5 taxa among counts, 200 samples": ("counts", 200, 5, 0.9),
    "5 markers, each correlated 0.36 with 29 others, 200 samples": ("blocks", 200, 5, 0.8),
}
LOCKED = {
    "6 markers among 30, 200 samples": (200, 30, 6, 0.8),
    "60 weak markers among 300, 200 samples": (200, 300, 60, 0.35),
    "40 weak markers among 100, 600 samples": (600, 100, 40, 0.3),
    "6 markers among 30, 2,000 samples": (2000, 30, 6, 0.8),
}


def simulated(rng, n, p, k, shift, kind="independent"):
    y = np.arange(n) % 2
    values = rng.normal(size=(n, p))
    if kind == "blocks":
        values = 0.8 * values + 0.6 * rng.normal(size=(n, 10))[:, np.arange(p) % 10]
    values[:, :k] += shift * np.outer(y, np.resize([1, -1], k))
    if kind == "counts":
        values = rng.poisson(np.exp(values + rng.normal(3, 1, p)) * rng.lognormal(0, 0.3, (n, 1)))
    return pd.DataFrame(values).rename(columns=str), y


def fitted(X, y, groups=None, **settings):
    logging.disable(logging.WARNING)
    return SignatureClassifier(calibration_folds=0, n_jobs=1, **settings).fit(X, y, groups=groups).signature_


def planted(seed, kind, n, k, shift):
    evidence = fitted(*simulated(np.random.default_rng(seed), n, 300, k, shift, kind)).evidence
    is_false = np.array([int(name) >= k for name in evidence])
    is_supported = np.array([one.is_supported for one in evidence.values()])
    return {
        "Markers found": np.sum(~is_false) / k,
        "False on the card": is_false.mean(),
        "False among the supported": np.sum(is_false & is_supported) / max(is_supported.sum(), 1),
    }


def has_support_when_shuffled(fold, seed):
    """Whole subjects exchange their labels, and a subject with both classes is shuffled within."""
    rng = np.random.default_rng(seed)
    labels = pd.Series(fold.y).groupby(np.arange(len(fold.y)) if fold.groups is None else fold.groups)
    if labels.nunique().max() > 1:
        y = labels.transform(rng.permutation)
    else:
        y = rng.permutation(labels.first().to_numpy())[labels.ngroup()]
    return any(one.is_supported for one in fitted(fold.X, np.asarray(y), fold.groups).evidence.values())


def achieved(seed, n, p, k, shift):
    X, y = simulated(np.random.default_rng(seed), n + 10_000, p, k, shift)
    controls = X[n:][y[n:] == 0]
    found = {}
    for level in (0.95, 0.99):
        found[f"Locked at {level:.0%}"] = np.mean(fitted(X[:n], y[:n], specificity=level).call(controls) != 1)
    return found


def means(measure, cases, n_cohorts):
    runs = {
        title: Parallel(-1)(delayed(measure)(seed, *case) for seed in range(1000, 1000 + n_cohorts))
        for title, case in cases.items()
    }
    return markdown(pd.DataFrame({title: pd.DataFrame(found).mean() for title, found in runs.items()}).T)


if __name__ == "__main__":
    n_cohorts = int(sys.argv[1]) if sys.argv[1:] else 50
    print(means(planted, PLANTED, n_cohorts))
    print(means(achieved, LOCKED, n_cohorts))
    folds = [fold for name in two_class_cohorts() for fold in fixed_folds(name)]
    supported = Parallel(-1)(
        delayed(has_support_when_shuffled)(fold, seed) for seed, fold in enumerate(folds)
    )
    print(f"On shuffled public cohorts, {sum(supported)} of {len(supported)} cards have a supported feature.")
