import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def graded():
    """Thirty lognormal features, of which the first twelve are shifted in cases, by less and less."""

    def make(n=120, p=30, seed=0):
        rng = np.random.default_rng(seed)
        y = rng.permutation(n) % 2
        shifts = np.r_[np.linspace(1, 0.3, 12) * np.resize([1, -1], 12), np.zeros(p - 12)]
        return pd.DataFrame(np.exp(rng.normal(np.outer(y, shifts), 1))).add_prefix("f"), y

    return make
