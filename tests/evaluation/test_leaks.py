"""Nothing is learned from a row that it is then judged on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewmark.api.evaluate import evaluate, evaluate_tables
from fewmark.cohort.design import Design
from fewmark.cohort.plan import Split
from fewmark.errors import FewmarkError
from fewmark.evaluation import tasks
from fewmark.outcomes.binary import Binary


@pytest.mark.parametrize("selection", ["mrmr", "mutual_info", "hybrid_union"])
def test_selection_on_wide_noise_stays_at_chance(simulate, selection):
    X, y = simulate(200, 5000, shift=0)
    found = evaluate(X, y, models="lr", holdout=0, folds=3, selection=selection, top_percentile=1)
    assert found.models["lr"].cv.auc.value == pytest.approx(0.5, abs=0.13)
    counts = found.to_dict()["selection_qc"]
    assert (counts["method"], counts["n_keep_requested"], counts["total_input_features"]) == (
        selection,
        50,
        5000,
    )
    assert found.models["lr"].n_features == counts["n_selected"]


def test_pooled_auc_on_noise_is_a_half_on_average(simulate):
    runs = [
        evaluate(*simulate(60, 30, 0, seed, 0.35), models=["signature", "lr"], holdout=0, folds=3)
        for seed in range(8)
    ]
    for name in ("signature", "lr"):
        assert np.mean([run.models[name].cv.auc.value for run in runs]) == pytest.approx(0.5, abs=0.08)
    assert sum(any(caution.kind == "no_signal" for caution in run.cautions) for run in runs) >= 6


def near_copies(seed):
    random, subjects = np.random.default_rng(seed), np.repeat(np.arange(20), 5)
    X = random.normal(size=(20, 30))[subjects] + random.normal(scale=0.01, size=(100, 30))
    return X, (random.permutation(20) < 10)[subjects], subjects


def test_near_copies_of_subjects_with_random_labels_stay_at_chance():
    def mean_auc(by_subject):
        cohorts = map(near_copies, range(6))
        runs = [
            evaluate(X, y, groups=s if by_subject else None, models="lr", holdout=0) for X, y, s in cohorts
        ]
        return np.mean([run.models["lr"].cv.auc.value for run in runs])

    assert mean_auc(by_subject=False) == pytest.approx(0.5, abs=0.15)
    assert mean_auc(by_subject=True) == pytest.approx(0.5, abs=0.15)


def test_no_subject_is_on_two_sides_at_any_level(monkeypatch):
    X, y, subjects = near_copies(0)
    X = pd.DataFrame(
        X, [f"{row:03}" for row in range(100)], [f"{i}_{'mean' if i % 2 else 'std'}" for i in range(30)]
    )
    splits, run = [], tasks.FitTask.run
    monkeypatch.setattr(
        tasks.FitTask, "run", lambda task, *more: splits.append(task.split) or run(task, *more)
    )
    options = {"run_ablation": True, "repeats": 2, "permutations": 1, "leave_out": np.arange(100) // 13 % 2}
    evaluate_tables({"a": X, "b": X**2}, y, groups=subjects, models="lr", folds=2, **options)
    assert len(splits) > 100
    assert not any(set(subjects[split.train]) & set(subjects[split.test]) for split in splits)


def test_a_given_split_that_divides_a_subject_is_refused(simulate):
    with pytest.raises(FewmarkError, match=r"both training and test: '20'"):
        evaluate(*simulate(), groups=np.arange(80) // 3, split=np.arange(80) >= 61)


@pytest.mark.parametrize("is_given", [True, False])
def test_altering_the_holdout_changes_nothing_that_was_learned(simulate, is_given):
    X, y = simulate()
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    options = {"folds": 3, "selection": "mrmr", "top_percentile": 50, "feature_qc": True}
    options["split"] = np.arange(80) >= 60 if is_given else None
    before = evaluate(X, y, **options)
    is_held = np.array(before.samples.sets) == "holdout"
    altered = X.copy()
    altered[is_held] = 1000 * X[is_held].to_numpy()[::-1] + 5
    after = evaluate(altered, y.mask(is_held & is_given, 1 - y), **options)
    assert (before.signature, before.feature_qc) == (after.signature, after.feature_qc)
    for name, model in before.models.items():
        assert (model.cv, model.threshold) == (after.models[name].cv, after.models[name].threshold)
        assert model.holdout.locked[0].point.threshold == after.models[name].holdout.locked[0].point.threshold
        assert model.holdout.auc != after.models[name].holdout.auc
        np.testing.assert_array_equal(
            before.fitted[name].predict_proba(X), after.fitted[name].predict_proba(X)
        )


def test_the_scale_is_decided_on_development_rows(simulate):
    X, y = simulate()
    fractions, is_held = np.exp(X).div(np.exp(X).sum(axis=1), axis=0), np.arange(80) >= 60
    fractions[is_held] *= 3
    assert evaluate(fractions, y, split=is_held, models="lr").cohort.scale == "fractions"


def test_out_of_fold_probabilities_are_those_of_a_scikit_learn_pipeline_at_the_prevalence(simulate):
    X, y = simulate(120, share=0.25)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    found = evaluate(X, y, models="lr", holdout=0)
    pipeline = make_pipeline(
        SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression(class_weight="balanced")
    )
    folds = PredefinedSplit(found.samples.folds)
    odds = np.exp(cross_val_predict(pipeline, X, y, cv=folds, method="decision_function")) / 3
    np.testing.assert_allclose(found.models["lr"].scores, odds / (1 + odds), atol=1e-9)
    assert found.cohort.n_missing == X.isna().sum().sum()


def test_a_rival_takes_gaps_below_detection_as_low(simulate):
    X, y = simulate(100, 5, shift=0)
    marker = X["f0"] + 3 * y
    found = evaluate(X.assign(f0=marker.where(marker > 1.5)), y, models="lr", holdout=0)
    assert found.models["lr"].cv.auc.value > 0.9


def test_exact_duplicates_stay_together(simulate):
    X, y = simulate(40, 30, shift=0)
    found = evaluate(np.vstack([X, X]), np.r_[y, y], models="lr")
    assert found.samples.folds[:40] == found.samples.folds[40:]
    assert found.cohort.n_duplicates == 40
    assert "duplicates" in [caution.kind for caution in found.cautions]


def test_a_test_row_that_repeats_a_training_row_is_scored_but_not_judged(simulate):
    X, y = simulate()
    X.iloc[70] = X.iloc[3]
    found = evaluate(X, y, split=np.arange(80) >= 60, models="lr")
    assert (found.samples.sets[70], found.cohort.holdout.samples) == ("duplicate", 19)
    assert found.models["lr"].scores[70] is not None


def test_rows_that_agree_by_chance_are_not_duplicates(simulate):
    X, y = simulate(p=3)
    assert evaluate(X > 0.5, y, models="lr").cohort.n_duplicates == 0


def test_labels_are_shuffled_by_subject():
    subjects = np.repeat(np.arange(12), [1, 2, 3] * 4)
    labels = (subjects % 2).astype(np.int8)
    labels[subjects == 2] = [1, 0, 0]
    design, random = Design(Binary(labels == 1, labels == 0), subjects), np.random.default_rng(0)
    draws = [design.shuffled(np.arange(len(labels)), random) for _ in range(30)]
    for draw in draws:
        shares = pd.Series(draw.outcome.target).groupby(subjects).mean()
        assert shares[2] == pytest.approx(1 / 3)
        assert sorted(shares.drop(2)) == [0] * 5 + [1] * 6
        np.testing.assert_array_equal(draw.outcome.healthy, draw.outcome.target == 0)
    assert len({tuple(draw.outcome.target[subjects == 2]) for draw in draws}) == 3
    assert len({tuple(draw.outcome.target) for draw in draws}) > 25


def test_a_stack_of_noise_stays_at_chance(simulate):
    aucs = []
    for seed in range(4):
        y = simulate(60, seed=seed)[1]
        tables = {f"t{i}": simulate(60, 5, 0, 100 * seed + i + 9)[0] for i in range(8)}
        aucs.append(
            evaluate_tables(tables, y, models="lr", folds=2, holdout=0).stacked.models["stacked"].cv.auc.value
        )
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.1)


def test_the_forest_scores_far_lower_on_real_repeats_when_subjects_stay_together(shared):
    folder = shared / "cohorts/ibs_mars_repeated"
    X, samples = (pd.read_table(folder / name, index_col=0) for name in ("X.tsv.gz", "samples.tsv"))
    found = evaluate(X, samples["label"], groups=samples["subject_id"], models="rf", holdout=0)
    assert 0.45 < found.models["rf"].cv.auc.value < 0.72


@pytest.mark.parametrize("is_given", [True, False])
def test_test_labels_do_not_decide_whether_an_adjusted_number_is_a_code(is_given):
    wards = np.arange(600) % 20
    is_test = np.arange(600) >= 300
    labels = np.where(is_test, wards % 2, np.random.default_rng(0).integers(2, size=600))
    design = Design(Binary.of(labels), np.arange(600)).adjusted(pd.DataFrame({"ward": wards}))
    assert design.adjustment.quantities == ()
    split = Split(design, np.flatnonzero(~is_test), np.flatnonzero(is_test))
    assert split.training.adjustment.quantities == ("ward",)
    X = np.random.default_rng(1).normal(size=(600, 3))
    found = evaluate(X, labels, adjust={"ward": wards}, split=is_test if is_given else None, models=["lr"])
    assert any("Taken as quantities" in note for note in found.cohort.notes) == is_given
