"""A frame from `read_table` is trained on and scored as its file is."""

import numpy as np
import pandas as pd
import pytest

from fewmark import SignatureClassifier, evaluate, fit, predict, read_table

IDS = pd.Index([f"s{i:02}" for i in range(60)], name="sample_id")
LABELS = pd.DataFrame({"label": [0, 1] * 30}, IDS)


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.poisson(80, (60, 12)) * (rng.random((60, 12)) > 0.2), IDS)
    values[3] += 200 * LABELS["label"]
    return values


def test_mostly_unclassified_samples(write, tmp_path, counts):
    classified = np.linspace(0.5, 30, 60)
    profile = counts.div(counts.sum(axis=1), axis=0).mul(classified, axis=0).add_prefix("k__B|p__F|s__")
    path = write(profile.assign(UNCLASSIFIED=100 - classified).T.rename_axis("clade_name"))
    options = {"max_features": 1, "data_types": ["raw"]}
    signature = fit(path, tmp_path / "out", samples=write(LABELS, "samples.tsv"), **options).signature
    expected = predict(signature, path).table["score"].to_numpy()
    X = read_table(path)
    for rows in (slice(None), slice(1), slice(1, 2)):
        np.testing.assert_allclose(signature.score(X[rows]), expected[rows])
        np.testing.assert_allclose(predict(signature, X[rows]).table["score"], expected[rows])
    model = SignatureClassifier(**options).fit(X, LABELS["label"])
    assert (model.signature_.scale.unit, len(model.get_support())) == ("percentages", 12)
    np.testing.assert_allclose(model.decision_function(X[1:2]), model.decision_function(X)[1:2])
    assert evaluate(X, LABELS["label"], models=["lr"]).cohort.scale == "percentages"


def test_named_features_are_found_by_their_ids(write, tmp_path, counts):
    counts = counts.add_prefix("Otu")
    names = write("OTU | name / " + " / ".join(f"Otu{i} | Genus{i}" for i in range(12)), "names.tsv")
    options = {"feature_names": names, "feature_annotations": {"require": {"Otu5": True}}, "max_features": 2}
    signature = fit(
        write(counts), tmp_path / "out", samples=write(LABELS, "samples.tsv"), **options
    ).signature
    assert set(signature.coefficients) == {"Otu3 :: Genus3", "Otu5 :: Genus5"}
    named = read_table(write(counts), feature_names=names)
    np.testing.assert_allclose(signature.score(counts), signature.score(named))
