import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewmark import FewmarkError, Signature, SignatureClassifier, SignatureRegressor, SignatureSurvival
from fewmark.search import Auto

ESTIMATORS = {"classes": SignatureClassifier, "number": SignatureRegressor, "survival": SignatureSurvival}
MARKERS = {"f0", "f1", "f2", "f3"}


@pytest.fixture(scope="module")
def fitted(simulated):
    return {kind: make().fit(*simulated(kind, n=500)) for kind, make in ESTIMATORS.items()}


@parametrize_with_checks([SignatureRegressor(search=Auto(runs=9))])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_parameters_default_constructible",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
        "check_valid_tag_types",
    ],
)
def test_survival_passes_the_checks_that_need_no_plain_target(check):
    getattr(estimator_checks, check)("SignatureSurvival", SignatureSurvival())


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_markers_are_found_and_supported_and_the_file_keeps_all(kind, fitted, simulated, tmp_path):
    signature = fitted[kind].signature_
    assert {name for name, one in signature.evidence.items() if one.is_supported} >= MARKERS
    assert len(signature) <= 6
    assert len(str(signature).splitlines()) <= 60
    signature.save(tmp_path / "signature.json")
    new = simulated(kind, seed=1)[0]
    pd.testing.assert_frame_equal(
        Signature.load(tmp_path / "signature.json").predict(new), signature.predict(new)
    )
    with pytest.raises(FewmarkError, match="use predict"):
        signature.probability(new)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_order_and_workers_change_nothing(kind, simulated):
    X, y = simulated(kind, n=120)
    one = ESTIMATORS[kind](n_jobs=1).fit(X, y)
    other = ESTIMATORS[kind](n_jobs=2).fit(X.iloc[::-1, ::-1], y)
    pd.testing.assert_frame_equal(one.signature_.predict(X), other.signature_.predict(X))


def test_a_value_follows_a_curve_and_its_interval_holds(fitted, simulated):
    X, y = simulated("number", n=5000, seed=1)
    model = fitted["number"]
    link = model.signature_.link
    slopes = np.diff(link.values) / np.diff(link.scores)
    assert slopes[-2] > 2 * slopes[1] > 0
    assert model.score(X, y) > 0.6
    low, high = model.predict_interval(X).T
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.95, abs=0.025)


def test_few_subjects_get_the_level_that_they_can_vouch_for(simulated):
    assert SignatureRegressor().fit(*simulated("number", n=19)).signature_.link.level == 0.9
    X, y = simulated("number", n=40)
    with pytest.raises(FewmarkError, match="calibration_folds"):
        SignatureRegressor(calibration_folds=0).fit(X, y).predict_interval(X)


def test_risks_are_the_true_ones(simulated):
    model = SignatureSurvival(horizon=[3, 10]).fit(*simulated("survival", n=1500))
    X = simulated("survival", n=3000, seed=1)[0]
    true = 1 - np.exp(-np.outer(np.exp(X.iloc[:, :4] @ [1, 1, -1, -1] / 2), [0.3, 1]))
    groups = model.signature_.predict(X)["group"]
    for name in ("low", "middle", "high"):
        rows = (groups == name).to_numpy()
        assert rows.mean() == pytest.approx(1 / 3, abs=0.05)
        np.testing.assert_allclose(
            model.predict_risk(X)[rows].mean(axis=0), true[rows].mean(axis=0), atol=0.04
        )


def test_survival_takes_a_structured_array_and_works_in_scikit_learn(fitted, simulated):
    X, y = simulated("survival", n=500)
    structured = np.rec.fromarrays([y["event"], y["time"]], names="Status,days")
    np.testing.assert_array_equal(
        clone(fitted["survival"]).fit(X, structured).predict(X), fitted["survival"].predict(X)
    )
    assert cross_val_score(SignatureSurvival(calibration_folds=0), X, y, cv=2).min() > 0.66


def test_the_card_for_classes_gives_the_probabilities_by_hand(fitted, simulated):
    X, y = simulated("classes", n=4000, seed=1)
    model = fitted["classes"]
    header, *lines, starts = model.signature_.card().table()
    scores = np.tile(np.array(starts[2:6], dtype=float), (len(X), 1))
    for name, cuts, *points in lines:
        n_passed = sum(X[name] > float(cut) for cut in cuts.split(">")[1:])
        scores += np.outer(n_passed, np.array(points[:4], dtype=float))
        assert max(abs(int(one)) for one in points[:4]) <= 9
    assert list(header[2:6]) == list(model.classes_)
    np.testing.assert_array_equal(model.classes_[scores.argmax(axis=1)], model.predict(X))
    chances = model.predict_proba(X)
    assert roc_auc_score(y, chances, multi_class="ovr") > 0.86
    np.testing.assert_allclose(
        chances.mean(axis=0), y.value_counts(normalize=True)[model.classes_], atol=0.04
    )
    assert chances.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.04)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_far_value_withholds_the_prediction(kind, fitted, simulated):
    X = simulated(kind, n=30, seed=1)[0]
    X.iloc[0, 0] = 1e6
    row = fitted[kind].signature_.predict(X).iloc[0]
    assert "f0" in row["flag"]
    assert all(pd.isna(cell) or cell == "undecided" for cell in row.filter(regex="^(?!score|flag)"))


def test_a_proxy_of_what_is_adjusted_for_is_left_out(simulated):
    X, y = simulated("number", n=400)
    age = X.pop("f0")
    X["proxy"] = age + np.random.default_rng(0).normal(0, 0.3, len(X))
    assert "proxy" in SignatureRegressor().fit(X, y).signature_.coefficients
    assert "proxy" not in SignatureRegressor().fit(X, y, adjust=age).signature_.coefficients


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        (SignatureSurvival(), lambda y: y.assign(time=-y["time"]), "is negative for"),
        (SignatureSurvival(), lambda y: y.assign(event=y["event"] + 1), "should be yes or no.*'1', '2'"),
        (SignatureSurvival(), lambda y: y.assign(event=0), "No sample has the event"),
        (SignatureSurvival(), lambda y: y.rename(columns={"event": "censored"}), "could mean censored"),
        (SignatureSurvival(horizon=365), lambda y: y, "horizon 365 should be"),
        (SignatureSurvival(specificity=0.9), lambda y: y, "'specificity' cannot be used for survival"),
        (SignatureRegressor(), lambda y: 0 * y["time"], "it is 0 in every sample"),
        (SignatureRegressor(search="beam"), lambda y: y["time"], "'search' cannot be used for a number"),
        (SignatureClassifier(), lambda y: np.arange(len(y)) % 21, "at most 20 classes"),
    ],
)
def test_refusals(model, change, message, simulated):
    X, y = simulated("survival", n=60)
    with pytest.raises(FewmarkError, match=message):
        model.fit(X, change(y))
