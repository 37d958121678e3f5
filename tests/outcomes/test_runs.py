import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from scipy.stats import spearmanr
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import roc_auc_score

import fewmark
from fewmark import FewmarkError, evaluate
from fewmark.api.inspection import inspect_files
from fewmark.cohort.design import Design
from fewmark.models import penalised
from fewmark.outcomes.classes import Classes
from fewmark.outcomes.numeric.reading import read_numbers
from fewmark.settings import Settings

QUICK = {"folds": 3, "auto_runs": 15, "jobs": 1}
OPTIONS = {"classes": {}, "number": {"value": "value"}, "survival": {"time": "time", "event": "event"}}
KEYS = {"classes": "macro_auc", "number": "spearman", "survival": "c_index"}
STORED = Path(__file__).parents[1] / "stored" / "format-2"


def headline(kind, y, predicted):
    if kind == "classes":
        return roc_auc_score(y, predicted.filter(like="probability_"), multi_class="ovr")
    if kind == "number":
        return spearmanr(y, predicted["value"])[0]
    return concordance_index(y["time"], -predicted["score"], y["event"])


@pytest.fixture(scope="module", params=OPTIONS)
def run(request, simulated, tmp_path_factory):
    kind = request.param
    folder = tmp_path_factory.mktemp(kind)
    X, y = simulated(kind)
    X.join(y).assign(site=["x", "y", "z"] * 80).to_csv(folder / "all.tsv", sep="\t")
    options = {"subgroup": "site", "leave_out": "site", **OPTIONS[kind], **QUICK}
    return kind, folder, X, y, fewmark.run(folder / "all.tsv", folder / "out", **options)


def test_the_holdout_figure_is_that_of_the_delivered_card(run):
    kind, folder, X, y, found = run
    assert (found.n_features, found.failed) == (30, {})
    assert list(found.models) == [
        m for m in ("signature", "ridge", "lasso", "rf", "xgb") if (m, kind) != ("rf", "survival")
    ]
    held = X.index[np.array(found.samples.sets) == "holdout"]
    predicted = fewmark.predict(folder / "out/signature.json", X.loc[held]).table
    stored = json.loads((folder / "out/results.json").read_text())
    assert stored[f"holdout_signature_{KEYS[kind]}"] == pytest.approx(headline(kind, y.loc[held], predicted))
    assert all(stored[f"{KEYS[kind]}_{model}"] > 0.62 for model in found.models)
    gain = stored[f"{KEYS[kind]}_signature"] - stored[f"{KEYS[kind]}_xgb"]
    assert found.difference("xgb", "signature").estimate.value == pytest.approx(-gain)
    assert found.left_out_mean("signature") > 0.62
    assert sum(group.n_samples for group in found.groups if group.stage != "left_out") == 240


def test_results_open_whole_and_damage_is_refused(run, tmp_path):
    _, folder, _, _, found = run
    assert fewmark.load_results(folder / "out").to_dict() == found.to_dict()
    page = (folder / "out/report.html").read_text()
    assert "s0001" not in page
    assert "<d>" not in page
    assert "27. Use in practice" in page
    assert f"on {found.lead.cv.n_samples} samples in 3 folds" in page
    assert "calibration/signature/holdout" in fewmark.figures(found)
    document = json.loads((folder / "out/results.json").read_text())
    del document["assessment"]["models"]["xgb"]
    (tmp_path / "results.json").write_text(json.dumps(document))
    with pytest.raises(FewmarkError, match="damaged"):
        fewmark.load_results(tmp_path)


def test_validation_refits_nothing(run, simulated, tmp_path):
    kind, folder, _, _, found = run
    X, y = simulated(kind, seed=5)
    stored = folder / "out/signature.json"
    result = fewmark.validate(stored, X.join(y), tmp_path).to_dict()
    assert result[f"holdout_signature_{KEYS[kind]}"] == pytest.approx(
        headline(kind, y, found.signature.predict(X))
    )
    with pytest.raises(FewmarkError, match="'prevalence' cannot be used"):
        fewmark.validate(stored, X.join(y), prevalence=0.1)


def test_fit_and_inspect_read_the_outcome(run, tmp_path):
    kind, folder, X, _, _ = run
    signature = fewmark.fit(folder / "all.tsv", tmp_path, auto_runs=15, **OPTIONS[kind]).signature
    written = pd.read_csv(tmp_path / "predictions.tsv", sep="\t", index_col=0).filter(like="score")
    np.testing.assert_array_equal(np.squeeze(written), signature.score(X))
    facts = inspect_files(folder / "all.tsv", Settings.from_options(**OPTIONS[kind])).facts["Samples"]
    assert {"classes": "4 classes", "number": "runs from", "survival": "The event is 'True'"}[kind] in facts[
        0
    ]


@pytest.mark.parametrize("kind", OPTIONS)
def test_repeated_subjects_with_random_outcomes_are_at_chance(kind, simulated):
    X, y = simulated(kind, n=80, strength=0)
    subjects = np.repeat(np.arange(80), 4)
    X = X.to_numpy()[subjects] + np.random.default_rng(0).normal(0, 0.3, (320, 30))
    found = evaluate(
        X, y.to_numpy()[subjects], groups=subjects, models=["signature", "xgb"], holdout=0, **QUICK
    )
    for model in found.models.values():
        estimate = model.cv.estimates[KEYS[kind]]
        assert estimate.low < found.measures[0].chance < estimate.high
    assert "no_signal" in [caution.kind for caution in found.cautions]


