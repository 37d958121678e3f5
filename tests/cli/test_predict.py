"""New samples, as they really come."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fewmark import Evaluation, Signature, SignatureClassifier, load_results
from fewmark.api.demo import simulated_microbiome

STORED = Path(__file__).parents[1] / "stored" / "format-1"
FORMAT_2 = STORED.with_name("format-2")
COUNTS, SAMPLES = simulated_microbiome(120, 90, seed=2)
FRACTIONS = COUNTS.div(COUNTS.sum(axis=1), axis=0)
TABLES = {
    "counts": COUNTS,
    "fractions": FRACTIONS,
    "percentages": FRACTIONS * 100,
    "other": np.sqrt(COUNTS + 3),
}


@pytest.fixture(scope="module")
def signatures():
    model = SignatureClassifier(data_types=["log"], min_features=6)
    return {name: model.fit(table, SAMPLES["label"] == "case").signature_ for name, table in TABLES.items()}


@pytest.fixture
def predict(fewmark, signatures):
    def run(trained_on, table, *options):
        signatures[trained_on].save("signature.json")
        table.to_csv("new.tsv", sep="\t")
        ended = fewmark("predict", "signature.json", "new.tsv", *options)
        return (
            None if ended.status else pd.read_csv(io.StringIO(ended.out), sep="\t", index_col=0)
        ), ended.err

    return run


@pytest.mark.parametrize("trained_on", ["counts", "fractions", "percentages"])
@pytest.mark.parametrize("given", ["counts", "fractions", "percentages"])
def test_any_abundance_scale_gives_the_same_calls(predict, signatures, trained_on, given):
    signature, table = signatures[trained_on], TABLES[given]
    found = predict(trained_on, table)[0]
    assert signature.scale.unit == trained_on
    assert list(found.columns) == ["score", "probability", "call"]
    np.testing.assert_allclose(found["score"], signature.score(TABLES[trained_on]), atol=1e-8)
    np.testing.assert_array_equal(found["call"], signature.call(TABLES[trained_on]))
    pd.testing.assert_frame_equal(predict(trained_on, table[7:8])[0], found[7:8])


@pytest.mark.parametrize("kind", ["fractions", "other"])
def test_order_orientation_and_extra_features_do_not_matter(predict, kind):
    table = TABLES[kind]
    for changed in (table.iloc[:, ::-1].assign(extra=0.6), table.T.rename_axis("feature", columns=None)):
        pd.testing.assert_frame_equal(predict(kind, changed)[0], predict(kind, table)[0])


def test_an_absent_feature_is_zero_only_where_that_is_plausible(predict):
    found, said = predict("counts", COUNTS[:2].drop(columns="taxon_011"))
    assert "taken as 0: 'taxon_011'" in said
    pd.testing.assert_frame_equal(found, predict("counts", COUNTS[:2].assign(taxon_011=0))[0])
    assert "120 samples would hardly lack them" in predict("counts", COUNTS.drop(columns="taxon_011"))[1]
    found, said = predict("other", TABLES["other"].drop(columns="taxon_011"))
    assert found is None
    assert "lacks features that the model needs: 'taxon_011'" in said
    assert predict("counts", COUNTS.add_prefix("s__"))[0] is None


def test_a_table_cut_down_to_the_signature(predict, signatures):
    def cut(kind, table):
        return table[list(signatures[kind].coefficients)]

    closed = cut("fractions", FRACTIONS).pipe(lambda table: table.div(table.sum(axis=1), axis=0))
    for kind, table in (
        ("counts", COUNTS),
        ("fractions", COUNTS),
        ("fractions", FRACTIONS * 100),
        ("fractions", closed),
    ):
        found, said = predict(kind, cut(kind, table))
        assert found is None
        assert "totals cannot be known" in said
    pd.testing.assert_frame_equal(
        predict("fractions", cut("fractions", FRACTIONS))[0], predict("fractions", FRACTIONS)[0]
    )
    told = predict("counts", cut("counts", FRACTIONS), "--normalize", "none")[0]
    pd.testing.assert_frame_equal(told, predict("counts", COUNTS)[0])


def test_counts_that_lost_most_of_their_total_are_refused(predict, signatures):
    rare = COUNTS.sum().nsmallest(30).index.union(list(signatures["counts"].coefficients))
    found, said = predict("counts", COUNTS[rare])
    assert found is None
    assert "totals" in said


@pytest.mark.parametrize(
    "change", [lambda x: x * 1000, lambda x: x / 100, lambda x: (x - x.mean()) / x.std().clip(1)]
)
def test_another_scale_is_noticed(predict, change):
    found, said = predict("other", change(TABLES["other"]))
    assert found is None
    assert "another scale" in said
    assert predict("other", change(TABLES["other"]), "--normalize", "none")[0] is not None


def test_fractions_and_percentages_in_one_table_go_by_their_own_totals(predict, signatures):
    mixed = FRACTIONS.mul(np.where(np.arange(120) % 3, 100, 1), axis=0)
    found, said = predict("percentages", mixed)
    assert "mixes fractions and percentages" in said
    pd.testing.assert_frame_equal(found, predict("percentages", FRACTIONS)[0])
    retrained = SignatureClassifier(data_types=["log"], min_features=6).fit(mixed, SAMPLES["label"] == "case")
    assert retrained.signature_.threshold == pytest.approx(signatures["fractions"].threshold)


def test_training_tables_are_never_refused_or_read_differently(fewmark):
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    differential = np.round(100 * rng.dirichlet([9, 5, 2, 1], 100)) - np.outer(y, [3, 0, 0, 0])
    gappy = np.where(rng.random((100, 1)) < 0.55, np.nan, rng.normal(size=(100, 1)))
    for name, values in (("differential", differential), ("gappy", gappy)):
        pd.DataFrame(values).add_prefix("f").assign(label=y).rename_axis("sample_id").to_csv(f"{name}.csv")
        fewmark("fit", f"{name}.csv", "--data-types", "raw", "--out", name)
        fewmark("predict", f"{name}/signature.json", f"{name}.csv", "--out", f"{name}.tsv")
        fitted, new = (
            pd.read_csv(path, sep="\t", index_col=0) for path in (f"{name}/predictions.tsv", f"{name}.tsv")
        )
        pd.testing.assert_series_equal(fitted["signature_score"].sort_index().rename("score"), new["score"])


def test_annotations_and_totals_never_count_towards_a_total(fewmark, cohort):
    counts, samples = cohort
    counts.assign(age=np.arange(90), depth=10**5, ill=(samples["label"] == "case") * 1).to_csv("one.csv")
    counts.assign(Total=counts.sum(axis=1)).to_csv("summed.csv")
    fewmark("fit", "one.csv", "--label", "ill", "--ignore", "age", "--ignore", "depth", "--out", "fit")
    shown = [
        fewmark("predict", "fit/signature.json", name).out for name in ("counts.tsv", "one.csv", "summed.csv")
    ]
    assert shown[0].count("\n") == 91
    assert shown[0] == shown[1] == shown[2]


def test_a_sample_with_nothing_in_it_is_named(predict):
    assert "means nothing, for: 'sample_001'" in predict("counts", COUNTS.mul(np.arange(120) > 0, axis=0))[1]


def test_logs_of_abundances_are_refused(predict):
    assert "neither counts" in predict("counts", np.log1p(COUNTS))[1]
    assert "neither counts" in predict("counts", np.sqrt(FRACTIONS))[1]
    assert "not an abundance table" in predict("fractions", np.log(FRACTIONS + 1e-6))[1]


def test_gaps_are_counted_and_filled_from_training(predict, signatures):
    table = TABLES["other"].copy()
    table.loc[table.index[:2], "taxon_011"] = np.nan
    found, said = predict("other", table)
    assert "2 missing values, in 2 samples" in said
    np.testing.assert_allclose(
        found["score"], signatures["other"].score(table.fillna(TABLES["other"].median()))
    )


def test_labels_give_performance_at_the_stored_threshold(predict):
    SAMPLES[::-1].to_csv("labels.csv")
    found, said = predict("counts", COUNTS, "--samples", "labels.csv")
    is_case = SAMPLES["label"] == "case"
    assert f"AUC          {roc_auc_score(is_case, found['score']):.3f}" in said
    assert f"{found['call'][is_case].sum()} of 60 cases" in said


def test_undecided_samples_and_the_output_file(fewmark, cohort):
    fewmark(
        "fit", "counts.tsv", "--samples", "samples.tsv", "--threshold-ci-n-bootstrap", "200", "--out", "fit"
    )
    predict = ("predict", "fit/signature.json", "counts.tsv", "--samples", "samples.tsv", "--out")
    fewmark(*predict, "calls.csv")
    shown, calls = fewmark(*predict, "calls.csv").out, pd.read_csv("calls.csv")
    undecided = calls["score"].between(*Signature.load("fit/signature.json").interval)
    assert ((calls["call"] == "undecided") == undecided).all()
    assert f"Undecided    {undecided.sum()} " in shown
    assert undecided.any()
    Path("notes.tsv").write_text("mine")
    assert "holds something else" in fewmark(*predict, "notes.tsv").err


def holds(now, stored):
    """Later versions may add keys, but may neither drop nor change one."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    return (
        all(map(holds, now, stored)) and len(now) == len(stored)
        if isinstance(stored, list)
        else now == stored
    )


