"""Ordinary untidy tables: none may give a number that the biology did not."""

import numpy as np
import pandas as pd
import pytest

from fewmark import FewmarkError, SignatureClassifier, evaluate, read_table
from fewmark.api.inspection import inspect_files
from fewmark.cohort.given import as_table
from fewmark.cohort.names import spelling
from fewmark.cohort.scale import Scale
from fewmark.cohort.splits import Strata
from fewmark.cohort.undetected import low_value
from fewmark.cohort.unsettled import settled_scale
from fewmark.settings import Settings

RNG = np.random.default_rng(0)
IDS = pd.Index([f"s{row:03}" for row in range(120)], name="sample_id")
Y = np.arange(120) % 2
LABELS = pd.DataFrame({"label": Y}, IDS)
NOISE = pd.DataFrame(RNG.normal(size=(120, 20)), IDS).add_prefix("f")
LEVELS = np.exp(3 + NOISE / 2)
EXPECTED = RNG.lognormal(5, 0.6, (120, 60)) * RNG.lognormal(0, 0.5, (120, 1))
COUNTS = pd.DataFrame(RNG.poisson(EXPECTED) * (RNG.random((120, 60)) > 0.4), IDS).add_prefix("t")
COIN = RNG.random(120)
PERSON, VISIT = np.divmod(np.arange(120), 4)
# Repeats that are alike, though far from being copies.
REPEATS = pd.DataFrame(RNG.normal(size=(30, 60))[PERSON] + RNG.normal(0, 0.7, (120, 60)), IDS).add_prefix("f")


def scale_of(X, missing="auto", holds="unknown"):
    return settled_scale(as_table(X), Strata(Y, ("control", "case")), "auto", missing, holds)


def warnings_of(write, X, samples=LABELS):
    settings = Settings.from_options(samples=write(samples, "samples.tsv"))
    return " ".join(inspect_files([write(X)], settings).warnings)


@pytest.mark.parametrize("share", [1, 0.9, 0.7])
def test_a_feature_that_one_class_lacks_stops_every_way_in(write, share):
    X = NOISE.assign(f0=NOISE["f0"].mask((Y == 0) & (share > COIN)))
    for train in (lambda: evaluate(X, Y, models="lr"), lambda: SignatureClassifier().fit(X, Y)):
        with pytest.raises(FewmarkError, match=r"'f0'.*--missing low.*--missing unknown") as refusal:
            train()
    assert str(refusal.value) in warnings_of(write, X)


def test_a_panel_of_low_levels_does_not_vouch_for_its_own_blanks():
    X = LEVELS.join((LEVELS / 100).add_prefix("c")[Y == 1])
    assert Scale.learn(as_table(X), "auto").missing == "low"
    with pytest.raises(FewmarkError, match="--missing"):
        scale_of(X)


def test_the_user_s_word_on_such_blanks_gives_the_matching_auc():
    X = NOISE.assign(f0=NOISE["f0"].mask(Y == 0))
    unmeasured = evaluate(X, Y, models="rf", missing="unknown", explain=False)
    assert unmeasured.lead.cv.auc.value < 0.65
    assert "left unmeasured mostly in one class (1): 'f0'" in " ".join(unmeasured.cohort.actions)
    assert evaluate(X, Y, models="lr", missing="low", explain=False).lead.cv.auc.value > 0.9


def test_blanks_that_the_data_explain_do_not_stop_a_run():
    marker = 20 + 3 * Y + NOISE["f0"]
    assert scale_of(NOISE.assign(f0=marker.where(marker > 21.2))).missing == "auto"
    # No control is left, but the cases' values are visibly cut off.
    assert scale_of(NOISE.assign(f0=marker.where((marker > 22.5) & (Y == 1)))).missing == "auto"
    assert scale_of(COUNTS.assign(t0=(COUNTS["t0"] + 1).mask(Y == 0))).unit == "counts"
    assert (
        scale_of(1e6 * LEVELS.assign(f0=LEVELS["f0"].mask(Y == 0)), holds="intensities").missing == "absent"
    )


def test_a_few_failed_cases_do_not_make_an_unmeasured_feature_low():
    with pytest.raises(FewmarkError, match="--missing"):
        scale_of(LEVELS.assign(f0=LEVELS["f0"].mask((Y == 0) | (COIN < 0.1))))