def test_a_batch_is_named_and_adjusting_shows_the_fall(simulated):
    X, y = simulated("number", strength=0)
    batch = pd.Series(np.arange(240) % 12, X.index, name="batch")  # codes, whose order means nothing
    X = X.add(batch % 2, axis=0)
    y = y + batch % 2
    plain = evaluate(X, y, annotations=batch, models=["ridge"], **QUICK)
    assert "'batch' (AUC" in next(one.text for one in plain.cautions if one.kind == "confounder")
    flat = evaluate(X, y, adjust=batch, models=["ridge"], **QUICK).to_dict()
    assert flat["spearman_ridge"] > 0.6
    assert flat["adjusted_spearman_ridge_ci_lower"] < 0 < flat["adjusted_spearman_ridge_ci_upper"] < 0.4


def test_clinical_variables_permutations_and_own_models(simulated):
    X, y = simulated("number")
    found = evaluate(
        X, y, clinical=["f0"], permutations=4, models=["signature", ("ols", LinearRegression())], **QUICK
    )
    assert "f0" in found.signature.coefficients
    assert found.difference("signature", "clinical").estimate.low > 0.1
    assert found.models["ols"].permutation.p_value == 0.2
    assert max(found.models["signature"].permutation.null_aucs) < 0.3
    is_held = np.array(found.samples.sets) == "holdout"
    expected = LinearRegression().fit(X[~is_held], y[~is_held]).score(X[is_held], y[is_held])
    assert found.to_dict()["holdout_ols_r2"] == pytest.approx(expected)


@pytest.mark.parametrize("n", [20, 120])
def test_the_ridge_for_classes_is_scikit_learns(n, simulated):
    X = simulated("classes", n=n)[0].to_numpy()
    codes = np.arange(n) % 3
    ridge = penalised.ridge(X, Design(Classes(codes, tuple("abc")), np.arange(n)), 0).estimator
    expected = Ridge(ridge.penalty).fit(ridge.standardise(X), np.eye(3)[codes])
    np.testing.assert_allclose(ridge.weights, expected.coef_, atol=1e-10)


@pytest.mark.parametrize(
    ("label", "n", "message"),
    [
        ("tumor", 2, r"'tumor' \(2 samples\) may be a stray spelling of 'tumour'"),
        ("not_tumour", 9, "may be a stray spelling of 'not tumour'"),
        ("polyp", 3, "'polyp' has 3 samples"),
        ("Unknown", 9, "not known"),
    ],
)
def test_a_label_that_is_no_class_is_named(label, n, message, simulated):
    with pytest.raises(FewmarkError, match=message):
        evaluate(simulated("number", n=60 + n)[0], ["tumour", "not tumour"] * 30 + [label] * n)


@pytest.mark.parametrize(
    "option",
    [
        {"sensitivity": 0.9},
        {"selection": "mrmr"},
        {"models": ["rf"]},
        {"models": ["jury"]},
        {"matched": np.arange(60) // 2},
        {"covariates": np.arange(60)},
    ],
)
def test_what_suits_only_two_classes_is_refused_by_name(option, simulated):
    ((name, value),) = option.items()
    with pytest.raises(
        FewmarkError, match=f"'{value[0] if name == 'models' else name}' cannot be used for survival"
    ):
        evaluate(*simulated("survival", n=60), **option)


def test_a_code_for_a_missing_value_is_refused(simulated):
    X, y = simulated("number", n=60)
    y.iloc[:2] = -999
    with pytest.raises(FewmarkError, match="has -999"):
        evaluate(X, y)


@pytest.mark.parametrize("kind", OPTIONS)
def test_stored_results_still_open_whole(kind):
    folder = STORED / kind
    found = fewmark.load_results(folder)
    stored = json.loads((folder / "results.json").read_text())
    assert found.to_dict()[f"{KEYS[kind]}_signature"] == stored[f"{KEYS[kind]}_signature"]
    expected = pd.read_csv(folder / "predictions.tsv", sep="\t")
    pd.testing.assert_frame_equal(
        fewmark.predict(found.signature, folder / "new.tsv").table, expected, check_dtype=False
    )


def test_a_typeset_minus_is_a_minus_and_a_blank_is_only_scored():
    is_known, outcome, _ = read_numbers(pd.Series(["−1.5", None, "2"]))
    assert (is_known.tolist(), outcome.values.tolist()) == ([True, False, True], [-1.5, 2])


def test_the_unit_of_a_number_changes_no_figure(simulated):
    X, y = simulated("number", n=90, p=8)
    plain, tiny = (evaluate(X, y * unit, holdout=0, **QUICK).to_dict() for unit in (1, 1e-12))
    for model in ("signature", "ridge", "rf", "xgb"):
        assert tiny[f"r2_{model}"] == pytest.approx(plain[f"r2_{model}"], abs=0.02)


def test_inspect_names_a_feature_that_copies_the_value(simulated, tmp_path):
    X, y = simulated("number", n=60, p=5)
    X.assign(twin=2 * y).join(y).to_csv(tmp_path / "all.csv")
    warnings = inspect_files(tmp_path / "all.csv", Settings.from_options(value="value")).warnings
    assert any("single feature: 'twin'" in warning for warning in warnings)


def test_codes_under_any_name_are_adjusted_for_as_categories_and_an_age_is_not():
    rng = np.random.default_rng(0)
    ward = np.arange(400) % 16
    y = rng.random(400) < np.where(ward % 2, 0.8, 0.2)
    X = rng.normal(size=(400, 20)) + (ward % 2)[:, None]
    age = np.rint(rng.normal(55 + 5 * y, 8))
    found = evaluate(X, y, adjust={"ward": ward, "age": age}, models=["ridge"], holdout=0)
    assert found.to_dict()["auc_ridge"] > 0.72
    assert found.to_dict()["adjusted_auc_ridge"] == pytest.approx(0.5, abs=0.1)
    assert any(note.startswith("Taken as quantities: 'age'.") for note in found.cohort.notes)