def test_a_signature_of_format_1_keeps_its_rules_when_saved_anew():
    old, new = (
        Signature.load(STORED / "signature.json"),
        pd.read_csv(STORED / "new.tsv", sep="\t", index_col=0),
    )
    stored = json.loads((STORED / "signature.json").read_bytes())["features"][0]
    profile = old.scale.profiles[stored["name"]]
    assert [profile.fill, profile.low, profile.high, profile.typical] == list(stored["profile"].values())
    assert Signature.from_dict(old.to_dict()) == old
    assert old.to_dict()["format_version"] == 2
    wider = new.assign(taxon_099=500)
    np.testing.assert_allclose(
        old.inputs(wider), wider.div(wider.sum(axis=1), axis=0)[list(old.coefficients)]
    )
    assert (old.inputs(new.where(new > 0))[6, 2] == old.scale.profiles["taxon_024"].fill).all()


@pytest.mark.parametrize("kind", ["counts", "levels", "points"])
def test_signatures_of_format_2_still_open_whole(fewmark, kind):
    folder = FORMAT_2 / kind
    fewmark("predict", folder / "signature.json", folder / "new.tsv", "--out", "now.tsv")
    pd.testing.assert_frame_equal(
        *(pd.read_csv(path, sep="\t") for path in ("now.tsv", folder / "predictions.tsv"))
    )
    stored = json.loads((folder / "signature.json").read_bytes())
    del stored["fewmark_version"], stored["format_version"], stored["formula"]  # which is only for reading
    assert holds(Signature.load(folder / "signature.json").to_dict(), stored)


def test_files_of_format_1_still_open_whole(fewmark):
    fewmark("predict", STORED / "signature.json", STORED / "new.tsv", "--out", "now.tsv")
    pd.testing.assert_frame_equal(
        *(pd.read_csv(path, sep="\t") for path in ("now.tsv", STORED / "predictions.tsv"))
    )
    evaluation, stored = load_results(STORED), json.loads((STORED / "results.json").read_bytes())
    assert isinstance(evaluation, Evaluation)
    assert evaluation.signature == Signature.load(STORED / "signature.json")
    assert holds(evaluation.to_dict(), stored)
    Path("results.json").write_bytes((STORED / "results.json").read_bytes())
    assert fewmark("report", ".").status == 0
