import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import fewmark
from fewmark import FewmarkError, JuryClassifier, Signature, SignatureClassifier
from fewmark.outcomes.binary.locking import lock
from fewmark.settings.targets import Target
from fewmark.signature.calibration import InnerFit


def cohort(seed, n, p=12, shift=0.9):
    y = np.arange(n) % 2
    values = np.random.default_rng(seed).normal(size=(n, p))
    values[:, :4] += shift * y[:, None]
    return pd.DataFrame(values, pd.Index([f"s{row:04}" for row in range(n)], name="id")).add_prefix("f"), y


@pytest.mark.parametrize("target", [Target("specificity", 0.95), Target("sensitivity", 0.9)], ids=str)
def test_a_lock_holds_for_a_score_that_overfits(target):
    """The difference of means of 60 weak features, whose true distribution on new samples is known."""
    rng = np.random.default_rng(0)
    is_case = np.arange(200) % 2 == 1
    folds = np.arange(200) // 2 % 5
    achieved = []
    for _ in range(150):
        X = rng.normal(size=(200, 60)) + 0.2 * is_case[:, None]

        def weights(rows, X=X):
            return X[rows & is_case].mean(axis=0) - X[rows & ~is_case].mean(axis=0)

        final = weights(folds >= 0)
        fits = [InnerFit(folds != fold, X @ weights(folds != fold)) for fold in range(5)]
        thresholds = [
            lock(target, is_case, np.arange(200), X @ final, some, None).threshold for some in (fits, ())
        ]
        if target.rate == "specificity":
            achieved.append(norm.cdf(thresholds, 0, np.linalg.norm(final)))
        else:
            achieved.append(norm.sf(thresholds, 0.2 * final.sum(), np.linalg.norm(final)))
    corrected, from_training = np.mean(achieved, axis=0)
    assert corrected == pytest.approx(target.level, abs=0.01)
    assert from_training < target.level - 0.03


@pytest.fixture(scope="module")
def locked_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locked")
    X, y = cohort(0, 500)
    stage = np.where(np.arange(500) % 6 < 2, "I", "II")
    X.assign(label=y, stage=stage).to_csv(folder / "x.csv")
    options = {"specificity": [0.9, 0.97], "subgroup": "stage", "models": ["signature", "lr"], "folds": 3}
    return (
        fewmark.run(folder / "x.csv", folder / "out", explain=False, **options),
        folder / "out",
        X,
        y,
        stage,
    )


def test_the_first_target_is_the_rule_of_every_figure_and_file(locked_run):
    found, out, X, y, _ = locked_run
    signature = Signature.load(out / "signature.json")
    assert signature.target == Target("specificity", 0.9)
    assert "locked at 90% specificity" in (out / "signature.txt").read_text(encoding="utf-8")
    for model in found.models.values():
        assert model.cv.headline == model.cv.locked[0].point
        assert model.holdout.headline == model.holdout.locked[0].point
        assert model.cv.headline.specificity.value == pytest.approx(0.9, abs=0.05)
    held = pd.Series(found.samples.sets, found.samples.ids)[X.index].to_numpy() == "holdout"
    for point in found.models["signature"].holdout.locked:
        calls = (
            fewmark.predict(out / "signature.json", X[held], specificity=point.target).table["call"] == "1"
        )
        assert (calls[y[held] == 1].sum(), calls[y[held] == 0].sum()) == (point.point.tp, point.point.fp)
    assert signature.at(specificity=0.97).threshold > signature.threshold
    assert (found.fitted["lr"].call(X[held])[y[held] == 0] == 1).sum() == found.models[
        "lr"
    ].holdout.headline.fp
    with pytest.raises(FewmarkError, match="locked at 90% specificity and 97% specificity"):
        fewmark.predict(signature, X, specificity=0.8)


def test_subgroups_are_given_at_every_locked_point(locked_run):
    found, out, X, y, stage = locked_run
    held = pd.Series(found.samples.sets, found.samples.ids)[X.index].to_numpy() == "holdout"
    calls = Signature.load(out / "signature.json").at(specificity=0.97).call(X)
    metrics = pd.read_csv(out / "metrics.tsv", sep="\t").query("model == 'signature' and group == 'stage=I'")
    value = metrics.set_index(["set", "metric"])["value"]
    cases = held & (y == 1) & (stage == "I")
    assert value["holdout", "locked_sensitivity_at_97spec"] == pytest.approx(calls[cases].mean())
    assert value["holdout", "locked_true_positives_at_97spec"] == calls[cases].sum()
    assert value["cv", "sensitivity"] == value["cv", "locked_sensitivity_at_90spec"]
    assert value["cv", "sensitivity"] > value["cv", "locked_sensitivity_at_97spec"]
    (table,) = found.subgroups
    detected = sum(group.models["lr"].points[2].tp for group in table.groups)
    assert detected == found.models["lr"].cv.locked[1].point.tp
    flat = json.loads((out / "results.json").read_bytes())["holdout_subgroup_stats"]["stage"]
    row = next(row for row in flat if row["level"] == "I")
    assert row["signature_locked_sensitivity_at_97spec"] == pytest.approx(calls[cases].mean())


@pytest.mark.parametrize("estimator", [SignatureClassifier, JuryClassifier])
def test_the_estimators_predict_by_the_locked_rule(estimator):
    (X, y), (new, truth) = cohort(0, 600), cohort(1, 6000)
    model = estimator(sensitivity=0.9, threshold_ci_n_bootstrap=100).fit(X, y)
    assert model.predict(new)[truth == 1].mean() == pytest.approx(0.9, abs=0.05)
    assert 0 < np.mean(model.call(new) == 2) < 0.4


def test_too_few_controls_are_named_on_the_card(caplog):
    signature = SignatureClassifier(specificity=0.99).fit(*cohort(0, 100)).signature_
    shortage = "Too few controls to set a threshold for 99% specificity: there are 50, and it takes 99."
    assert shortage in caplog.text
    assert shortage in str(signature)
    with pytest.raises(FewmarkError, match="not both"):
        SignatureClassifier(specificity=0.99, sensitivity=0.9).fit(*cohort(0, 100))
