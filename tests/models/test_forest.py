"""The forest against scikit-learn's trees, and the bins that XGBoost gets."""

from itertools import combinations
from math import factorial

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier

from fewmark.cohort.design import Design
from fewmark.models.catalogue import MODELS
from fewmark.models.contributions import of_forest
from fewmark.models.forest import Forest, Grower
from fewmark.outcomes.binary import Binary
from fewmark.settings import Settings


def learned(name, values, labels):
    return MODELS[name].fit(values, Design(Binary.of(labels), np.arange(len(labels))), 0)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["number", "two classes", "four classes"])
def test_a_tree_is_scikit_learns(kind, seed):
    """Weights that are all different leave no ties between splits."""
    random = np.random.default_rng(seed)
    values, new = random.integers(0, 400, (2, 250, 6)) / 8
    values[:, 0] *= values[:, 0] > 30
    signal = values[:, :3].sum(axis=1) + random.normal(0, 30, 250)
    weights = random.integers(1, 10**6, 250) * (random.random(250) < 0.8)
    options = {"max_depth": 3, "min_samples_leaf": 12}
    if kind == "number":
        targets = signal
        theirs = DecisionTreeRegressor(**options).fit(values, signal, weights)
        expected = theirs.predict(new)
    else:
        n_classes = 2 if kind == "two classes" else 4
        labels = signal.argsort().argsort() * n_classes // 250
        theirs = DecisionTreeClassifier(**options).fit(values, labels, weights)
        targets = labels if n_classes == 2 else np.eye(4)[labels]
        expected = theirs.predict_proba(new)[:, 1] if n_classes == 2 else theirs.predict_proba(new)
    ours = Forest(Grower(values, 0).trees(targets, weights[None], 3, 12, n_offered=6), 6)
    np.testing.assert_allclose(ours.predict(new), expected, atol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_on_many_rows_it_ranks_as_scikit_learns_forest_does():
    random = np.random.default_rng(0)
    values = random.lognormal(size=(6000, 25))
    labels = (np.log(values[:, :4]).sum(axis=1) + random.normal(size=6000) > 2.5).astype(int)
    ours = learned("rf", values[:2000], labels[:2000]).estimator
    theirs = RandomForestClassifier(max_depth=5, min_samples_leaf=10, class_weight="balanced", random_state=0)
    theirs.fit(values[:2000], labels[:2000])
    found, expected = (
        roc_auc_score(labels[2000:], one.predict_proba(values[2000:])[:, 1]) for one in (ours, theirs)
    )
    assert found == pytest.approx(expected, abs=0.01)
    assert np.mean([tree.means[0, 0] for tree in ours.trees]) == pytest.approx(0.5, abs=0.01)
    assert {tree.weights[0] for tree in ours.trees} == {2000}
    assert 0.1 < np.mean([tree.features[0] == 0 for tree in ours.trees]) < 0.3  # one of five is offered


@pytest.mark.parametrize("name", ["rf", "xgb", "ridge", "lasso"])
def test_an_inner_fit_never_sees_the_labels_that_it_leaves_out(name):
    values = np.random.default_rng(0).normal(size=(240, 150))
    labels = np.arange(240) % 2
    design = Design(Binary.of(labels), np.arange(240))
    model = MODELS[name].configured(Settings(), True)
    rows = design.folds(3, 0) != 1
    output = model.fit(values, design, 0).inner_output(rows, 1)
    assert roc_auc_score(labels[~rows], output[~rows]) < 0.65
    assert roc_auc_score(labels[rows], output[rows]) > 0.65


def test_the_forests_contributions_are_shapley_values():
    random = np.random.default_rng(0)
    values = random.normal(size=(120, 3))
    forest = learned("rf", values, (values.sum(axis=1) > 0).astype(int)).estimator

    def expected(tree, node, known):
        left = tree.lefts[node]
        if left < 0:
            return tree.means[node, 0]
        if tree.features[node] in known:
            return expected(tree, left + (values[0, tree.features[node]] > tree.thresholds[node]), known)
        sides = [tree.weights[side] * expected(tree, side, known) for side in (left, left + 1)]
        return sum(sides) / tree.weights[node]

    def worth(known):
        return np.mean([expected(tree, 0, known) for tree in forest.trees])

    shares = [
        sum(
            factorial(size) * factorial(2 - size) / 6 * (worth({*others, feature}) - worth(others))
            for size in range(3)
            for others in combinations({0, 1, 2} - {feature}, size)
        )
        for feature in range(3)
    ]
    np.testing.assert_allclose(of_forest(forest, values[:1], values, 0).values[0], shares, atol=1e-12)


def test_on_a_narrow_table_boosting_is_xgboosts_classifier():
    random = np.random.default_rng(0)
    values = random.normal(size=(200, 8))
    labels = (values[:, 0] + random.normal(size=200) > 1).astype(int)
    ours = learned("xgb", values, labels).estimator
    weights = np.where(labels, np.sum(labels == 0) / labels.sum(), 1)
    theirs = XGBClassifier(n_estimators=100, max_depth=5, learning_rate=0.1, n_jobs=1)
    theirs.fit(values, labels, sample_weight=weights)
    np.testing.assert_allclose(ours.predict_proba(values), theirs.predict_proba(values), atol=1e-6)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-6)


def test_few_bins_still_find_a_marker_in_the_tail_of_a_wide_table():
    """Of 16 bins by plain quantiles, the highest would hold twice as many controls as cases."""
    random = np.random.default_rng(0)
    labels = (np.arange(2000) % 50 == 0).astype(int)
    values = random.normal(size=(2000, 800))
    values[:, 0] += 6 * labels
    risks = learned("xgb", values[:1000], labels[:1000]).estimator.predict_proba(values[1000:])[:, 1]
    assert roc_auc_score(labels[1000:], risks, max_fpr=0.01) > 0.9
