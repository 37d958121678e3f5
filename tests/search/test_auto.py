import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from fewmark import SignatureClassifier
from fewmark.search import Genetic


def test_it_holds_up_on_new_samples_better_than_the_best_training_fit(graded):
    (X, y), (new, truth) = graded(150, 300), graded(3000, 300, seed=1)
    auto, genetic = (
        SignatureClassifier(search=s, calibration_folds=0).fit(X, y) for s in ("auto", Genetic())
    )
    assert genetic.signature_.fit > auto.signature_.fit
    assert (
        roc_auc_score(truth, auto.decision_function(new))
        > roc_auc_score(truth, genetic.decision_function(new)) + 0.03
    )


def test_one_perfect_marker_stands_alone_with_finite_probabilities():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = pd.DataFrame(rng.random((60, 50))).assign(marker=y + rng.random(60) / 2)
    model = SignatureClassifier().fit(X, y)
    assert list(model.signature_.coefficients) == ["marker"]
    assert (model.predict(X) == y).all()
    assert (model.predict_proba(X) > 0).all()


def test_k_penalty_shrinks_the_signature(graded):
    sizes = [
        len(SignatureClassifier(k_penalty=k, calibration_folds=0).fit(*graded(300)).signature_)
        for k in (0, 0.02)
    ]
    assert sizes[1] <= 5 < sizes[0]


def test_fit_metric_moves_the_threshold(graded):
    sensitive, specific = (
        SignatureClassifier(fit_metric=metric, fr_penalty=0.2, calibration_folds=0, max_features=3).fit(
            *graded(300)
        )
        for metric in ("sensitivity", "specificity")
    )
    assert sensitive.signature_.training.sensitivity > 0.95 > specific.signature_.training.sensitivity
    assert specific.signature_.training.specificity > 0.95 > sensitive.signature_.training.specificity


@pytest.mark.parametrize("search", ["auto", Genetic(population_size=200, generations=15)], ids=str)
def test_probabilities_are_not_overconfident_on_noise(search):
    rng = np.random.default_rng(0)
    losses = []
    for _ in range(4):
        X, y = rng.normal(size=(600, 200)), np.arange(600) % 2
        model = SignatureClassifier(search=search).fit(X[:100], y[:100])
        assert model.signature_.training.auc > 0.75
        losses.append(log_loss(y[100:], model.predict_proba(X[100:])))
    assert np.mean(losses) < np.log(2) + 0.02


def test_calibration_keeps_subjects_together():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), 5)
    X, y = rng.normal(size=(30, 200))[subjects] + rng.normal(0, 1, (150, 200)), subjects % 2
    leaky, grouped = (
        SignatureClassifier().fit(X, y, groups=g).signature_.calibration.slope for g in (None, subjects)
    )
    assert grouped < 1 < leaky
