"""Test AUC of `SignatureClassifier()` with its defaults: python benchmarks/accuracy.py

First on the public cohorts' fixed folds, beside the peers' stated figures. Then, beside a random forest, on
partitions and simulated cohorts that played no part in choosing the method.
"""

import numpy as np
import pandas as pd
from common import COHORTS, cohort
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from fewmark import SignatureClassifier
from fewmark.cohort.splits import assign_folds
from fewmark.search import Genetic

FRESH_SEEDS = (101, 102, 103)
PEERS = {
    "gpredomics_ga": "gpredomics",
    "ga_features": "its features",
    "lr": "lr",
    "xgb": "xgb",
    "rf": "rf",
}


def signature(X, y, groups, new, **settings):
    # Calibration changes neither the signature nor its AUC.
    model = SignatureClassifier(calibration_folds=0, n_jobs=1, **settings).fit(X, y, groups=groups)
    return model.decision_function(new), len(model.signature_)


def genetic(*data):
    return signature(*data, search=Genetic(population_size=1000, generations=30))


def forest(X, y, groups, new):
    leaf = max(1, min(10, len(y) // 10))
    model = RandomForestClassifier(
        max_depth=5, min_samples_leaf=leaf, class_weight="balanced", random_state=42
    )
    return model.fit(X.fillna(X.median()), y).predict_proba(new.fillna(X.median()))[:, 1], X.shape[1]


def tested(model, X, y, groups, tests):
    """The mean AUC and size over these test masks."""

    def one(test):
        scores, size = model(X[~test], y[~test], None if groups is None else groups[~test], X[test])
        return roc_auc_score(y[test], scores), size

    return np.mean(Parallel(-1)(delayed(one)(test) for test in tests), axis=0)


def compared(X, y, groups, tests):
    auc, size = tested(signature, X, y, groups, tests)
    others = {"fewmark Genetic": genetic, "rf": forest}
    return {"fewmark": auc, "features": size} | {
        k: tested(m, X, y, groups, tests)[0] for k, m in others.items()
    }


def public_cohorts():
    baselines, fixed, fresh = pd.read_csv(COHORTS / "baselines.tsv", sep="\t", index_col=0), {}, {}
    for name, peers in baselines.iterrows():
        X, samples = cohort(name)
        X, y = X.div(X.sum(axis=1), axis=0) if peers["relative"] else X, samples["label"].to_numpy()
        groups = samples["subject_id"].to_numpy() if "subject_id" in samples else None
        folds = pd.read_csv(COHORTS / name / "folds.tsv", sep="\t", index_col=0)["fold"][X.index].to_numpy()
        tests = [folds == fold for fold in range(5)]
        auc, size = tested(signature, X, y, groups, tests)
        ungrouped = auc if groups is None else tested(signature, X, y, None, tests)[0]
        fixed[name] = {
            "fewmark": auc,
            "features": size,
            "without groups": ungrouped,
            **peers[list(PEERS)].rename(PEERS),
        }
        partitions = [assign_folds(y, groups, 5, seed) for seed in FRESH_SEEDS]
        fresh[name] = compared(X, y, groups, [folds == fold for folds in partitions for fold in range(5)])
    show("Fixed folds", fixed)
    show("Three other partitions", fresh)


def simulated(kind, rng, n=2250, p=600):
    values = rng.normal(size=(n, p))
    if kind == "3 hidden factors":
        factors = rng.normal(size=(n, 8))
        values += factors @ (rng.normal(size=(8, p)) * (rng.random((8, p)) < 0.1))
        truth = factors[:, :3].sum(axis=1)
    elif kind == "8 taxa in a microbiome":
        values = np.exp(1.5 * values + rng.normal(size=p)) * (rng.random((n, p)) < np.linspace(0.7, 0.05, p))
        values /= values.sum(axis=1, keepdims=True)
        truth = np.log(np.maximum(values[:, :8], 1e-5)) @ np.resize([1, -1], 8)
    else:
        truth = values[:, : int(kind.split()[0])] @ np.linspace(1, 0.4, int(kind.split()[0]))
    return pd.DataFrame(values), (3 * (truth - truth.mean()) / truth.std() + rng.logistic(size=n) > 0).astype(
        int
    )


def simulations():
    rows = {}
    for kind in ("4 markers", "30 markers", "3 hidden factors", "8 taxa in a microbiome"):
        cohorts = (simulated(kind, np.random.default_rng(seed)) for seed in range(200, 206))
        rows[kind] = pd.DataFrame(compared(X, y, None, [np.arange(len(y)) >= 250]) for X, y in cohorts).mean()
    show("Simulated: 250 training and 2,000 test samples, 600 features, six draws", rows)


def show(title, rows):
    table = pd.DataFrame(rows).T
    table.loc["**Mean**"] = table.mean()
    print(f"\n{title}\n\n| | {' | '.join(table.columns)} |\n|---|{'--:|' * table.shape[1]}")
    for name, row in table.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.0f}' if value > 1 else f'{value:.3f}' for value in row)} |")


if __name__ == "__main__":
    if COHORTS.is_dir():
        public_cohorts()
    else:
        print(f"The public cohorts are not in {COHORTS}, so only simulations are run.")
    simulations()
