"""lr, rf and xgb with all metrics, beside kreview's `cpu_models`: python benchmarks/kreview_speed.py PYTHON

PYTHON is the interpreter of a separate environment that has kreview 0.0.33. Both are timed once warm.
"""

import subprocess
import sys
from functools import partial

import numpy as np
from common import timed
from sklearn.datasets import load_breast_cancer


def cohorts():
    yield "breast cancer, 569 x 30, 5 folds", *load_breast_cancer(return_X_y=True), 5
    rng, y = np.random.default_rng(0), (np.arange(4300) < 4000).astype(int)
    X = rng.normal(size=(4300, 200)) + np.outer(y, np.arange(200) < 20) * 0.4
    yield "simulated, 4,300 x 200, 10 folds", X, y, 10


def ours(X, y, folds):
    from fewmark import evaluate

    return evaluate(X, y, models=["lr", "rf", "xgb"], folds=folds, holdout=0).to_dict()


def theirs(X, y, folds):
    from kreview.eval_engine import cpu_models

    return cpu_models(X, y, feature_names=[f"x{j}" for j in range(X.shape[1])], n_folds=folds)[0]


def measured(evaluate):
    for place, (name, *data) in enumerate(cohorts()):
        if place == 0:
            evaluate(*data)
        seconds, results = timed(partial(evaluate, *data), 3)
        print(f"{evaluate.__name__}: {name}: {seconds:.2f} s, forest AUC {results['auc_rf']:.3f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["--theirs"]:
        measured(theirs)
    else:
        measured(ours)
        subprocess.run([sys.argv[1], __file__, "--theirs"], check=True)
