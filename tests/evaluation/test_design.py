"""Clinical variables, adjustment, matched sets and left-out studies."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm, t
from sklearn.metrics import roc_auc_score

import fewmark
from fewmark import FewmarkError, Signature, SignatureClassifier, evaluate, evaluate_scores
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.pooling import pooled_auc

QUICK = {"models": ["signature"], "calibration_folds": 0, "jobs": 1}


def cohort(seed, n=400, p=40, k=3, shift=0.7):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    values = rng.normal(size=(n, p))
    values[:, :k] += shift * y[:, None]
    ids = pd.Index([f"s{row:04}" for row in range(n)], name="sample_id")
    return pd.DataFrame(values, ids).add_prefix("f"), y, rng


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """Counts in which f0 adds to FIT, and f5 only repeats it."""
    folder = tmp_path_factory.mktemp("clinic")
    X, y, rng = cohort(0, k=1, shift=1)
    fit = np.exp(rng.normal(3 + 1.5 * y)).round()
    X["f5"] = np.log(fit + 1) / 2 + rng.normal(0, 0.3, 400) - 2
    counts = np.round(np.exp(X + 5) * rng.uniform(1, 5, (400, 1)))
    sex = np.where(rng.random(400) < 0.3 + 0.4 * y, "Male", "Female")
    samples = pd.DataFrame({"label": y, "fit": fit, "sex": sex, "shoe": rng.normal(40, 3, 400)}, X.index)
    counts.to_csv(folder / "x.csv")
    samples.to_csv(folder / "s.csv")
    options = {"clinical": "fit,sex,shoe", "models": "signature,lr", "folds": 3, "explain": False}
    return (
        fewmark.run(folder / "x.csv", folder / "out", samples=folder / "s.csv", **options),
        folder,
        counts,
        samples,
    )


def test_clinical_variables_enter_the_rule_in_their_own_units(clinic):
    found, folder, counts, samples = clinic
    signature = Signature.load(folder / "out/signature.json")
    assert {"fit", "sex=male", "f0"} <= signature.coefficients.keys()
    assert not {"f5", "shoe"} & signature.coefficients.keys()
    inputs = pd.DataFrame(signature.inputs(counts.join(samples)), counts.index, list(signature.coefficients))
    np.testing.assert_array_equal(inputs["fit"], samples["fit"])
    np.testing.assert_array_equal(inputs["sex=male"], samples["sex"] == "Male")
    np.testing.assert_allclose(inputs["f0"], counts["f0"] / counts.sum(axis=1))
    row = next(line for line in str(signature).splitlines() if line.startswith("fit "))
    assert f"> {signature.transforms['fit'].edges[0]:g}:" in row
    assert "fit" in found.fitted["lr"].features
    assert found.difference("signature", "clinical").estimate.value > 0.02
    assert found.best_black_box == "lr"
    assert "Against the clinical variables alone" in (folder / "out/report.html").read_text(encoding="utf-8")


def test_predict_takes_them_from_either_table(clinic, tmp_path):
    found, folder, counts, samples = clinic
    expected = pd.Series(found.signature_result.scores, found.samples.ids)[counts.index]
    counts.join(samples[["fit", "sex"]]).to_csv(tmp_path / "both.csv")
    samples[["sex", "fit"]][::-1].to_csv(tmp_path / "unlabelled.csv")
    for table, others in ((folder / "x.csv", tmp_path / "unlabelled.csv"), (tmp_path / "both.csv", None)):
        scores = fewmark.predict(found.signature, table, samples=others).table["score"]
        np.testing.assert_array_equal(scores, expected)
    validated = fewmark.validate(found.signature, folder / "x.csv", samples=folder / "s.csv", compare="fit")
    assert validated.lead.holdout.auc.value == pytest.approx(roc_auc_score(samples["label"], expected))
    whole = counts.join(samples)
    assert roc_auc_score(samples["label"], found.fitted["lr"].predict_proba(whole)[:, 1]) > 0.85
    with pytest.raises(FewmarkError, match="needs the clinical column"):
        fewmark.predict(found.signature, folder / "x.csv")
    with pytest.raises(FewmarkError, match="'m', but the model knows 'female', 'male'"):
        fewmark.predict(found.signature, whole.assign(sex="M"))
    with pytest.raises(FewmarkError, match="other units"):
        fewmark.predict(found.signature, whole.assign(fit=whole["fit"] * 1000))


def test_the_estimator_and_evaluate_take_columns_of_x(clinic):
    _, _, counts, samples = clinic
    X = samples[["sex", "fit"]].join(counts)
    model = SignatureClassifier().fit(X, samples["label"], clinical=["fit", "sex"])
    assert {"fit", "sex", "f0"} <= set(X.columns[model.get_support()])
    assert roc_auc_score(samples["label"], model.decision_function(X)) > 0.88
    found = evaluate(X, samples["label"], clinical=["fit", "sex"], holdout=0, folds=2, **QUICK)
    assert found.signature.coefficients == model.signature_.coefficients


def test_omics_that_add_nothing_to_a_tied_clinical_variable_are_not_found_to():
    rejections = 0
    for seed in range(8):
        X, y, rng = cohort(seed, n=200, k=0)
        fit = np.maximum(rng.normal(2 * y), 0.8).round(1)
        found = evaluate(X, y, clinical={"fit": fit}, holdout=0, folds=3, **QUICK)
        rejections += (found.difference("signature", "clinical").p_value or 1) < 0.05
    assert rejections == 0


def test_adjusting_leaves_out_proxies_and_marks_the_evidence():
    X, y, rng = cohort(0)
    age = 55 + 10 * y + rng.normal(0, 8, 400)
    X.iloc[:, 10:20] += np.exp((age - 60) / 15)[:, None]
    plain = SignatureClassifier(calibration_folds=0).fit(X, y).signature_
    adjusted = SignatureClassifier(calibration_folds=0).fit(X, y, adjust=pd.Series(age, X.index, name="age"))
    assert set(X.columns[10:20]) & plain.coefficients.keys()
    assert adjusted.signature_.coefficients.keys() == {"f0", "f1", "f2"}
    assert "linked to the outcome beyond age" in str(adjusted.signature_)
    assert len(adjusted.predict(X)) == 400  # without the age


def test_the_adjusted_auc_by_strata_is_the_cases_mean_placement():
    _, y, rng = cohort(0)
    site = np.where(rng.random(400) < 0.8, y, 1 - y)
    scores = (0.5 * y + 2 * site + rng.normal(size=400)).round(1) * 10
    found = evaluate_scores(scores, y, adjust={"site": site}).to_dict()
    within = [roc_auc_score(y[site == one], scores[site == one]) for one in (0, 1)]
    expected = np.average(within, weights=[np.sum(y[site == one]) for one in (0, 1)])
    assert found["adjusted_auc_score"] == pytest.approx(expected)
    assert found["auc_score"] > expected + 0.1


def test_the_interval_of_the_auc_adjusted_for_a_number_holds_the_truth():
    values, is_held = [], []
    truth = norm.cdf(0.6 / np.sqrt(2))
    for seed in range(30):
        _, y, rng = cohort(seed, n=200, p=1, k=0)
        age = rng.normal(y, 1)
        scores = 0.6 * y + 1.5 * age + rng.normal(size=200)
        found = evaluate_scores(scores, y, adjust={"age": age}, folds=2).lead.cv.adjusted_auc
        values.append(found.value)
        is_held.append(found.low <= truth <= found.high)
    assert np.mean(values) == pytest.approx(truth, abs=0.025)
    assert np.mean(is_held) >= 0.9


def test_matched_sets_stay_together_and_are_compared_within():
    X, y, rng = cohort(0, n=160, shift=1)
    pair = np.arange(160) // 2
    X += rng.normal(0, 3, (80, 40))[pair]
    found = evaluate(X, y, matched=pair, **QUICK)
    assert {"f0", "f1", "f2"} <= found.signature.coefficients.keys()
    samples = found.predictions_table().assign(pair=pair)
    assert samples.groupby("pair")[["set", "fold"]].nunique(dropna=False).max(axis=None) == 1
    risks = samples.query("set == 'development'")["signature_probability"].to_numpy().reshape(-1, 2)
    concordance = np.mean(np.sign(risks[:, 1] - risks[:, 0]) / 2 + 0.5)
    cv = found.lead.cv
    assert cv.auc.value == pytest.approx(concordance) == cv.adjusted_auc.value
    assert cv.auc.value > cv.pooled_auc.value + 0.1
    assert "do not carry over" in next(one.text for one in found.cautions if one.kind == "matched")
    unmatched = evaluate(X, y, groups=pair, models=["lr"])
    assert any("add --matched" in one.text for one in unmatched.cautions)


def test_the_interval_within_pairs_is_about_the_binomial_one():
    _, y, rng = cohort(0, n=600)
    scores = y + rng.normal(size=600) + rng.normal(0, 5, 300).repeat(2)
    found = evaluate_scores(scores, y, matched=np.arange(600) // 2).lead.cv.auc
    error = np.sqrt(found.value * (1 - found.value) / 300)
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.03)


@pytest.mark.parametrize(
    ("role", "column", "message"),
    [
        (
            "adjust",
            lambda y: np.where(y, "A", "B"),
            "separates the classes completely, so nothing can be learned",
        ),
        ("adjust", lambda y: 50 * y + np.arange(400) / 10, "nothing can be learned"),
        ("clinical", lambda y: y, "copies the outcome"),
        ("clinical", lambda y: 0 * y, "fewer than two different values"),
        (
            "clinical",
            lambda y: np.where(y & (np.arange(400) > 20), np.nan, np.arange(400) % 7),
            "blank mostly",
        ),
        ("clinical", lambda y: ["refused", *range(399)], "holds numbers, and also 'refused'"),
        ("matched", lambda y: np.arange(400) % 100, "no set holds samples with different outcomes"),
    ],
)
def test_columns_that_cannot_serve_are_named(role, column, message):
    X, y, _ = cohort(0)
    with pytest.raises(FewmarkError, match=message):
        evaluate(X, y, **{role: {"column": column(y)}}, **QUICK)


def test_the_other_searches_refuse_an_adjustment():
    X, y, rng = cohort(0)
    with pytest.raises(FewmarkError, match="need the default search"):
        SignatureClassifier(search="beam").fit(X, y, adjust=rng.normal(size=400))


def test_pooling_by_hand():
    effects = np.array([0.2, 1.0, 1.8])
    aucs = [
        Estimate(*expit([effect, effect - 1.959964 * 0.2, effect + 1.959964 * 0.2])) for effect in effects
    ]
    pooled = pooled_auc(aucs)
    # Q = 1.28 / 0.04 = 32 on 2 degrees of freedom.
    assert (pooled.i_squared, pooled.tau**2) == pytest.approx((30 / 32, 0.6), rel=1e-5)
    assert logit(pooled.estimate.high) == pytest.approx(1 + t.ppf(0.975, 2) * 0.8 / np.sqrt(3), rel=1e-5)


def test_left_out_studies_are_the_headline_with_the_rule_in_each():
    X, y, _ = cohort(0, n=600)
    study = np.array(["A", "B", "C"])[np.arange(600) // 200]
    X.loc[study == "C", "f0"] -= 1.3 * y[study == "C"]
    found = evaluate(X, y, leave_out=study, holdout=0, models=["signature"], folds=2, specificity=0.8)
    transfer = found.leave_out.models["signature"]
    alone = (
        SignatureClassifier(specificity=0.8).fit(X[study != "C"], y[study != "C"]).predict(X[study == "C"])
    )
    assert transfer.rule[2].sensitivity.value == pytest.approx(alone[y[study == "C"] == 1].mean())
    assert found.leave_out.directions["f0"][2].high < 0.5 < found.leave_out.directions["f0"][0].low
    assert f"pooled AUC of {transfer.pooled.estimate.value:.3f} across 3 left-out" in found._repr_html_()
