"""What the benchmarks share: the yardstick, the public cohorts, and simulated tables."""

import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

COHORTS = Path(__file__).parents[2] / "shared" / "cohorts"
SIZES = (5, 10, 20)


def timed(work, repeats=1):
    """The median wall time, and the last result."""
    seconds = []
    for _ in range(repeats):
        result = None  # so that two results do not count for the peak memory
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return median(seconds), result


def yardstick():
    """Seconds for a fixed sort, which makes times comparable between machines."""
    table = np.random.default_rng(0).random((100_000, 180))
    return timed(lambda: table.argsort(axis=1, kind="stable"), 5)[0]


class Fold(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None
    new: pd.DataFrame
    truth: np.ndarray


def cohort_file(name, file):
    folder = COHORTS / name if (COHORTS / name).is_dir() else COHORTS.with_name("more-cohorts") / name
    return pd.read_csv(folder / file, sep="\t", index_col=0)


def cohort(name):
    X = cohort_file(name, "X.tsv.gz")
    return X, cohort_file(name, "samples.tsv").loc[X.index]


def stated_peers():
    return pd.read_csv(COHORTS.with_name("peers.tsv"), sep="\t", index_col=0)


def two_class_cohorts():
    return stated_peers().query("outcome == 'two-class'").index.tolist() if COHORTS.is_dir() else []


def fixed_folds(name, outcome="label"):
    X, samples = cohort(name)
    if stated_peers()["relative"][name]:
        X = X.div(X.sum(axis=1), axis=0)
    y = samples[outcome].to_numpy()
    folds = cohort_file(name, "folds.tsv")["fold"][X.index].to_numpy()
    for fold in range(5):
        is_test = folds == fold
        groups = samples["subject_id"].to_numpy()[~is_test] if "subject_id" in samples else None
        yield Fold(X[~is_test], y[~is_test], groups, X[is_test], y[is_test])


def markdown(table):
    def cell(value):
        return "" if np.isnan(value) else f"{value:.0f}" if value > 1 else f"{value:.3f}"

    lines = [f"| | {' | '.join(table.columns)} |", f"|---|{'--:|' * table.shape[1]}"]
    lines += [f"| {name} | {' | '.join(map(cell, row))} |" for name, row in table.iterrows()]
    return "\n".join(lines) + "\n"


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
