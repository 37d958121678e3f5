"""Clinical variables, adjustment and left-out studies, on public cohorts and in simulation.

python benchmarks/designs.py [COHORTS]
"""

import logging
import sys

import numpy as np
import pandas as pd
from common import COHORTS, cohort, markdown, timed
from joblib import Parallel, delayed

from fewmark import SignatureClassifier, evaluate

QUICK = {"holdout": 0, "calibration_folds": 0}


def rejects_added_value(seed):
    """The omics are noise, but for five that follow the clinical variable, which is often tied."""
    logging.disable(logging.WARNING)
    rng = np.random.default_rng(seed)
    y = np.arange(300) % 2
    clinical = rng.normal(1.8 * y)
    if seed % 2:
        clinical = np.maximum(clinical, 0.7).round(1)
    X = rng.normal(size=(300, 100))
    X[:, :5] += 0.5 * clinical[:, None]
    found = evaluate(X, y, clinical={"test": clinical}, models=["signature"], jobs=1, **QUICK)
    return (found.difference("signature", "clinical").p_value or 1) < 0.05


def public_cohorts():
    X, samples = cohort("crc_baxter_3class")
    is_used = samples["label"] != "adenoma"
    baxter = X[is_used], samples["label"][is_used] == "cancer", samples[is_used]
    X, samples = cohort("alzheimer_csf_ms")
    alzheimer = X, samples["label"], samples
    rows = {}
    for name, (X, y, people), columns in (
        ("crc_baxter_3class", baxter, ["site"]),
        ("alzheimer_csf_ms", alzheimer, ["site", "age", "sex"]),
    ):
        found = evaluate(X, y, adjust=people[columns], models=["signature", "ridge"], **QUICK)
        for model in found.models.values():
            aucs = {"AUC": model.cv.auc.value, "Adjusted AUC": model.cv.adjusted_auc.value}
            rows[f"{name}, for {', '.join(columns)}: {model.name}"] = aucs
    print(markdown(pd.DataFrame(rows).T))
    found = evaluate(*baxter[:2], clinical=baxter[2][["fit"]], models=["signature"], **QUICK)
    print({name: round(model.cv.auc.value, 3) for name, model in found.models.items()}, "with FIT")
    X, samples = cohort("crc_5studies")
    for adjust in (None, samples[["study"]]):
        found = evaluate(
            X, samples["label"], leave_out=samples["study"], adjust=adjust, models=["signature"], **QUICK
        )
        mean = found.leave_out.models["signature"].mean_auc
        print(f"crc_5studies, left-out studies, {'plain' if adjust is None else 'adjusted'}: {mean:.3f}")


def cost_of_adjusting():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 2000))
    X[:, :100] += 0.3 * y[:, None]
    people = pd.DataFrame(
        {"age": rng.normal(y), "bmi": rng.normal(size=400), "site": rng.integers(4, size=400)}
    )
    plain, adjusted = (
        timed(lambda a=a: SignatureClassifier().fit(X, y, adjust=a), 5)[0] for a in (None, people)
    )
    print(f"A fit on 400 x 2,000 takes {plain:.2f} s, and {adjusted / plain:.2f} times that with adjust.")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    cost_of_adjusting()
    if COHORTS.is_dir():
        public_cohorts()
    n_cohorts = int(sys.argv[1]) if sys.argv[1:] else 100
    rejected = Parallel(-1)(delayed(rejects_added_value)(seed) for seed in range(n_cohorts))
    print(f"The test of added value rejects in {sum(rejected)} of {n_cohorts} cohorts where there is none.")
