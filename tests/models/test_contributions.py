import warnings

import numpy as np
import pytest
from scipy.special import expit

from fewmark.cohort.design import Design
from fewmark.models import catalogue
from fewmark.outcomes.binary import Binary

with warnings.catch_warnings(action="ignore"):  # It uses what matplotlib is deprecating.
    import shap


def fitted(name, values, labels):
    design = Design(Binary.of(np.asarray(labels)), np.arange(len(labels)))
    return catalogue.MODELS[name].fit(values, design, 0).estimator


def cohort(n_features):
    """Rounded, so that new rows fall right on the trees' thresholds. Column 0 is constant."""
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3 == 0
    values = rng.normal(size=(90, n_features))
    values[:, -1] += 2 * labels
    values[:, : min(1, n_features - 1)] = 3
    return (values * 5).round() / 5, labels, rng.normal(size=(25, n_features)).round(1)


@pytest.mark.parametrize("n_features", [1, 6, 800])
@pytest.mark.parametrize("name", ["lr", "rf", "xgb"])
def test_contributions_add_up_to_the_models_output(name, n_features):
    training, labels, new = cohort(n_features)
    model = fitted(name, training, labels)
    found = catalogue.MODELS[name].explain(model, new, training, 0)
    probability = found.output if found.unit == "probability" else expit(found.output)
    tolerance = 1e-5 if name == "xgb" else 1e-12
    np.testing.assert_allclose(probability, model.predict_proba(new)[:, 1], atol=tolerance)
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, found.output, atol=tolerance)
    assert np.abs(found.values).mean(axis=0).argmax() == n_features - 1
    assert catalogue.MODELS[name].explain(model, new[:1], training, 0).values.shape == (1, n_features)


@pytest.mark.parametrize("n_features", [3, 300])
def test_boosted_trees_agree_with_shap(n_features):
    training, labels, new = cohort(n_features)
    model = fitted("xgb", training, labels)
    found = catalogue.MODELS["xgb"].explain(model, new, training, 0).values
    np.testing.assert_allclose(found, shap.TreeExplainer(model.booster).shap_values(new), atol=1e-12)


def test_logistic_regression_agrees_with_shaps_enumeration():
    training, labels, new = cohort(5)
    model = fitted("lr", training, labels)
    expected = shap.KernelExplainer(model.decision_function, training).shap_values(new[:3], silent=True)
    np.testing.assert_allclose(
        catalogue.LOGISTIC.explain(model, new[:3], training, 0).values, expected, atol=1e-9
    )


def test_a_forest_that_never_splits_credits_no_feature():
    values = np.ones((8, 3))
    found = catalogue.MODELS["rf"].explain(fitted("rf", values, [0, 1] * 4), values, values, 0)
    assert not found.values.any()
    np.testing.assert_allclose(found.base, found.output)
