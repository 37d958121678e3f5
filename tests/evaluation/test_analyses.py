"""Subgroups, ablation, studies, repeats, permutations, covariates, confounders and several tables."""

import json

import numpy as np
import pandas as pd
import pytest

from fewmark import Scoreboard
from fewmark.api.evaluate import evaluate, evaluate_tables
from fewmark.errors import FewmarkError
from fewmark.evaluation.analyses.feature_groups import feature_groups, subsets


def test_a_cancer_type_with_only_cases_keeps_its_sensitivity(within_folds, simulate):
    X, y = simulate()
    types = pd.Series(np.where(y, ["lung", "colon"] * 40, None), X.index)
    found = evaluate(X, y, subgroups={"cancer_type": types, "age": np.arange(80)}, models="lr", holdout=0)
    table = found.predictions_table().set_index("sample_id")
    by_type, by_age = ({group.level: group for group in each.groups} for each in found.subgroups)
    lung = by_type["lung"].models["lr"]
    assert lung.sensitivity.value == (table["lr_call"][types == "lung"] == "1").mean()
    assert lung.sensitivity.low < lung.sensitivity.value < lung.sensitivity.high
    assert (lung.specificity.value, lung.specificity.reason, lung.auc.value) == (
        None,
        "there are no controls",
        None,
    )
    rest = types != "colon"
    assert lung.auc_against_all_controls.value == pytest.approx(
        within_folds(y[rest], table["lr_probability"][rest], table["fold"][rest])
    )
    assert by_type["(missing)"].n_cases == 0
    assert {level: group.n_samples for level, group in by_age.items()} == {
        "0 to 26": 27,
        "27 to 52": 26,
        "53 to 79": 27,
    }


def test_feature_groups_come_from_annotations_suffixes_or_prefixes():
    def sizes(names, annotations=None):
        table = annotations and pd.DataFrame(annotations)
        return {name: len(columns) for name, columns in feature_groups(pd.Index(names), table).items()}

    assert sizes(["a_mean_size", "b_normalized_depth_cv", "c_cv", "global_x", "z"]) == dict.fromkeys(
        ["mean_size", "normalized_depth_cv", "cv", "global_aggregate", "other"], 1
    )
    assert sizes(["amp_AR", "amp_MYC", "depth_TP53", "depth_SOX2"]) == {"amp": 2, "depth": 2}
    assert sizes(["msp_1", "msp_2", "msp_3"]) == {"msp": 3}
    assert sizes(["a_mean", "b_mean", "c"], {"group": {"a_mean": "x", "c": "x"}}) == {"x": 2, "other": 1}
    three = subsets({name: np.array([place]) for place, name in enumerate("abc")})
    assert list(three) == ["ALL", "a", "b", "c", "no_a", "no_b", "no_c"]
    assert three["no_b"].tolist() == [0, 2]


@pytest.mark.parametrize("has_healthy", [True, False])
def test_the_ablation_finds_the_informative_group(simulate, has_healthy):
    X, y = simulate(100, 63, shift=1.5)
    X.columns = [f"{name}_{'mean' if i < 3 else 'count' if i % 2 else 'std'}" for i, name in enumerate(X)]
    found = evaluate(X, y, healthy=y == 0 if has_healthy else None, models="lr", run_ablation=True)
    assert found.ablation.criterion == ("sensitivity_at_100spec_healthy" if has_healthy else "auc")
    assert [fold.winner for fold in found.ablation.folds["lr"]].count("mean") >= 4
    assert found.to_dict()["lr_refit_features"] == found.fitted["lr"].features == list(X.columns[:3])
    assert found.models["lr"].cv.auc.value > evaluate(X, y, models="lr").models["lr"].cv.auc.value


def test_an_ablation_without_inner_folds_keeps_all_features_and_says_why(simulate):
    X = simulate(20, 4)[0].set_axis(["a_mean", "b_mean", "a_std", "b_std"], axis=1)
    fold = evaluate(X, np.arange(20) < 2, models="lr", holdout=0, run_ablation=True).ablation.folds["lr"][0]
    assert (fold.winner, set(fold.scores.values())) == ("ALL", {None})
    assert "no inner fold" in fold.undefined["mean"]


def test_an_ablation_of_one_group_is_said_to_be_skipped(simulate):
    found = evaluate(*simulate(), models="lr", run_ablation=True)
    assert found.to_dict()["nested_cv"] is False
    assert "one_feature_group" in [caution.kind for caution in found.cautions]


