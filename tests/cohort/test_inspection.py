import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from fewmark.api.inspection import inspect_files
from fewmark.cohort.copies import identical_rows
from fewmark.cohort.given import as_table
from fewmark.outcomes.binary.disguise import nearly_perfect_features
from fewmark.settings import Settings


@pytest.fixture
def inspect(write):
    """All the facts as one text, and the warnings."""

    def run(table, samples=None):
        samples = None if samples is None else write(samples, "samples.tsv")
        found = inspect_files([write(table)], Settings.from_options(samples=samples))
        return " ".join(" ".join([heading, *facts]) for heading, facts in found.facts.items()), found.warnings

    return run


def test_a_clean_table_has_no_warnings_but_for_the_labels_that_a_run_needs(inspect, features, samples):
    alone, labelled = inspect(features), inspect(features.T, samples.assign(subject_id=[*"aabbccdd"]))
    assert "No labels were found" in alone[0]
    assert "4 cases ('1', the positive class) and 4 controls" in labelled[0]
    assert "gives 4 subjects" in labelled[0]
    for (facts, _), axis in ((alone, "columns"), (labelled, "rows")):
        assert "(TSV): 8 samples, 3 features" in facts
        assert f"Features are in {axis}" in facts
        assert "used as they are" in facts
    assert labelled[1] == []
    assert ["no column 'label'" in warning for warning in alone[1]] == [True]


def test_what_a_run_would_refuse_or_caution_about_is_a_warning(inspect):
    rng, ids = np.random.default_rng(0), pd.Index([f"s{i:02}" for i in range(60)], name="sample_id")
    X = pd.DataFrame(rng.normal(size=(60, 40)), ids).add_prefix("f")
    samples = pd.DataFrame({"label": np.arange(60) % 2}, ids)
    rounded, blank = X.copy(), X.assign(f0=X["f0"].where(samples["label"] == 1))
    rounded.iloc[2] = X.iloc[0].round(2)
    assert inspect(X, samples)[1] == []
    for table, annotations, expected in (
        (X, samples.assign(site=samples["label"].map({0: "A", 1: "B"})), "annotations alone: 'site'"),
        (X, samples.assign(label=[1, 1] + [0] * 58), "at least 3 samples in each class"),
        (rounded, samples, "nearly identical values: 's00 = s02'"),
        (blank, samples, "Blank mostly in one class"),
        (X[["f0"]].rename(columns={"f0": "plate"}), samples, "no feature that could be a marker"),
    ):
        assert expected in " ".join(inspect(table, annotations)[1])


def test_suspicious_values_are_named(inspect, features, samples):
    features = features.assign(zero=0.0, once=[1.0] + [0] * 7)
    features.loc["s1"], features.loc["s2"], features.loc["s4", "b"] = 0, features.loc["s3"], np.nan
    assert inspect(features, samples[:-1])[1] == [
        "1 values are missing, in 'b'.",
        "Features that never vary (1): 'zero'.",
        "Samples with only zeros or gaps: 's1'.",
        "Samples with identical values: 's2 = s3'.",
        "1 samples are not in the sample table: 's7'.",
    ]


def test_a_perfect_marker_may_be_the_label_in_disguise(inspect):
    rows = " / ".join(f"s{i} | {i % 2} | {i + 1} | {-(i % 2) - i / 100}" for i in range(12))
    (warning,) = inspect("sample_id | label | noise | tell / " + rows)[1]
    assert "feature: 'tell'. It may be the label in disguise" in warning


def test_rows_that_sum_to_an_odd_constant_are_reported_and_not_rescaled(inspect, features, samples):
    facts, (warning,) = inspect(0.7 * features.abs().div(features.abs().sum(axis=1), axis=0), samples)
    assert "not treated as counts" in facts
    assert "adds up to about 0.7" in warning


def test_unusable_labels_are_explained_beside_the_summary(inspect, features, samples):
    facts, (warning,) = inspect(features, samples.assign(label=[*"abcabcab"]))
    assert "8 samples" in facts
    assert "The class 'c' has 2 samples" in warning


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_perfect_features_are_those_with_an_auc_near_zero_or_one(form):
    rng = np.random.default_rng(1)
    labels = np.arange(30) % 2
    values = rng.integers(0, 4, (30, 80)) + np.outer(labels, rng.integers(-4, 5, 80))
    expected = [f"x{i}" for i in range(80) if abs(roc_auc_score(labels, values[:, i]) - 0.5) >= 0.49]
    assert 0 < len(expected) < 80
    assert nearly_perfect_features(as_table(form(values)), labels == 1) == expected


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_duplicates_are_identical_rows_that_chance_does_not_explain(form):
    values = np.random.default_rng(0).random((10, 6))
    values[0, :2] = np.nan, 0
    values[[3, 5]] = values[0]
    values[1] = values[0] + [0, 0, 0, 0, 0, 1e-12]
    values[[6, 7]], values[[8, 9]] = 0, [1, 0, 2, 0, 0, 1]
    assert identical_rows(as_table(form(values))) == [[0, 3, 5]]
