"""Several classes, a number and survival: accuracy on public cohorts, behaviour on noise, and speed.

python benchmarks/outcomes.py [accuracy | noise | speed]
"""

import logging
import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
from common import fixed_folds, markdown, stated_peers, timed, yardstick
from joblib import Parallel, delayed
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from fewmark import SignatureClassifier, SignatureRegressor, SignatureSurvival, evaluate, save_results

KINDS = {
    "multiclass": (SignatureClassifier, "label"),
    "numeric": (SignatureRegressor, "value"),
    "survival": (SignatureSurvival, ["time", "event"]),
}


def judged(kind, fold):
    logging.disable(logging.WARNING)
    model = KINDS[kind][0](n_jobs=1).fit(fold.X, fold.y, groups=fold.groups)
    if kind == "multiclass":
        return {"fewmark": roc_auc_score(fold.truth, model.predict_proba(fold.new), multi_class="ovr")}
    if kind == "survival":
        return {"fewmark": model.score(fold.new, fold.truth)}
    low, high = model.predict_interval(fold.new).T
    covered = np.mean((low <= fold.truth) & (fold.truth <= high))
    return {"fewmark": spearmanr(model.predict(fold.new), fold.truth)[0], "Inside the interval": covered}


def accuracy():
    for kind, (_, columns) in KINDS.items():
        peers = stated_peers().query("outcome == @kind")[["lasso_20", "ridge", "rf"]]
        rows = {
            name: pd.DataFrame(
                Parallel(-1)(delayed(judged)(kind, one) for one in fixed_folds(name, columns))
            ).mean()
            for name in peers.index
        }
        table = pd.DataFrame(rows).T.join(peers)
        table.loc["Mean"] = table.mean()
        print(markdown(table))


def simulated(kind, n, p, seed, strength):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    total = strength * X[:, :10].sum(axis=1) / 3
    if kind == "multiclass":
        return X, (strength * 2 * X[:, :4] + rng.gumbel(size=(n, 4))).argmax(axis=1)
    if kind == "numeric":
        return X, total + rng.normal(size=n)
    time, followed = np.exp(-total) * rng.exponential(size=n), rng.exponential(size=n)
    return X, np.column_stack([np.minimum(time, followed), time <= followed])


def on_noise(kind, n_repeats, seed):
    logging.disable(logging.WARNING)
    X, y = simulated(kind, 90, 30, seed, 0)
    subjects = np.repeat(np.arange(90), n_repeats)
    X = X[subjects] + np.random.default_rng([seed, 1]).normal(0, 0.5, (len(subjects), 30))
    found = evaluate(X, y[subjects], groups=subjects, models=["signature"], jobs=1, auto_runs=20, folds=3)
    measure = found.measures[0]
    row = {}
    for stage, figures in found.lead.stages.items():
        estimate = figures.estimates[measure.key]
        row[f"{stage}: mean"] = estimate.value
        row[f"{stage}: holds chance"] = (
            estimate.low is None or estimate.low <= measure.chance <= estimate.high
        )
    return row


def noise(n_cohorts=60):
    rows = {
        f"{kind}, {n_repeats} a subject": pd.DataFrame(
            Parallel(-1)(delayed(on_noise)(kind, n_repeats, seed) for seed in range(n_cohorts))
        ).mean()
        for kind in KINDS
        for n_repeats in (1, 3)
    }
    print(markdown(pd.DataFrame(rows).T))


def whole_run(X, y):
    with tempfile.TemporaryDirectory() as folder:
        save_results(evaluate(X, y), folder)


def speed():
    unit = yardstick()
    for kind, (estimator, _) in KINDS.items():
        X, y = simulated(kind, 400, 2000, 0, 1)
        fit = timed(partial(estimator().fit, X, y), 3)[0]
        run = timed(partial(whole_run, X, y))[0]
        print(f"{kind}, 400 x 2,000: fit {fit / unit:.1f}, run {run / unit:.1f} yardsticks")
    for n in (5000, 50_000):
        X, y = simulated("survival", n, 50, 0, 1)
        seconds = timed(partial(evaluate, X, y, models=["signature"]))[0]
        print(f"survival, {n:,} x 50, the signature evaluated: {seconds:.1f} s")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("accuracy", "noise", "speed"):
        {"accuracy": accuracy, "noise": noise, "speed": speed}[part]()
