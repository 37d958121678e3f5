"""A run's calls on its holdout are those that the delivered models give."""

import numpy as np
import pandas as pd
import pytest

from fewmark import JuryClassifier, evaluate, predict

RNG = np.random.default_rng(0)
Y = np.arange(160) % 2
X = pd.DataFrame(RNG.normal(20, 1, (160, 10))).add_prefix("f").rename(index="s{:03}".format)
X["f0"] += 3 * Y
IS_TEST = np.arange(160) >= 120
ODD = X.copy()
ODD.iloc[120:123, 0] = [-999, 1e6, 9999]


@pytest.fixture(scope="module")
def found():
    return evaluate(ODD, Y, split=IS_TEST, models=["signature", "jury", "lr", "rf"], folds=2, explain=False)


@pytest.mark.parametrize("name", ["signature", "jury", "lr", "rf"])
def test_the_holdout_has_the_saved_model_s_calls_and_probabilities(found, name):
    model, saved = found.models[name], found.fitted[name]
    assert model.calls[120:123] == [2, 2, 2]
    assert model.calls[120:] == saved.call(ODD[IS_TEST]).tolist()
    np.testing.assert_allclose(model.scores[120:], saved.predict_proba(ODD[IS_TEST])[:, 1], rtol=1e-9)
    assert model.holdout.decided.n_undecided == model.calls[120:].count(2)
    (caution,) = (one for one in found.cautions if one.kind == "withheld")
    assert f"{name} for 3 of 40 holdout samples" in caution.text


def test_predict_gives_the_holdout_s_figures(found):
    again = predict(found.signature, ODD.assign(label=Y)[IS_TEST]).validation
    holdout = found.models["signature"].holdout
    assert again.decided.n_undecided == holdout.decided.n_undecided == 3
    assert again.decided.point.confusion_matrix == holdout.decided.point.confusion_matrix


def test_a_fold_withholds_its_call_too_and_a_sound_table_has_none_withheld():
    slipped = X.copy()
    slipped.iloc[1, 0] = 1e6
    for table, n_withheld in ((X, 0), (slipped, 1)):
        found = evaluate(table, Y, split=IS_TEST, models="signature", folds=2, explain=False)
        assert found.lead.calls.count(2) == n_withheld
        assert sum(one.kind == "withheld" for one in found.cautions) == n_withheld


def test_a_jury_gives_no_call_where_any_of_its_features_is_far():
    weak = X.drop(columns="f0").add(0.5 * Y, axis=0)
    jury = JuryClassifier(max_features=2, search="beam", jury_window=0).fit(weak, Y)
    used = weak.columns[jury.get_support()]
    assert len(used) > 3
    for name in used:
        assert jury.call(weak[:1].assign(**{name: 1e6})).tolist() == [2]


def test_a_jury_s_threshold_of_0_is_the_best_of_the_grid_on_the_training_rows():
    weak = X.drop(columns="f0").add(0.5 * Y, axis=0)

    def fitted(threshold):
        # Experts that favour specificity vote for few cases, so that one half is too high.
        options = {"fit_metric": "specificity", "fr_penalty": 0.3, "jury_min_performance": 0}
        return JuryClassifier(max_features=3, jury_threshold=threshold, jury_window=0, **options).fit(weak, Y)

    learned = fitted(0)
    shares = np.mean([expert.call(weak) for expert in learned.jury_.experts], axis=0)
    youden = {
        step / 20: np.mean(shares[Y == 1] > step / 20 + 1e-9) - np.mean(shares[Y == 0] >= step / 20 - 1e-9)
        for step in range(1, 20)
    }
    assert youden[learned.jury_.threshold] == pytest.approx(max(youden.values()))
    assert youden[learned.jury_.threshold] > youden[0.5]
