import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def simulate():
    """Signed features, of which the first three are higher in cases by `shift`."""

    def simulated(n=80, p=8, shift=1.0, seed=0, share=0.5):
        random = np.random.default_rng(seed)
        y = pd.Series(random.permutation(n) < share * n, index=[f"s{i:03}" for i in range(n)]).astype(int)
        X = pd.DataFrame(random.normal(size=(n, p)), y.index, [f"f{i}" for i in range(p)])
        X.iloc[:, :3] += shift * y.to_numpy()[:, None]
        return X, y

    return simulated


@pytest.fixture(scope="session")
def without_times():
    """An evaluation's results.json, as strict JSON gives it back, less what the clock decides."""

    def stripped(evaluation):
        text = json.dumps(evaluation.to_dict(), allow_nan=False)
        return json.loads(
            text, object_hook=lambda part: {k: v for k, v in part.items() if "time_sec" not in k}
        )

    return stripped


@pytest.fixture(scope="session")
def within_folds():
    """The AUC over every pair of a case and a control of one fold, by brute force."""

    def counted(labels, scores, folds):
        labels, scores, folds = (np.asarray(column, dtype=float) for column in (labels, scores, folds))
        is_pair = (labels[:, None] > labels) & (folds[:, None] == folds)
        return (np.sign(scores[:, None] - scores)[is_pair].mean() + 1) / 2

    return counted
