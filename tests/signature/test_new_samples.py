"""A stored signature scores what it can, flags what is doubtful, and refuses the rest."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fewmark
from fewmark import FewmarkError, Signature, SignatureClassifier, evaluate, predict
from fewmark.api.demo import simulated_microbiome

Y = np.arange(100) % 2
RNG = np.random.default_rng(0)
LINEAR = pd.DataFrame(RNG.lognormal(RNG.uniform(1, 3.5, 30), 0.7, (100, 30))).add_prefix("gene")
LINEAR.iloc[:, :3] *= np.exp(np.outer(Y, [1.2, 1.2, -1.2]))
COUNTS, SAMPLES = simulated_microbiome(120, 90, seed=2)


def fitted(X, y=Y, **options):
    model = SignatureClassifier(calibration_folds=0, **{"max_features": 4} | options).fit(X, y)
    return Signature.from_dict(json.loads(model.signature_.to_json()))


@pytest.fixture(scope="module")
def linear():
    return fitted(LINEAR)


@pytest.fixture(scope="module")
def of_counts():
    return fitted(COUNTS, SAMPLES["label"] == "case", max_features=6, data_types=["log"])


@pytest.mark.parametrize("change", [lambda x: x * 10, lambda x: x / 10, np.log1p, np.log2, np.log10])
def test_other_units_are_refused_in_a_batch_and_alone(linear, change):
    for rows in (LINEAR, LINEAR[Y == 1], LINEAR[:1], LINEAR[:4]):
        with pytest.raises(FewmarkError, match="another scale"):
            linear.score(change(rows))


def test_linear_values_are_refused_after_logs():
    with pytest.raises(FewmarkError, match="training values look like logarithms"):
        fitted(np.log2(LINEAR)).score(LINEAR)


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_one_feature_in_other_units_is_refused(linear, factor):
    with pytest.raises(FewmarkError, match="most values of 'gene0' lie far outside"):
        linear.score(LINEAR.assign(gene0=LINEAR["gene0"] * factor))


def test_the_markers_alone_in_other_units_are_refused(linear):
    with pytest.raises(FewmarkError, match=r"another scale.*gene0"):
        linear.score(LINEAR.assign(**{name: LINEAR[name] * 15 for name in linear.coefficients}))


def test_cases_whose_only_marker_is_twenty_times_as_high_are_called():
    X = LINEAR.assign(gene0=LINEAR["gene0"] * np.where(np.arange(100) % 10 == 1, 20, 1))
    assert fitted(X, np.arange(100) % 10 == 1, max_features=1).call(X[1::10]).tolist() == [1] * 10


@pytest.mark.parametrize("value", [-999, -7, 1e4, 99999])
def test_a_far_value_is_flagged_in_its_row_and_never_called(linear, value):
    new = LINEAR[:12].copy()
    new.loc[3, "gene0"] = value
    table, sound = predict(linear, new).table, predict(linear, LINEAR[:12]).table
    assert table.loc[3, ["call", "flag"]].tolist() == ["undecided", "far outside the training range: 'gene0'"]
    assert np.isnan(table.loc[3, "probability"])
    pd.testing.assert_frame_equal(table.drop(index=3, columns="flag"), sound.drop(index=3))
    assert linear.call(new[3:4]).tolist() == [2]
    assert predict(linear, new.assign(label=Y[:12])).validation is not None


def test_a_code_counts_as_a_blank_in_every_model():
    found = evaluate(LINEAR, Y, models=["signature", "jury", "lr"], folds=2, max_features=4)
    coded, blank = (LINEAR[:3].assign(gene0=value) for value in (-999, np.nan))
    for model in found.fitted.values():
        assert model.call(coded).tolist() == [2, 2, 2]
        np.testing.assert_allclose(model.predict_proba(coded), model.predict_proba(blank))


def test_a_model_of_many_features_withholds_a_call_only_if_a_far_value_decides_it():
    X = pd.DataFrame(np.random.default_rng(0).normal(Y[:, None] / 2, 1, (100, 600))).add_prefix("f")
    model, controls = evaluate(X, Y, models="lr", folds=2).fitted["lr"], X[:6:2]
    assert model.call(controls.assign(f0=[0, -1e6, 1e6])).tolist() == [0, 0, 2]


def test_no_training_value_is_far_and_no_extreme_is_stored():
    X = LINEAR.copy()
    X.loc[1, "gene0"] = 123456.789
    signature = fitted(X)
    assert 2 not in signature.call(X)
    for name, profile in signature.scale.profiles.items():
        assert profile.percentiles == pytest.approx(np.percentile(X[name], [1, 25, 50, 75, 99]), rel=0.01)
        assert not any(repr(float(end)) in signature.to_json() for end in (X[name].min(), X[name].max()))
    low, high = signature.scale.profiles["gene0"].limits
    assert f"  {low:g} to {high:.0f}" in str(signature.card())


def test_a_sample_without_values_gets_no_call(linear, of_counts):
    assert linear.call(LINEAR[:1] * np.nan).tolist() == [2]
    table = predict(of_counts, COUNTS[:2].mul([0, 1], axis=0)).table
    assert table["flag"].tolist() == ["nothing was measured", ""]


@pytest.mark.parametrize("name", ["library_size", "age", "anything", "UNMAPPED", "taxon_999"])
def test_a_new_column_changes_no_score(of_counts, name):
    for X in (COUNTS, COUNTS.div(COUNTS.sum(axis=1), axis=0)):
        new = X.assign(**{name: np.arange(120) * 1000.5})
        np.testing.assert_array_equal(of_counts.score(new), of_counts.score(X))
        np.testing.assert_array_equal(predict(of_counts, new).table["score"], of_counts.score(X))


@pytest.mark.parametrize("spelled", ["taxon_011.2", "Taxon 011", "s__taxon_011", "k__B|s__taxon_011"])
def test_a_renamed_feature_is_refused_with_its_match(of_counts, spelled):
    for rows in (COUNTS, COUNTS[:1]):
        with pytest.raises(FewmarkError) as refusal:
            of_counts.score(rows.rename(columns={"taxon_011": spelled}))
        assert f"{spelled!r} for 'taxon_011'" in str(refusal.value)


def test_each_sample_s_own_profile_scores_as_in_the_batch(of_counts):
    alone = [of_counts.score(row[row > 0])[0] for _, row in COUNTS.iterrows()]
    np.testing.assert_allclose(alone, of_counts.score(COUNTS), rtol=1e-12)


def test_part_of_a_table_of_counts_without_zeros_is_refused():
    genes = pd.DataFrame(np.random.default_rng(1).poisson(np.tile(LINEAR, 4) * 30) + 1).add_prefix("gene")
    signature = fitted(genes, normalize="total")
    part = genes[genes.columns[::2].union(list(signature.coefficients))]
    for rows in (part, part[:1]):
        with pytest.raises(FewmarkError, match="only part of the features"):
            signature.score(rows)


def test_blanks_in_place_of_zeros_score_as_zeros(of_counts):
    for rows in (COUNTS, COUNTS[:1]):
        np.testing.assert_array_equal(of_counts.score(rows.where(rows > 0)), of_counts.score(rows))


def test_counts_without_their_unmapped_reads_are_refused():
    X = COUNTS.assign(UNMAPPED=COUNTS.sum(axis=1) + np.arange(120) * 300)
    signature = fitted(X, SAMPLES["label"] == "case")
    for rows in (COUNTS, COUNTS[:1]):
        with pytest.raises(FewmarkError, match="totals cannot be known"):
            signature.score(rows)


def test_logs_of_percentages_or_of_estimated_counts_are_refused():
    for X in (COUNTS.div(COUNTS.sum(axis=1), axis=0) * 100, COUNTS * np.where(np.arange(90) % 2, 1, 0.937)):
        signature = fitted(
            X, SAMPLES["label"] == "case", normalize="auto" if X.max().max() < 101 else "total"
        )
        with pytest.raises(FewmarkError, match="without logs"):
            signature.score(np.log1p(X))


@pytest.mark.parametrize("classified", [40, 5, 0.95, 0.6, 0.1])
def test_a_mostly_unclassified_sample_scores_the_same_every_way(tmp_path, classified):
    shares = np.r_[classified, np.random.default_rng(0).uniform(50, 95, 119)]
    X = COUNTS.div(COUNTS.sum(axis=1) / shares, axis=0).add_prefix("k__Bacteria|p__Firmicutes|s__")
    profiles = X.assign(UNCLASSIFIED=100 - shares).T.rename_axis("clade_name", columns=None)
    profiles.to_csv(tmp_path / "all.txt", sep="\t")
    profiles.iloc[:, :1].to_csv(tmp_path / "one.txt", sep="\t")
    frame = fewmark.read_table(tmp_path / "all.txt")
    signature = fitted(frame, SAMPLES["label"] == "case", data_types=["raw"])
    expected = signature.score(X / 100, normalize="none")[0]
    scores = [predict(signature, tmp_path / name).table["score"][0] for name in ("all.txt", "one.txt")]
    scores += [signature.score(frame)[0], signature.score(frame[:1])[0]]
    assert scores == pytest.approx([expected] * 4, rel=1e-9)


def test_a_damaged_roster_is_refused(of_counts):
    with pytest.raises(FewmarkError, match="roster"):
        Signature.from_dict(of_counts.to_dict() | {"roster": "?"})
    assert Signature.from_dict(of_counts.to_dict()) == replace(of_counts)


def public(shared, name):
    return (
        pd.read_csv(shared / "cohorts" / name / file, sep="\t", index_col=0)
        for file in ("X.tsv.gz", "samples.tsv")
    )


def test_four_studies_score_the_fifth_whole_and_one_at_a_time(shared):
    X, samples = public(shared, "crc_5studies")
    is_new = samples["study"] == "ZellerG_2014"
    signature, new = fitted(X[~is_new], samples["label"][~is_new], max_features=20), X[is_new]
    calls = signature.call(new).tolist()
    assert set(calls) == {0, 1}
    assert signature.call(new.loc[:, new.any()]).tolist() == calls
    assert [signature.call(row)[0] for _, row in new.iterrows()] == calls


def test_a_batch_of_only_ovarian_cases_is_called(shared):
    X, samples = public(shared, "cancerseek_proteins")
    is_new = samples["cancer_type"] == "Ovary"
    calls = fitted(X[~is_new], samples["label"][~is_new], max_features=8).call(X[is_new])
    assert np.mean(calls == 1) > 0.85
