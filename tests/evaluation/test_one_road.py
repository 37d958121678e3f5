"""However the same question is asked, it gets the same answer."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.svm import SVC

import fewmark
from fewmark import FewmarkError, JuryClassifier, Signature, SignatureClassifier, evaluate
from fewmark.api.demo import simulated_microbiome
from fewmark.search import Auto

COUNTS, SAMPLES = simulated_microbiome(120, 90, seed=3)
FRACTIONS = COUNTS.div(COUNTS.sum(axis=1), axis=0)
TABLES = {"counts": COUNTS, "fractions": FRACTIONS, "other": np.sqrt(COUNTS + 3)}
IS_CASE = SAMPLES["label"] == "case"


@pytest.fixture(scope="module", params=TABLES)
def scorers(request, tmp_path_factory):
    """What was trained on, and every way to get calls for a table."""
    table, folder = TABLES[request.param], tmp_path_factory.mktemp("saved")
    models = ["signature", "jury", "lr", "rf", ("svm", SVC())]
    found = evaluate(table, IS_CASE, models=models, folds=2, min_features=6, max_features=8, auto_runs=20)
    fewmark.save_results(found, folder)

    def from_file(new):
        new.to_csv(folder / "new.tsv", sep="\t")
        return fewmark.predict(folder / "signature.json", folder / "new.tsv").table["call"].astype(int)

    return request.param, {
        "file": from_file,
        "frame": lambda new: fewmark.predict(found.signature, new).table["call"].astype(int),
        "Signature": Signature.load(folder / "signature.json").call,
        "saved": joblib.load(folder / "models/lr.joblib").call,
        "estimator": SignatureClassifier(min_features=6, max_features=8).fit(table, IS_CASE).predict,
        "jury estimator": JuryClassifier(min_features=6, max_features=8).fit(table, IS_CASE).predict,
        **{name: model.call for name, model in found.fitted.items()},
    }


def test_every_way_of_scoring_refuses_another_scale(scorers):
    trained_on, ways = scorers
    table = TABLES[trained_on]
    wrong = [table * 1000, table - table.mean()]
    if trained_on != "other":
        wrong = [np.log1p(COUNTS), np.sqrt(FRACTIONS), COUNTS[COUNTS.sum().nsmallest(40).index]]
    for new in wrong:
        for score in ways.values():
            with pytest.raises(FewmarkError, match=r"scale|totals|none of|hardly lack"):
                score(new)


def test_every_way_of_scoring_converts_what_can_be_converted(scorers):
    trained_on, ways = scorers
    table = TABLES[trained_on]
    alike = [table.iloc[:, ::-1], table.assign(extra=0.6)]
    if trained_on != "other":
        alike = [COUNTS, FRACTIONS, FRACTIONS * 100, COUNTS.iloc[:, ::-1].assign(new_taxon=0)]
    for name, score in ways.items():
        expected = np.asarray(score(table))
        assert 0 < np.mean(expected == 1) < 1
        for new in alike:
            np.testing.assert_array_equal(score(new), expected, name)
        np.testing.assert_array_equal(score(alike[-1][5:6]), expected[5:6], name)
    np.testing.assert_array_equal(ways["file"](table), ways["frame"](table))
    np.testing.assert_array_equal(ways["file"](table), ways["signature"](table))


def test_the_check_can_be_overruled():
    table = TABLES["other"]
    model = SignatureClassifier(data_types=["raw"], languages=["ter"]).fit(table, IS_CASE)
    scores = model.signature_.score(table * 1000, normalize="none")
    np.testing.assert_allclose(scores, 1000 * model.signature_.score(table))
    np.testing.assert_array_equal(
        model.predict(table * 1000, normalize="none"), scores >= model.signature_.threshold
    )


@pytest.fixture
def saved(tmp_path):
    def save(table):
        table.rename_axis("sample_id").to_csv(tmp_path / "table.tsv", sep="\t")
        return tmp_path / "table.tsv"

    return save


def test_fit_is_a_run_without_folds(simulate, saved, tmp_path):
    X, y = simulate(90)
    X.iloc[80:85], y.iloc[80:85] = X.iloc[:5].to_numpy(), y.iloc[:5].to_numpy()
    path = saved(X.assign(label=y.where(np.arange(90) < 88), split=["train"] * 60 + ["test"] * 30))
    fitted = fewmark.fit(path, tmp_path / "fit")
    whole = fewmark.run(path, tmp_path / "run", models=["signature"])
    assert fitted.signature == whole.signature
    held = whole.models["signature"].holdout
    assert (fitted.test.auc, fitted.test.headline) == (held.auc, held.headline)
    assert fitted.test.n_cases + fitted.test.n_controls == 23
    ours, theirs = (
        pd.read_csv(tmp_path / name / "predictions.tsv", sep="\t", dtype=str) for name in ("fit", "run")
    )
    theirs.loc[theirs["set"] == "development", ["fold", "signature_probability", "signature_call"]] = np.nan
    pd.testing.assert_frame_equal(ours, theirs)


def test_copies_never_calibrate_each_other(simulate, saved, tmp_path):
    (X, y), (new, truth) = simulate(50, 100, shift=0), simulate(500, 100, shift=0, seed=1)
    twice = pd.concat([X.assign(label=y), X.assign(label=y).rename(index="copy of {}".format)])
    by_file = fewmark.fit(saved(twice), tmp_path / "out").signature
    by_estimator = SignatureClassifier().fit(twice[X.columns], twice["label"]).signature_
    assert by_file == by_estimator
    assert log_loss(truth, by_file.probability(new)) < 0.75


@pytest.mark.parametrize(
    ("split", "n_held"), [(["train"] * 80, 0), (["train"] * 70 + ["exclude"] * 10, 0), (None, 16)]
)
def test_a_split_means_the_same_from_files_and_arrays(simulate, saved, tmp_path, split, n_held):
    X, y = simulate()
    table = X.assign(label=y, **({"split": split} if split else {}))
    from_files = fewmark.run(saved(table), tmp_path / "out", models=["lr"], explain=False)
    from_arrays = evaluate(X, y, split=split, models=["lr"])
    assert from_files.samples == from_arrays.samples
    assert from_files.models["lr"].scores == from_arrays.models["lr"].scores
    assert from_files.samples.sets.count("holdout") == n_held


def test_a_calibration_is_validated_only_if_all_its_searches_were(simulate, monkeypatch):
    assert SignatureClassifier().fit(*simulate(shift=2)).signature_.calibration.validated
    calls, search = [], Auto.find

    def fails_once(self, inquiry, niches, with_rivals):
        calls.append(inquiry)
        if len(calls) == 3:
            raise FewmarkError("No feature passes")
        return search(self, inquiry, niches, with_rivals=with_rivals)

    monkeypatch.setattr(Auto, "find", fails_once)
    calibration = SignatureClassifier().fit(*simulate(shift=2)).signature_.calibration
    assert (len(calls), calibration.validated, calibration.slope) == (4, False, 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: fewmark.fit("x.tsv", "out", permutations=100),
        lambda: fewmark.predict("signature.json", "x.tsv", max_features=3),
        lambda: fewmark.evaluate([[1]], [1], resume=True),
        lambda: fewmark.evaluate_scores([1], [1], models=["lr"]),
        lambda: fewmark.read_table("x.tsv", label="y"),
        lambda: fewmark.save_results(None, "out", folds=3),
    ],
)
def test_an_option_that_is_not_used_is_refused(call):
    with pytest.raises(FewmarkError, match="does not use"):
        call()


def test_a_frame_is_predicted_as_its_file_is(saved):
    signature = SignatureClassifier(max_features=4).fit(COUNTS, IS_CASE).signature_
    frame = COUNTS.join(SAMPLES)[::-1].astype({"taxon_011": "Int64"})
    frame.iloc[3, 10] = pd.NA
    from_frame, from_file = (fewmark.predict(signature, given) for given in (frame, saved(frame)))
    pd.testing.assert_frame_equal(from_frame.table, from_file.table)
    assert from_frame.validation == from_file.validation
    assert from_frame.validation.n_cases == 60


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_the_support_is_the_columns_that_matter(simulate, form):
    X, y = simulate(200, 12, shift=1.5)
    X = X.iloc[:, ::-1]
    model = SignatureClassifier(max_features=3).fit(form(X), y)
    assert model.get_support(indices=True).tolist() == [9, 10, 11]
    for fitted in (model, JuryClassifier(max_features=4).fit(form(X), y)):
        others_blank = X.where(np.tile(fitted.get_support(), (200, 1)))
        np.testing.assert_array_equal(
            fitted.decision_function(form(others_blank)), fitted.decision_function(form(X))
        )
