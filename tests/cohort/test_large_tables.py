"""A large table is read in place, and gives what a copy of it gives."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fewmark
from fewmark import SignatureClassifier, SignatureSurvival, evaluate
from fewmark.cohort import excerpt
from fewmark.cohort.design import Design
from fewmark.cohort.excerpt import Excerpt
from fewmark.cohort.given import as_table
from fewmark.cohort.reading import read_feature_file
from fewmark.outcomes.binary import Binary
from fewmark.search import boosting
from fewmark.settings.inputs import InputSettings


@pytest.mark.parametrize("layout", ["C", "F", "strided"])
@pytest.mark.parametrize("n_columns", [0, 3, 70, 90])
def test_an_excerpt_holds_its_rows_and_columns(layout, n_columns, monkeypatch):
    monkeypatch.setattr(excerpt, "_CELLS_PER_PIECE", 100)
    random = np.random.default_rng(n_columns)
    whole = random.normal(size=(120, 180)).astype(np.float32)[::2, ::2]
    whole = whole if layout == "strided" else whole.copy(layout)
    rows, columns = random.permutation(60)[:50], random.permutation(90)[:n_columns]
    found = Excerpt.of(whole).take(rows).take(slice(5, None), columns)
    expected = whole[np.ix_(rows[5:], columns)].astype(float)
    for copy in (found.by_row(), found.by_column(), found.in_any_layout()):
        np.testing.assert_array_equal(copy, expected, strict=True)
    assert found.by_row().flags.c_contiguous
    assert found.by_column().flags.f_contiguous
    np.testing.assert_array_equal(found.of_each_row(lambda some: some.sum(axis=1)), expected.sum(axis=1))
    assert sorted(cell for piece in found.pieces() for cell in piece.ravel()) == sorted(expected.ravel())


@pytest.mark.parametrize("kind", ["counts", "percentages", "logs with gaps", "coded gaps"])
def test_reading_in_place_changes_no_result_and_no_input(kind, monkeypatch):
    random = np.random.default_rng(0)
    labels = np.arange(90) % 2
    logs = random.normal(3, 1, (90, 30)) + np.outer(labels, np.arange(30) < 3)
    counts = np.floor(np.exp(logs)) * (random.random(logs.shape) < 0.8)
    is_gap = random.random(logs.shape) < 0.05
    values = {
        "counts": counts,
        "percentages": 100 * counts / counts.sum(axis=1, keepdims=True),
        "logs with gaps": np.where(is_gap, np.nan, logs - 3),
        "coded gaps": np.where(is_gap, -999, logs),
    }[kind].astype(np.float32)
    X = pd.DataFrame(values, random.permutation(90), random.permutation(30)).add_prefix("f")
    before = X.copy()
    age = random.normal(60, 10, 90) + 8 * labels

    def results():
        found = evaluate(
            X, labels, clinical={"age": age}, folds=2, max_features=3, auto_runs=10, feature_qc=True
        )
        flat = found.to_dict()
        del flat["evaluation"]  # which repeats the rest
        flat = {key: value for key, value in flat.items() if "time" not in key}
        return flat, found.signature.to_json(), found.fitted["lr"].predict_proba(X.assign(age=age)).tolist()

    expected = results()
    monkeypatch.setattr(excerpt, "MOST_CELLS_COPIED", 0)
    assert isinstance(as_table(X).cells, Excerpt)
    np.testing.assert_equal(results(), expected)
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.parametrize(
    ("other", "precision"),
    [(3, np.float32), ("3", np.float32), (0.1, float), ("0.1", float), (2**24 + 1, float)],
)
def test_single_precision_is_kept_only_where_it_is_exact(other, precision, tmp_path, monkeypatch):
    monkeypatch.setattr(excerpt, "MOST_CELLS_COPIED", 0)
    values = np.random.default_rng(0).normal(size=(20, 5)).astype(np.float32)
    frame = pd.DataFrame(values, pd.Index([f"s{row}" for row in range(20)], name="sample_id")).add_prefix("p")
    frame.assign(p5=other, label="case").to_parquet(tmp_path / "single.parquet")
    table = read_feature_file(tmp_path / "single.parquet", InputSettings()).table
    assert table.cells.whole.dtype == precision
    expected = np.column_stack([values, np.full(20, float(other))])
    np.testing.assert_array_equal(table.to_frame().to_numpy(), expected, strict=True)


def test_a_fit_never_copies_a_large_table(tmp_path, monkeypatch):
    labels = np.arange(3000) % 2
    values = np.random.default_rng(0).standard_normal((3000, 3000), dtype=np.float32)
    values[:, :3] += labels[:, None]
    values[::7, ::11] = np.nan
    frame = pd.DataFrame(values).add_prefix("p").rename(index="s{}".format).rename_axis("sample_id")
    frame.to_parquet(tmp_path / "large.parquet")
    pd.DataFrame({"label": labels}, frame.index).to_csv(tmp_path / "samples.csv")
    sizes = []
    by_row = Excerpt.by_row
    monkeypatch.setattr(Excerpt, "by_row", lambda self: sizes.append(np.prod(self.shape)) or by_row(self))
    options = {
        "samples": tmp_path / "samples.csv",
        "max_features": 3,
        "auto_runs": 10,
        "calibration_folds": 0,
    }
    fitted = fewmark.fit(tmp_path / "large.parquet", tmp_path / "out", **options)
    assert set(fitted.signature.coefficients) == {"p0", "p1", "p2"}
    assert max(sizes) <= values.size / 3


def test_thinning_keeps_the_rare_class_and_whole_subjects():
    subjects = np.arange(6000) // 3
    labels = (subjects < 50) | (np.arange(6000) == 5999)
    design = Design(Binary.of(labels), 7 * subjects)
    chances = design.thinning(600)
    drawn = design.drawn(chances, seed=0)
    assert drawn[labels].all()
    assert drawn.reshape(-1, 3).std(axis=1).max() == 0
    assert drawn[~labels].sum() == pytest.approx(600, abs=100)
    assert np.sum(1 / chances[drawn]) == pytest.approx(6000, rel=0.15)


@pytest.mark.parametrize("outcome", ["two classes", "survival"])
def test_boosting_on_parts_of_a_cohort_finds_as_good_a_card(outcome, monkeypatch):
    random = np.random.default_rng(0)
    values = random.normal(size=(13_000, 40))
    risks = values[:, :5] @ [0.8, 0.6, -0.6, 0.5, 0.4]
    times = random.exponential(np.exp(-risks))
    is_early = times < 0.05
    if outcome == "two classes":
        model, y = SignatureClassifier(max_features=5), is_early[:3000]
    else:
        model, y = (
            SignatureSurvival(max_features=5),
            pd.DataFrame({"time": times.clip(max=0.05), "event": is_early})[:3000],
        )
    whole = model.fit(values[:3000], y).signature_
    monkeypatch.setattr(boosting, "ROWS_PER_STRATUM", 400)
    thinned = model.fit(values[:3000], y).signature_
    order = random.permutation(3000)
    shuffled = y[order] if outcome == "two classes" else y.iloc[order].reset_index(drop=True)
    again = model.set_params(n_jobs=1).fit(values[order], shuffled).signature_
    assert (str(again), again.evidence) == (str(thinned), thinned.evidence)
    assert thinned.coefficients == whole.coefficients == {"x0": 1, "x1": 1, "x2": -1, "x3": 1, "x4": 1}
    found, expected = (roc_auc_score(is_early[3000:], one.score(values[3000:])) for one in (thinned, whole))
    assert found == pytest.approx(expected, abs=0.005)


def test_an_exact_formula_is_found_in_a_part_and_judged_on_all():
    values = np.random.default_rng(0).lognormal(size=(5000, 15))
    labels = values[:, 0] - values[:, 1] + values[:, 2] > 1
    signature = SignatureClassifier(calibration_folds=0).fit(values, labels).signature_
    assert (signature.data_type, signature.coefficients) == ("raw", {"x0": 1, "x1": -1, "x2": 1})
    assert (signature.training.auc, signature.training.n_samples) == (1, 5000)