def test_a_low_cell_is_low_in_the_frame_and_scores_as_in_the_file(write):
    marker = NOISE["f0"] + 2 * Y - 3
    X = NOISE.assign(f0=marker.astype(object).where(marker > -3.5, "<LOD"))
    frame = read_table(write(X))
    assert frame["f0"][marker <= -3.5].max() < marker[marker > -3.5].min()
    signature = SignatureClassifier(max_features=1).fit(X, Y).signature_
    np.testing.assert_array_equal(signature.score(frame), signature.score(X))
    row = X[marker <= -3.5][:1]
    np.testing.assert_array_equal(
        signature.score(read_table(write(row), features_in="columns")), signature.score(row)
    )


def all_ranks(spell):
    orders = COUNTS.T[:12].set_axis([f"Bacteria|P{at // 4}|C{at // 2}|O{at}" for at in range(12)])
    levels = [
        orders.groupby(["|".join(name.split("|")[:n]) for name in orders.index]).sum() for n in (1, 2, 3, 4)
    ]
    return pd.concat(levels).rename(index=spell).rename_axis("taxon")


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda name: name.replace("|", "; ") + ";",
        lambda name: ".".join(
            f"{rank}__{taxon}" for rank, taxon in zip("kpco", name.split("|"), strict=False)
        ),
    ],
)
def test_one_rank_of_plain_lineages_is_read(write, spell):
    table = all_ranks(spell)
    for given in (table, table.T):
        for rank, count in ((None, 12), ("class", 6), ("2", 3)):
            X = read_table(write(given), rank=rank)
            assert X.shape == (120, count)
            assert X.sum(axis=1).tolist() == COUNTS.iloc[:, :12].sum(axis=1).tolist()


def test_lineages_of_unknown_ranks_need_a_level_and_those_that_stop_early_are_kept(write):
    with pytest.raises(FewmarkError, match=r"5 levels.*--rank"):
        read_table(write(all_ranks("Root|{}".format)))
    unsummed = COUNTS.T[:22].set_axis(all_ranks(str).index)
    assert read_table(write(unsummed)).shape == (120, 22)


