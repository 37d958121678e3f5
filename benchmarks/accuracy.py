"""Mean test AUC of the default card beside its peers, on the fixed folds of the public two-class cohorts.

    python benchmarks/accuracy.py [PYTHON]

PYTHON is an interpreter that has abess and fasterrisk, which need older libraries than fewmark does. Without
it those two are left out.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import SIZES, fixed_folds, markdown, two_class_cohorts
from joblib import Parallel, delayed
from linear_peers import for_linear_models, lasso
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold

from fewmark import SignatureClassifier


def card(fold, **settings):
    # Calibration changes neither the card nor its AUC.
    model = SignatureClassifier(calibration_folds=0, n_jobs=1, **settings)
    model.fit(fold.X, fold.y, groups=fold.groups)
    return model.decision_function(fold.new), model.signature_


def ridge(fold):
    X, new = for_linear_models(fold.X, fold.new)
    inner = StratifiedGroupKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(
        LogisticRegression(max_iter=1000), {"C": np.logspace(-4, 1, 6)}, scoring="roc_auc", cv=inner
    )
    groups = np.arange(len(X)) if fold.groups is None else fold.groups
    return search.fit(X, fold.y, groups=groups).decision_function(new)


def forest(fold):
    model = RandomForestClassifier(200, class_weight="balanced", random_state=42)
    medians = fold.X.median()
    return model.fit(fold.X.fillna(medians), fold.y).predict_proba(fold.new.fillna(medians))[:, 1]


def tested(fold):
    scores = {"Ridge": ridge(fold), "Forest": forest(fold)}
    about = {}
    for size in SIZES:
        scores[f"fewmark {size}"], signature = card(fold, max_features=size)
        scores[f"Lasso {size}"] = lasso(fold, size)
        about[f"Is a card {size}"] = signature.data_type == "points"
    aucs = {name: roc_auc_score(fold.truth, one) for name, one in scores.items()}
    return aucs | about | {"Features": len(signature)}


def detected_at_99(fold, **settings):
    fpr, tpr, _ = roc_curve(fold.truth, card(fold, max_features=8, **settings)[0], drop_intermediate=False)
    return tpr[fpr <= 0.01].max()


def main(python=None):
    rows = {}
    for name in two_class_cohorts():
        rows[name] = pd.DataFrame(Parallel(-1)(delayed(tested)(fold) for fold in fixed_folds(name))).mean()
    table = pd.DataFrame(rows).T
    if python:
        script = Path(__file__).with_name("linear_peers.py")
        others = subprocess.run([python, script], capture_output=True, text=True, check=True).stdout
        table = table.join(pd.DataFrame(json.loads(others.splitlines()[-1])).T)
    means = table.mean()
    peers = [name for name in ("fewmark", "Lasso", "abess", "FasterRisk") if f"{name} 5" in means]
    by_size = {name: {f"{size} features": means[f"{name} {size}"] for size in SIZES} for name in peers}
    by_size |= {name: {"All features": means[name]} for name in ("Ridge", "Forest")}
    print(markdown(pd.DataFrame(by_size).T))
    print(markdown(table[["fewmark 20", "Features", "fewmark 10", "Ridge", "Forest"]]))
    print(f"Share of the fits that are cards: {means.filter(like='Is a card').mean():.3f}")
    for settings in ({}, {"specificity": 0.99}):
        share = np.mean([detected_at_99(fold, **settings) for fold in fixed_folds("cancerseek_proteins")])
        print(f"Cancers that 8 proteins detect at 99% specificity, with {settings}: {share:.3f}")


if __name__ == "__main__":
    if not two_class_cohorts():
        sys.exit("The public cohorts are not in ../shared.")
    main(*sys.argv[1:])
