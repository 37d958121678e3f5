from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from fewmark.models.contributions import by_sampling
from fewmark.models.foundation import FoundationClassifier
from fewmark.settings.foundation import FOUNDATION_MODELS

pytestmark = pytest.mark.foundation


def by_every_order(model, row, typical):
    """Shapley's definition: the mean gain as features switch, one by one, from typical to actual."""
    orders = np.array(list(permutations(range(len(row)))))
    switched = orders[:, None, :] < np.arange(len(row) + 1)[None, :, None]
    outputs = model.predict_proba(np.where(switched, row, typical).reshape(-1, len(row)))[:, 1]
    return np.take_along_axis(np.diff(outputs.reshape(len(orders), -1)), orders, axis=1).mean(axis=0)


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_few_features_get_their_exact_shapley_values(name, settings, cohort):
    values, labels = cohort[0][:, :4], cohort[1]
    model = FoundationClassifier(name, settings).fit(values[10:], labels[10:])
    typical = np.median(values[10:], axis=0)
    rows = np.array([values[0], values[2], typical, typical + np.eye(4)[1]])
    found = by_sampling(model, rows, values[10:], seed=0)
    np.testing.assert_allclose(found.values, [by_every_order(model, row, typical) for row in rows], atol=1e-5)
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, model.predict_proba(rows)[:, 1], 1e-5)
    assert np.abs(found.values).max() > 1e-4


def test_many_features_are_estimated_closely_and_repeatably():
    """Only five of 150 features count, so that the exact answer can be enumerated."""

    def predict_proba(rows):
        cases = expit(rows[:, :3] @ [1.5, -1, 0.5] + rows[:, 3] * rows[:, 4])
        return np.column_stack([1 - cases, cases])

    model = SimpleNamespace(predict_proba=predict_proba)
    values = np.random.default_rng(0).normal(size=(40, 150))
    found, again, other = (by_sampling(model, values[:3], values, seed=seed) for seed in (1, 1, 2))
    exact = np.zeros((3, 150))
    exact[:, :5] = [by_every_order(model, row, np.median(values[:, :5], axis=0)) for row in values[:3, :5]]
    np.testing.assert_allclose(found.values, exact, atol=0.01)
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, found.output)
    np.testing.assert_array_equal(found.values, again.values)
    assert not np.array_equal(found.values, other.values)