@pytest.mark.parametrize(
    ("ids", "subjects"),
    [
        ("V{1}_P{0:02}", None),
        ("CRC-{0:03}-T{1}-S{2}", None),
        ("s{2}", [f"P{person}_v{visit}" for person, visit in zip(PERSON, VISIT, strict=True)]),
        ("s{2}", [("P{:02}", "P-{:02}", "p{}", "P_{}")[row % 4].format(row // 4) for row in range(120)]),
    ],
)
def test_a_subject_is_found_in_a_part_of_an_id_or_in_another_spelling(load, ids, subjects):
    index = pd.Index([ids.format(row // 4, row % 4, row) for row in range(120)], name="sample_id")
    samples = pd.DataFrame({"label": PERSON % 2, "subject_id": subjects}, index).dropna(axis=1)
    # With so few features, the values alone would not give the subjects.
    cohort = load(REPEATS.iloc[:, :15].set_axis(index), samples)
    people = pd.Series(PERSON, index)[cohort.table.samples].to_numpy()
    assert cohort.design.n_subjects == len(set(zip(people, cohort.design.subjects, strict=True))) == 30


def test_repeats_that_nothing_names_are_found_and_strangers_are_not(load):
    samples = LABELS.assign(label=PERSON % 2)
    assert 30 <= load(REPEATS, samples).design.n_subjects <= 36
    assert load(NOISE, samples).design.n_subjects == 120


def test_a_part_that_a_study_s_ids_share_is_no_subject(load):
    index = pd.Index([f"x{row}-{27 if row < 23 else row // 2}-{row}" for row in range(120)], name="sample_id")
    X = NOISE.add(3 * np.outer(np.arange(120) < 23, np.arange(20) % 2))
    assert load(X.set_axis(index), LABELS.set_axis(index)).design.n_subjects == 120


def test_handling_dates_and_spike_ins_are_no_features_but_genes_of_like_names_are():
    lab = ["RIN", "storage_days", "freeze_thaw_cycles", "hemolysis_index", "pct_mito", "dna_conc", "MRN"]
    lab += ["collection_date", "draw_year", "barcode", "site_id", "center", "Batch2", "ERCC-00002"]
    genes = ["RIN1", "ERCC1", "PLAT", "candidate_7", "CENPA", "site_1"]
    assert scale_of(LEVELS.set_axis(lab + genes, axis=1)).not_features == tuple(sorted(lab))


def test_a_column_that_dwarfs_the_counts_is_in_no_total_unless_it_follows_them():
    grams = np.exp(18 + NOISE["f0"]).round()
    X = as_table(COUNTS.assign(per_gram=grams))
    np.testing.assert_allclose(
        Scale.learn(X, "auto").markers(X).values, COUNTS.div(COUNTS.sum(axis=1), axis=0)
    )
    dominant = (50 * COUNTS.sum(axis=1) * np.exp(NOISE["f0"] / 2)).round()
    assert scale_of(COUNTS.assign(Wolbachia=dominant)).not_features == ()


@pytest.mark.parametrize(
    ("cells", "remedy"), [(["3 ng/mL", "4.5 ng/mL"], "the number alone"), (["3", ">90"], "the limit itself")]
)
def test_a_marker_with_units_or_a_ceiling_is_refused_with_a_remedy_that_keeps_it(write, cells, remedy):
    with pytest.raises(FewmarkError, match=remedy):
        read_table(write(LEVELS[:2].assign(CEA=cells)))


@pytest.mark.parametrize(
    "extra",
    [
        ["baseMean", "stat", "padj"],
        ["logFC", "AveExpr", "t", "B"],
        ["mean_case", "SD control", "Max", "Total", "VIP", "FC", "p", "QC RSD"],
    ],
)
def test_statistics_beside_the_samples_are_no_samples(write, extra):
    samples = ["SD_01", "SD_02", "T1", "F"] if "t" not in extra else ["SD_01", "SD_02"]
    table = COUNTS.iloc[:, : len(samples + extra)].set_axis(samples + extra, axis=1).rename_axis("gene")
    assert list(read_table(write(table)).index) == samples


@pytest.fixture(scope="module")
def of_levels():
    X = LEVELS.assign(f0=LEVELS["f0"] * np.exp(0.8 * Y))
    return X, SignatureClassifier(max_features=1).fit(X, Y).signature_


@pytest.mark.parametrize("factor", [18, 1 / 18, 0.09])
def test_one_marker_in_other_units_is_refused(of_levels, factor):
    X, signature = of_levels
    assert set(signature.call(X[Y == 1])) == {0, 1}
    with pytest.raises(FewmarkError, match="most values of 'f0'"):
        signature.call(X.assign(f0=X["f0"] * factor))


@pytest.mark.parametrize("convert", [np.log2, lambda values: values / 1000])
def test_a_batch_on_another_scale_is_found_inside_a_table(of_levels, convert):
    X, signature = of_levels
    with pytest.raises(FewmarkError, match="in 20 samples"):
        signature.call(pd.concat([convert(X[:20]), X[20:]]))


def test_a_steady_level_that_all_but_vanishes_gets_no_call(of_levels, caplog):
    X, signature = of_levels
    lowest = X["f0"].min()
    assert signature.call(X[:3].assign(f0=[0, lowest / 1000, lowest / 4])).tolist() == [2, 2, 0]
    signature.call(X.assign(f0=np.nan))
    assert "Blank in every sample, so this is not the test that was judged: 'f0'" in caplog.text


def test_inspect_names_a_sample_whose_call_a_run_would_withhold(write):
    X = LEVELS.copy()
    assert warnings_of(write, X) == ""
    for sample in IDS[:5]:
        X = LEVELS.copy()
        X.loc[sample, "f3"] = 1e7
        assert f"far outside the training range: '{sample}'" in warnings_of(write, X)


def test_a_long_run_of_digits_is_no_number_and_takes_no_time():
    """A pattern that backtracks would take hours over these."""
    digits = "1" * 1_000_000
    assert spelling(f"{digits}x") == f"{digits}x"
    assert low_value(f"<{digits}x") is None
