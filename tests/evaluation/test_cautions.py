"""Each caution is raised when it should be, and only then; and the terminal shows them."""

import numpy as np
import pandas as pd
import pytest

from fewmark import evaluate, evaluate_scores, evaluate_tables
from fewmark.api.inspection import inspect_files
from fewmark.cli.display import show_results
from fewmark.report import render_scoreboard
from fewmark.settings import ReportSettings, Settings


def texts(found):
    return {caution.kind: caution.text for caution in found.cautions}


@pytest.mark.parametrize("deeper", [1, 3])
def test_depth_that_predicts_the_label(deeper):
    random, y = np.random.default_rng(0), np.arange(80) % 2
    depths = random.integers(2000, 6000, size=80) * np.where(y, deeper, 1)
    counts = random.multinomial(depths, random.dirichlet(np.full(200, 0.05)))
    assert ("depth" in texts(evaluate(counts, y, models="lr"))) == (deeper > 1)


@pytest.mark.parametrize("where", ["anywhere", "in cases", "in one feature of cases"])
def test_gaps_that_predict_the_label(simulate, where):
    X, y = simulate(n=120, p=30)
    chances = np.full(X.shape, 0.1)
    if where == "in cases":
        chances[y == 1] = 0.2
    elif where != "anywhere":
        chances[y == 1, 7] = 0.58
    said = texts(evaluate(X.mask(np.random.default_rng(5).random(X.shape) < chances), y, models="lr"))
    assert ("missingness" in said) == (where != "anywhere")
    assert ("'f7'" in said.get("missingness", "")) == (where == "in one feature of cases")


def test_a_score_that_runs_backwards(simulate):
    X, y = simulate()
    found = evaluate_scores({"up": X["f0"], "down": -X["f0"], "noise": X["f5"]}, y)
    assert [caution.model for caution in found.cautions if caution.kind == "backwards"] == ["down"]


@pytest.mark.parametrize("travels", [True, False])
def test_a_fall_on_unseen_studies(simulate, travels, capsys, tmp_path):
    X, y = simulate(n=180, shift=1.5 * travels)
    studies = pd.Series(np.arange(180) % 3, X.index, name="study")
    for study in range(3):
        X.loc[studies == study, f"f{3 + study}"] += 3 * (not travels) * y
    found = evaluate(X, y, leave_out=studies, models="lr", holdout=0)
    assert ("study_drop" in texts(found)) != travels
    show_results(found, tmp_path)
    aucs = [one.value for one in found.leave_out.models["lr"].left_out]
    assert f"AUC from {min(aucs):.3f} ({np.argmin(aucs)}) to {max(aucs):.3f}" in capsys.readouterr().out


@pytest.mark.parametrize("shift", [0, 2])
def test_features_that_most_folds_did_not_choose(simulate, shift):
    found = evaluate(*simulate(p=300, shift=shift), models="signature", max_features=3, calibration_folds=0)
    assert ("unstable_features" in texts(found)) == (shift == 0)


def test_covariates_and_stage_are_no_confounders_but_a_batch_of_controls_is(simulate):
    X, y = simulate()
    spread = np.arange(80) // 7 % 2
    annotations = pd.DataFrame(
        {
            "stage": np.where(y, spread, np.nan),
            "grade": np.where(y, spread, "none"),
            "batch": y * (1 + spread),
        },
        X.index,
    )
    annotations.loc[y.idxmin(), "stage"] = 1
    found = evaluate(X.assign(leak=y), y, annotations=annotations, covariates={"age": X["f0"]}, models="lr")
    assert [one.column for one in found.confounders] == ["batch"]
    assert list(texts(found))[:2] == ["perfect_feature", "confounder"]


def test_the_interval_of_a_locked_specificity_is_quoted():
    y = np.arange(100) < 50
    found = evaluate_scores(np.random.default_rng(0).normal(size=100) + y, y, specificity=0.95)
    achieved = found.models["score"].cv.locked[0].point.specificity
    assert (
        f"50 controls (95% interval {achieved.low:.1%} to {achieved.high:.1%})"
        in texts(found)["few_controls"]
    )


def test_the_terminal_gives_the_locked_sensitivity_and_the_gain_over_covariates(simulate, capsys, tmp_path):
    X, y = simulate(n=120)
    found = evaluate(X, y, covariates={"age": X["f5"]}, models="signature", specificity=0.9, folds=3)
    show_results(found, tmp_path)
    printed, flat = capsys.readouterr().out, found.to_dict()
    locked = flat["holdout_signature_locked_sensitivity_at_90spec"]
    assert f"90% specificity, on the holdout: sensitivity {locked:.3f}" in printed
    gain = flat["auc_delta_signature_covariates_covariates"]
    assert f"(age), in cross-validation: a change in AUC of {gain:.3f}" in printed


def test_several_tables_keep_their_cautions(simulate, capsys, tmp_path):
    X, y = simulate()
    board = evaluate_tables({"a": X.assign(leak=y), "b": X}, y, models="lr", holdout=0, stack=False)
    assert board.cautions[0].startswith("a: The classes are separated almost perfectly")
    assert board.cautions.count("There is no holdout, so every figure comes from cross-validation.") == 1
    show_results(board, tmp_path)
    printed = capsys.readouterr().out
    assert "label in disguise" in printed
    assert "flattered" in printed
    assert "label in disguise" in render_scoreboard(board, ReportSettings(), {})


def test_inspect_warns_of_depth_as_a_run_does(tmp_path):
    random, y = np.random.default_rng(0), np.arange(80) % 2
    depths = random.integers(2000, 6000, size=80) + 1500 * y
    counts = pd.DataFrame(random.multinomial(depths, random.dirichlet(np.full(200, 0.05)))).add_prefix("otu")
    counts.assign(label=y).rename(index="s{}".format).to_csv(tmp_path / "x.csv", index_label="sample_id")
    warnings = inspect_files(tmp_path / "x.csv", Settings()).warnings
    assert texts(evaluate(counts, y, models="lr"))["depth"] in warnings
