"""`rf` and `xgb` beside the libraries' own, with the reference's settings: python benchmarks/rivals.py"""

import sys

import numpy as np
import pandas as pd
from common import cohort, markdown, two_class_cohorts
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

from fewmark import evaluate

SEEDS = (5, 6)


class WeightedXGBoost(XGBClassifier):
    def fit(self, X, y):
        self.set_params(scale_pos_weight=np.sum(y == 0) / np.sum(y == 1))
        return super().fit(X, y)


MODELS = [
    "rf",
    ("scikit-learn", RandomForestClassifier(max_depth=5, min_samples_leaf=10, class_weight="balanced")),
    "xgb",
    ("XGBoost", WeightedXGBoost(n_estimators=100, max_depth=5, learning_rate=0.1)),
]


def aucs(name, seed):
    X, samples = cohort(name)
    found = evaluate(
        X, samples["label"], groups=samples.get("subject_id"), models=MODELS, holdout=0, seed=seed
    )
    assert not found.failed, found.failed
    return {model: result.cv.auc.value for model, result in found.models.items()}


if __name__ == "__main__":
    if not two_class_cohorts():
        sys.exit("The public cohorts are not in ../shared.")
    table = pd.DataFrame([aucs(name, seed) for name in two_class_cohorts() for seed in SEEDS])
    print(markdown(table.mean().to_frame("Mean AUC").T))
