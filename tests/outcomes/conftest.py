import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def simulated():
    """Only f0 to f3 matter: through their signed sum or, for classes, one for each."""

    def make(kind, n=240, p=30, seed=0, strength=1.0):
        rng = np.random.default_rng(seed)
        ids = pd.Index([f"s{i:04}" for i in range(n)], name="sample_id")
        X = pd.DataFrame(rng.normal(size=(n, p)), ids).add_prefix("f")
        markers = strength * X.iloc[:, :4]
        total = markers @ [1, 1, -1, -1] / 2
        if kind == "number":
            return X, np.exp(0.5 * total + rng.normal(0, 0.25, n)).rename("value")
        if kind == "classes":
            best = (2 * markers + rng.gumbel(size=(n, 4)) + [1, 0, 0, -1]).to_numpy().argmax(axis=1)
            return X, pd.Series(np.array(["=a", "b", "c", "<d>"])[best], ids, name="label")
        time = 10 * np.exp(-total) * rng.exponential(size=n)
        followed = rng.uniform(1, 30, n)
        return X, pd.DataFrame({"time": np.minimum(time, followed).round(1), "event": time <= followed})

    return make
