import warnings

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from fewmark.models.contributions import explain

with warnings.catch_warnings(action="ignore"):  # It uses what matplotlib is deprecating.
    import shap

MODELS = {
    "lr": lambda: make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
    "rf": lambda: RandomForestClassifier(20, max_depth=5, class_weight="balanced", random_state=0),
    "xgb": lambda: XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1, scale_pos_weight=2),
}


def cohort(n_features):
    """Rounded, so that new rows fall right on the trees' thresholds. Column 0 is constant."""
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3 == 0
    values = rng.normal(size=(90, n_features))
    values[:, -1] += 2 * labels
    values[:, : min(1, n_features - 1)] = 3
    return (values * 5).round() / 5, labels, rng.normal(size=(25, n_features)).round(1)


@pytest.mark.parametrize("n_features", [1, 6, 800])
@pytest.mark.parametrize("name", MODELS)
def test_contributions_add_up_to_the_models_output(name, n_features):
    training, labels, new = cohort(n_features)
    model = MODELS[name]().fit(training, labels)
    found = explain(model, new, training, seed=0)
    probability = found.output if found.unit == "probability" else expit(found.output)
    tolerance = 1e-5 if name == "xgb" else 1e-12
    np.testing.assert_allclose(probability, model.predict_proba(new)[:, 1], atol=tolerance)
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, found.output, atol=tolerance)
    assert np.abs(found.values).mean(axis=0).argmax() == n_features - 1
    assert explain(model, new[:1], training, seed=0).values.shape == (1, n_features)


@pytest.mark.parametrize(("n_features", "depth"), [(3, 1), (3, 2), (3, 12), (300, 5)])
@pytest.mark.parametrize("name", ["rf", "xgb"])
def test_trees_agree_with_shap(name, n_features, depth):
    training, labels, new = cohort(n_features)
    model = MODELS[name]().set_params(max_depth=depth).fit(training, labels)
    expected = shap.TreeExplainer(model).shap_values(new)
    found = explain(model, new, training, seed=0).values
    np.testing.assert_allclose(found, expected[..., 1] if name == "rf" else expected, atol=1e-12)


def test_logistic_regression_agrees_with_shaps_enumeration():
    training, labels, new = cohort(5)
    model = MODELS["lr"]().fit(training, labels)
    expected = shap.KernelExplainer(model.decision_function, training).shap_values(new[:3], silent=True)
    np.testing.assert_allclose(explain(model, new[:3], training, seed=0).values, expected, atol=1e-9)


def test_a_forest_that_never_splits_credits_no_feature():
    values = np.ones((8, 3))
    found = explain(MODELS["rf"]().fit(values, [0, 1] * 4), values, values, seed=0)
    assert not found.values.any()
    np.testing.assert_allclose(found.base, found.output)
