"""What the benchmarks share: the yardstick, the public cohorts, and simulated tables."""

import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from scipy import sparse

COHORTS = Path(__file__).parents[2] / "shared" / "cohorts"


def timed(work, repeats=1):
    """The median wall time, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return median(seconds), result


def yardstick():
    """Seconds for a fixed sort, which makes times comparable between machines."""
    table = np.random.default_rng(0).random((100_000, 180))
    return timed(lambda: table.argsort(axis=1, kind="stable"), 5)[0]


def cohort(name):
    X, samples = (
        pd.read_csv(COHORTS / name / file, sep="\t", index_col=0) for file in ("X.tsv.gz", "samples.tsv")
    )
    return X, samples.loc[X.index]


def simulated_counts(n_samples, n_features, density=0.3, seed=0):
    """A sparse table of counts in which the first thirty features are raised in cases, and its labels."""
    rng = np.random.default_rng(seed)
    labels, typical = np.arange(n_samples) % 2, rng.normal(3, 1, n_features)
    per_row = round(density * n_features)
    columns = np.array([np.sort(rng.permutation(n_features)[:per_row]) for _ in labels], dtype=np.int32)
    counts = np.ceil(np.exp(rng.normal(typical[columns] + 1.2 * (columns < 30) * labels[:, None])))
    starts = np.arange(n_samples + 1, dtype=np.int32) * per_row
    return sparse.csr_array((counts.ravel(), columns.ravel(), starts), (n_samples, n_features)), labels


def named(values):
    """A frame with ids, whose features fall into three groups by suffix."""
    ids = pd.Index([f"s{i}" for i in range(values.shape[0])], name="sample_id")
    names = [f"f{j}_{('count', 'mean', 'entropy')[j % 3]}" for j in range(values.shape[1])]
    return pd.DataFrame(values.toarray(), ids, names)