def test_leaving_out_a_study_equals_making_it_the_test_set(simulate):
    X, y = simulate(130, shift=2)
    study = pd.Series(np.repeat(list("abcd"), [40, 40, 40, 10]), X.index)
    X[study == "c"] *= -1
    y[study == "d"] = 1
    found = evaluate(X, y, leave_out=study, models="lr", holdout=0).leave_out
    transfer = found.models["lr"]
    assert (found.groups, found.n_controls[3]) == (list("abcd"), 0)
    assert (
        transfer.left_out[0].value
        == evaluate(X, y, split=study == "a", models="lr").models["lr"].holdout.auc.value
    )
    assert (
        transfer.matrix[0][2].value
        < 0.1
        < 0.9
        < min(transfer.matrix[0][1].value, transfer.matrix[2][2].value)
    )
    for undefined in (
        transfer.left_out[3],
        transfer.matrix[3][0],
        transfer.matrix[0][3],
        transfer.matrix[3][3],
    ):
        assert undefined.value is None
        assert undefined.reason


def test_repeats_and_permutations(simulate):
    model = evaluate(*simulate(shift=1.2), models="lr", folds=3, repeats=3, permutations=19).models["lr"]
    assert model.repeats.aucs[0] == model.cv.auc.value
    assert len(model.repeats.aucs) == 3
    assert model.repeats.std > 0
    assert model.repeats.mean == pytest.approx(model.cv.auc.value, abs=0.05)
    assert model.permutation.p_value == 1 / 20
    assert np.mean(model.permutation.null_aucs) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("adds", [True, False])
def test_what_the_signature_adds_to_covariates(simulate, adds):
    X, y = simulate(200, shift=1.5 if adds else 0)
    age = 50 + 10 * np.random.default_rng(5).normal(y)
    age[:5] = np.nan
    found = evaluate(
        X, y, covariates={"age": age, "sex": ["F", "M", None, "M"] * 50}, models="signature", folds=2
    )
    assert found.models["covariates"].cv.auc.value == pytest.approx(0.76, abs=0.08)
    assert (found.difference("signature_covariates", "covariates").estimate.low > 0.05) is adds
    assert found.models["signature_covariates"].holdout.auc.value > 0.6
    assert found.best_model == "signature"


def test_annotations_that_predict_the_label_are_flagged(simulate):
    X, y = simulate(200)
    random = np.random.default_rng(1)
    columns = {
        "batch": np.where(random.random(200) < 0.2 + 0.6 * y, "late", "early"),
        "depth": random.normal(-y),
        "site": random.choice(list("abcde"), 200),
        "barcode": [f"b{i}" for i in range(200)],
        "is_healthy": 1 - y.to_numpy(),
    }
    found = evaluate(X, y, annotations=columns, healthy=y == 0, models="lr")
    assert {one.column: one.is_flagged for one in found.confounders} == {
        "batch": True,
        "depth": True,
        "site": False,
    }
    assert any(caution.kind == "confounder" and "'batch'" in caution.text for caution in found.cautions)


def test_several_tables_share_folds_and_stack(simulate):
    X, y = simulate(300, 6)
    tables = {"one": X.iloc[:, [0, 3]], "two": X.iloc[::-1, [1, 2, 4]], "flat": X.iloc[:, [5]] * 0}
    board = evaluate_tables(tables, y, models="lr", folds=3)
    assert board.table()[["evaluator", "status"]].values.tolist() == [
        ["two", "OK"],
        ["one", "OK"],
        ["flat", "FAILED"],
    ]
    assert list(board.failed) == ["flat: lr"]
    alone = evaluate(tables["one"], y, models="lr", folds=3)
    assert board.evaluations["two"].samples == alone.samples
    assert board.evaluations["one"].models["lr"].cv == alone.models["lr"].cv
    assert board.stacked.models["best_single"].cv.auc.value == board.rows[0].best_auc
    for stage in ("cv", "holdout"):
        assert board.stacked.difference("stacked", "best_single", stage).estimate.value > 0
    assert Scoreboard.from_dict(json.loads(json.dumps(board.to_dict(), allow_nan=False))) == board


def test_tables_of_other_samples_are_refused(simulate):
    X, y = simulate()
    with pytest.raises(FewmarkError, match="'b' lacks the samples 's000'"):
        evaluate_tables({"a": X, "b": X[1:]}, y)
