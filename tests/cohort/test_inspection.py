import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from fewmark.cohort.duplicates import duplicated_samples
from fewmark.cohort.inspection import inspect_files, perfect_features
from fewmark.cohort.table import as_table
from fewmark.settings.inputs import InputSettings


@pytest.fixture
def inspect(write):
    def run(table, samples=None):
        samples = None if samples is None else write(samples, "samples.tsv")
        return inspect_files([write(table)], InputSettings(samples=samples))

    return run


def test_a_clean_table_has_no_warnings_with_or_without_labels(inspect, features, samples):
    alone, labelled = inspect(features), inspect(features.T, samples.assign(subject_id=[*"aabbccdd"]))
    assert (alone.study, alone.refusal) == (None, None)
    assert (labelled.study.n_cases, labelled.study.n_controls, labelled.study.n_subjects) == (4, 4, 4)
    for found, axis in ((alone, "columns"), (labelled, "rows")):
        (table,) = found.tables
        assert (table.format, table.n_samples, table.n_features, table.scale) == ("TSV", 8, 3, "other")
        assert table.orientation.features_in == axis
        assert not [*found.warnings(), *table.warnings()]


def test_suspicious_values_are_named(inspect, features, samples):
    features = features.assign(zero=0.0, once=[1.0] + [0] * 7)
    features.loc["s1"], features.loc["s2"], features.loc["s4", "b"] = 0, features.loc["s3"], np.nan
    found = inspect(features, samples[:-1])
    (table,) = found.tables
    assert (table.n_gaps, table.features_with_gaps, table.constant_features) == (1, ("b",), ("zero",))
    assert (table.empty_samples, table.duplicated_samples) == (("s1",), (("s2", "s3"),))
    assert len(list(table.warnings())) == 4
    assert list(found.warnings()) == ["1 samples are not in the sample table: 's7'."]


def test_a_perfect_marker_may_be_the_label_in_disguise(inspect):
    rows = " / ".join(f"s{i} | {i % 2} | {i + 1} | {-(i % 2) - i / 100}" for i in range(12))
    (table,) = inspect("sample_id | label | noise | tell / " + rows).tables
    assert table.perfect_features == ("tell",)
    assert "label in disguise" in next(table.warnings())


def test_rows_that_sum_to_an_odd_constant_are_reported_and_not_rescaled(inspect, features):
    (table,) = inspect(0.7 * features.abs().div(features.abs().sum(axis=1), axis=0)).tables
    assert (table.scale, table.unexplained_total) == ("other", pytest.approx(0.7))
    assert "adds up to about 0.7" in next(table.warnings())


def test_unusable_labels_are_explained_beside_the_summary(inspect, features, samples):
    found = inspect(features, samples.assign(label=[*"abcabcab"]))
    assert (found.study, found.tables[0].n_samples) == (None, 8)
    assert "3 labels" in found.refusal


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_perfect_features_are_those_with_an_auc_of_zero_or_one(form):
    rng = np.random.default_rng(1)
    labels = np.arange(10) % 2
    values = rng.integers(0, 4, (10, 80)) + np.outer(labels, rng.integers(-4, 5, 80))
    expected = [f"x{i}" for i in range(80) if abs(roc_auc_score(labels, values[:, i]) - 0.5) > 0.499]
    assert 0 < len(expected) < 80
    assert list(perfect_features(as_table(form(values)), labels)) == expected


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_duplicates_are_identical_rows_that_chance_does_not_explain(form):
    values = np.random.default_rng(0).random((10, 6))
    values[0, :2] = np.nan, 0
    values[[3, 5]] = values[0]
    values[1] = values[0] + [0, 0, 0, 0, 0, 1e-12]
    values[[6, 7]], values[[8, 9]] = 0, [1, 0, 2, 0, 0, 1]
    assert duplicated_samples(as_table(form(values))) == [("0", "3", "5")]
