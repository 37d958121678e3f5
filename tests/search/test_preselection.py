import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from fewmark import SignatureClassifier
from fewmark.search import Genetic


def preselected(X, y, **settings):
    search = Genetic(population_size=10, generations=1)
    return SignatureClassifier(search=search, calibration_folds=0, **settings).fit(X, y).preselection_


@pytest.fixture(scope="module")
def cirrhosis(shared):
    folder = shared / "cohorts/cirrhosis_msp"
    X, samples = (pd.read_csv(folder / name, sep="\t", index_col=0) for name in ("X.tsv.gz", "samples.tsv"))
    training = samples.index[samples["split"] == "train"]
    return (
        X.loc[training],
        samples["label"][training],
        json.loads((shared / "oracles/preselection_cirrhosis.json").read_text()),
    )


def significances(entry):
    return pd.Series({feature["name"]: feature["significance"] for feature in entry["features"]})


@pytest.mark.parametrize("method", ["wilcoxon", "studentt"])
def test_features_and_p_values_of_gpredomics(cirrhosis, method):
    X, y, oracle = cirrhosis
    expected = significances(oracle["methods"][method])
    found = preselected(X, y, preselection=method, min_mean=1e-4)
    assert set(found.index) == set(expected.index)
    np.testing.assert_allclose(found["significance"][expected.index], expected, rtol=1e-5, atol=1e-14)
    strict = preselected(X, y, preselection=method, min_mean=1e-4, max_adjusted_p=0.05)
    passing = expected.index[stats.false_discovery_control(expected) <= 0.05]
    assert set(strict.index) == set(passing) <= set(significances(oracle["extra_fdr_0.05"][method]).index)


def test_bayes_factors_of_gpredomics(cirrhosis):
    X, y, oracle = cirrhosis
    expected = significances(oracle["methods"]["bayesian_fisher"])
    found = preselected(X, y, preselection="bayesian_fisher", min_log_bayes_factor=2, min_mean=0)
    np.testing.assert_allclose(found["significance"][expected.index], expected, rtol=1e-5)
    assert found["significance"].min() >= 2


def test_direction_comes_from_the_test_and_not_the_means():
    y = np.arange(40) % 2
    X = pd.DataFrame({"outlier": np.where(np.arange(40) == 0, 1e6, y + np.arange(40) / 100)})
    assert preselected(X, y)["direction"].item() == 1
    assert preselected(X, y, preselection="studentt")["direction"].item() == -1


def test_sparse_and_dense_tables_equal_scipy(graded):
    X, y = graded()
    X = np.log(X).where(X > 0.8, 0).round(1).to_numpy()
    expected = stats.mannwhitneyu(X[y == 1], X[y == 0], method="asymptotic").pvalue
    for table in (X, sparse.csr_array(X)):
        found = preselected(table, y)["significance"]
        np.testing.assert_allclose(found[[f"x{j}" for j in range(30)]], expected, rtol=1e-9)


def test_each_class_keeps_its_best_few(graded):
    everything, few = preselected(*graded()), preselected(*graded(), max_features_per_class=2)
    assert set(few.index) == set(everything.groupby("direction").head(2).index)


def test_default_filters_keep_rare_markers_of_large_and_wide_tables():
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    counts = sparse.random_array((1000, 20_000), density=0.01, rng=rng).tolil() * 100
    counts[1:80:2, 7] = 100
    assert preselected(counts, y, normalize="total").index[0] == "x7"
    counts[:, 8] = 100 + rng.random((1000, 1))
    assert list(preselected(counts, y, normalize="total", min_prevalence=0.1).index) == ["x8"]
