"""The ridge and the lasso against scikit-learn's."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso, Ridge
from sklearn.preprocessing import scale

from fewmark import evaluate
from fewmark.cohort.design import Design
from fewmark.models.penalised import Standardiser, lasso, ridge
from fewmark.outcomes.binary import Binary


def skewed(n, p, seed=0):
    labels = np.arange(n) % 2
    logs = np.random.default_rng(seed).normal(size=(n, p))
    logs[:, :4] += 0.8 * labels[:, None]
    return np.exp(3 * logs), Design(Binary.of(labels), np.arange(n))


def test_only_skewed_columns_without_negatives_are_logged():
    tailed = np.r_[0, 0, 2, 4, 6, 8, 500.0]
    values = np.column_stack([tailed, tailed - 1, np.arange(7)])
    standardise = Standardiser.of(values)
    assert standardise(values) == pytest.approx(scale(np.column_stack([np.log(tailed + 1), values[:, 1:]])))
    assert standardise(np.array([[-5.0, 0, 0]]))[0, 0] == standardise(values)[0, 0]


@pytest.mark.parametrize("p", [10, 200])
def test_the_ridge_is_scikit_learns_at_its_penalty(p):
    values, design = skewed(60, p)
    fitted = ridge(values, design, seed=0).estimator
    expected = Ridge(fitted.penalty).fit(fitted.standardise(values), design.outcome.target)
    assert fitted.weights == pytest.approx(expected.coef_)


@pytest.mark.parametrize("most", [1, 3, 20])
def test_the_lasso_is_scikit_learns_and_keeps_to_the_limit(most):
    values, design = skewed(150, 40)
    fitted = lasso(most, values, design, seed=0).estimator
    assert 1 <= np.count_nonzero(fitted.weights) <= most
    assert np.abs(fitted.weights).argmax() < 4
    expected = Lasso(fitted.penalty, tol=1e-8).fit(fitted.standardise(values), design.outcome.target)
    assert fitted.weights == pytest.approx(expected.coef_, abs=1e-3)


def test_the_penalty_follows_the_data():
    """A difference of two nearly equal features is lost under a heavy penalty."""
    random, labels = np.random.default_rng(0), np.arange(200) % 2
    values = 3 * random.normal(size=(200, 1)) + 0.3 * random.normal(size=(200, 10))
    values[:, 0] += 0.4 * labels
    assert ridge(values, Design(Binary.of(labels), np.arange(200)), seed=0).estimator.penalty < 40


def test_both_beat_unlogged_regression_and_count_as_rivals():
    values, design = skewed(200, 30)
    found = evaluate(
        values, design.outcome.target, models=["lr", "ridge", "lasso"], max_features=5, explain=True
    )
    aucs = {name: model.cv.auc.value for name, model in found.models.items()}
    assert min(aucs["ridge"], aucs["lasso"]) > aucs["lr"] + 0.05
    assert found.best_black_box == max(aucs, key=aucs.get)
    assert found.models["lasso"].n_features <= 5
