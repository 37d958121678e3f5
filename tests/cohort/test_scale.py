"""What a training table's values are, which of its columns are no features, and what its blanks mean."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from fewmark import FewmarkError, SignatureClassifier, evaluate, read_table
from fewmark.cohort.actions import actions_on
from fewmark.cohort.fill import fill_values
from fewmark.cohort.given import as_table
from fewmark.cohort.scale import Scale
from fewmark.cohort.splits import Strata

Y = np.arange(100) % 2
RNG = np.random.default_rng(0)
DEPTH = RNG.lognormal(0, 0.5, (100, 1))
EXPECTED = DEPTH * 10 ** RNG.uniform(1.5, 3.5, 200) * RNG.lognormal(0, 0.3, (100, 200))
DENSE = pd.DataFrame(RNG.poisson(EXPECTED)).add_prefix("g")
COUNTS = DENSE.where(RNG.random(DENSE.shape) > 0.4, 0)
FRACTIONS = COUNTS.div(COUNTS.sum(axis=1), axis=0)
NORMAL = pd.DataFrame(RNG.normal(size=(100, 30))).add_prefix("f")
AGE = RNG.integers(45, 75, 100)
COIN = RNG.random(DENSE.shape)


def learn(X, holds="unknown", **options):
    return Scale.learn(as_table(X), "auto", holds, **options)


def markers(X, holds="unknown", **options):
    return learn(X, holds, **options).markers(as_table(X)).to_frame()


@pytest.mark.parametrize(
    ("X", "holds", "unit"),
    [
        (DENSE, "unknown", "counts"),
        (csr_array(DENSE.to_numpy()), "unknown", "counts"),
        (COUNTS.where(COUNTS > 0), "unknown", "counts"),
        (DENSE * np.where(np.arange(200) % 2, 1, 0.937), "unknown", "amounts"),
        (EXPECTED, "unknown", "amounts"),
        ((EXPECTED * 1e4).round(), "unknown", "other"),
        ((EXPECTED * 100).round() * (COIN > 0.1), "unknown", "other"),
        ((EXPECTED / DEPTH).round(), "unknown", "other"),
        (DENSE.iloc[:, :12], "unknown", "other"),
        (np.log2(DENSE + 1), "unknown", "other"),
        (COUNTS, "intensities", "other"),
        (FRACTIONS * 100, "measurements", "other"),
        (COIN > 0.6, "abundances", "other"),
        (COIN * (COIN > 0.5), "abundances", "other"),
        (COIN * (COIN > 0.5), "unknown", "other"),
        (COIN * 30, "abundances", "amounts"),
    ],
)
def test_the_unit(X, holds, unit):
    assert learn(X, holds).unit == unit


def test_depth_is_no_marker():
    deeper = DENSE.mul(np.where(Y, 3, 1), axis=0)
    pd.testing.assert_frame_equal(markers(deeper), markers(DENSE))


def test_values_that_may_be_counts_are_refused_where_that_decides_the_result():
    X = EXPECTED[:, :40] * 2.5 ** Y[:, None]
    for train in (
        lambda **options: evaluate(X, Y, models="lr", **options),
        lambda **options: SignatureClassifier(**options).fit(X, Y),
    ):
        with pytest.raises(FewmarkError, match=r"--normalize total.*--normalize none"):
            train()
    assert evaluate(X, Y, models="lr", normalize="none").models["lr"].cv.auc.value > 0.75
    assert evaluate(X, Y, models="lr", normalize="total").models["lr"].cv.auc.value < 0.68
    for sound in (EXPECTED[:, :40], X / 1000):
        assert evaluate(sound, Y, models="lr").cohort.scale == "other"


def test_a_loading_that_follows_the_class_is_a_caution():
    def cautions(loading):
        found = evaluate(EXPECTED * 1e4 * loading[:, None], Y, models="lr", folds=2)
        return " ".join(caution.text for caution in found.cautions)

    assert "--normalize total" in cautions(2.5**Y)
    assert "--normalize total" not in cautions(np.ones(100))


BOOKKEEPING = [
    *("__no_feature", "__alignment_not_unique", "N_unmapped", "N_noFeature", "Unassigned_NoFeatures"),
    *("READS_UNMAPPED", "REV__Q1", "CON__P2", "rev_sp|P1|X", "contam_sp|P2", "Cont_P00761", "DECOY_1"),
    *("batch_id", "Plate", "plate number", "run_order", "n_reads", "Library Size", "depth", "Unnamed: 0"),
]
BIOLOGY = ["REV1", "REV3L", "CHIP", "RUNX1", "AGER", "BMI1", "SUMO1", "Platelets", "total protein", "CONT1"]


@pytest.mark.parametrize("X", [COUNTS, FRACTIONS, NORMAL], ids=["counts", "fractions", "other"])
def test_bookkeeping_is_set_aside_and_listed_and_biology_is_not(X):
    X = X.rename(columns=dict(zip(X.columns, BIOLOGY, strict=False)))
    table = X.assign(**dict.fromkeys(BOOKKEEPING, 1000.0 * AGE))
    pd.testing.assert_frame_equal(markers(table), markers(X))
    said = " ".join(actions_on(as_table(table), learn(table)))
    assert all(repr(name) in said for name in BOOKKEEPING)


@pytest.mark.parametrize("X", [COUNTS, FRACTIONS, FRACTIONS * 100], ids=["counts", "fractions", "percent"])
@pytest.mark.parametrize(
    "columns",
    [
        lambda X: {"Age (years)": AGE, "FIT": AGE[::-1] ** 2, "sex": Y},
        lambda X: {"v1": AGE},
        lambda X: {"v1": AGE / 2.3, "v2": NORMAL["f0"]},
        lambda X: {"v1": X.sum(axis=1)},
        lambda X: {"v1": (COUNTS.sum(axis=1) * AGE / 40).round()},
        lambda X: {"v1": np.arange(100)[::-1]},
    ],
)
def test_columns_beside_abundances_enter_no_total(X, columns):
    pd.testing.assert_frame_equal(markers(X.assign(**columns(X))), markers(X))


@pytest.mark.parametrize("unmapped", [5000, 3 * COUNTS.sum(axis=1)], ids=["steady", "with the depth"])
def test_unmapped_reads_stay_in_the_total(unmapped):
    X = COUNTS.assign(UNMAPPED=unmapped)
    np.testing.assert_allclose(markers(X), COUNTS.div(X.sum(axis=1), axis=0))


def test_among_measurements_age_is_a_feature_and_a_row_number_is_not():
    assert learn(NORMAL.assign(age=AGE, v1=np.arange(100) + 1)[20:]).not_features == ("v1",)
    assert learn(NORMAL.rank()).not_features == ()


def test_a_default_filter_keeps_a_scarce_marker_and_the_user_s_own_does_not():
    X = FRACTIONS.assign(scarce=1e-8 * (Y + COIN[:, 0]), noise=1e-8 * COIN[:, 1])
    kept = SignatureClassifier(calibration_folds=0).fit(X, Y).preselection_.index
    assert (kept[0], "noise" in kept) == ("scarce", False)
    assert (
        "scarce" not in SignatureClassifier(calibration_folds=0, min_mean=1e-4).fit(X, Y).preselection_.index
    )


@pytest.mark.parametrize("X", [COUNTS, FRACTIONS, FRACTIONS * 100], ids=["counts", "fractions", "percent"])
def test_blanks_in_place_of_zeros_are_absent(X):
    blanks = X.where(X > 0)
    pd.testing.assert_frame_equal(markers(blanks), markers(X))
    assert (
        f"({(X == 0).sum().sum()}, 40% of all) are taken as absent"
        in actions_on(as_table(blanks), learn(blanks))[1]
    )
    assert markers(blanks, missing="unknown").isna().equals(blanks.isna().rename(index=str))


def test_blanks_beside_zeros_or_at_random_are_unknown():
    for X in (COUNTS, NORMAL, np.log(DENSE + 1)):
        gaps = COIN[:, : X.shape[1]] < 0.04
        np.testing.assert_array_equal(markers(X.mask(gaps)).isna(), gaps)


@pytest.mark.parametrize("shift", [20, -8])
def test_blanks_under_a_common_limit_are_low(shift):
    logs = pd.DataFrame(np.log(EXPECTED / DEPTH) + shift)
    X = logs.where(logs > shift + 4.5).dropna(axis=1, how="all").add_prefix("p")
    lows = markers(X).set_axis(X.index).where(X.isna()).max().dropna()
    assert len(lows) == X.isna().any().sum()
    assert (X.min()[lows.index] - lows).gt(0).all()


def test_an_intensity_that_is_blank_was_not_detected():
    X = COUNTS.mask(COIN < 0.1)
    np.testing.assert_array_equal(markers(X, "intensities"), X.fillna(0))


def test_one_marker_s_blanks_are_low_only_if_its_values_say_so_too():
    marker = 20 + 2 * Y + NORMAL["f0"]
    skipped = (Y == 0) & (COIN[:, 0] < 0.6)
    X = np.column_stack(
        [marker.where(marker > 20.5), NORMAL["f1"].mask(skipped), marker.mask(COIN[:, 0] < 0.4)]
    )
    fills = fill_values(X, Strata(Y, ("control", "case")))
    assert 19 < fills[0] < 20.5
    np.testing.assert_allclose(fills[1:], np.nanmedian(X[:, 1:], axis=0))


@pytest.mark.parametrize(
    ("missing", "blank"), [("auto", "low"), ("unknown", "unknown"), ("absent", "absent")]
)
def test_the_signature_keeps_the_rule_that_was_judged(missing, blank):
    marker = 20 + 3 * Y + NORMAL["f0"]
    # Unknown blanks that follow the class would set the marker aside.
    is_given = COIN[:, 0] > 0.3 if missing == "unknown" else marker > 21
    X = NORMAL.assign(f0=marker.where(is_given))
    found = evaluate(
        X,
        Y,
        models="signature",
        folds=2,
        holdout=0,
        missing=missing,
        feature_annotations={"require": {"f0": 1}},
    )
    profile = found.signature.scale.profiles["f0"]
    assert profile.blank == blank
    assert {
        "low": 19 < profile.fill < 21,
        "unknown": profile.fill == X["f0"].median(),
        "absent": profile.fill == 0,
    }[blank]
    np.testing.assert_array_equal(found.signature.score(X), found.signature_result.scores)
    np.testing.assert_array_equal(found.signature.score(X), found.signature.score(X.fillna(profile.fill)))


def test_a_code_in_the_training_table_is_a_blank():
    X = NORMAL.mask(COIN[:, :30] < 0.05)
    pd.testing.assert_frame_equal(markers(X.fillna(-999)), markers(X))


def test_words_for_low_values_are_read_alike_from_files_and_frames(write):
    cells = ["<LOD", "n.d.", "ND", "< LLOQ", "BDL", "<0.1", "<0,5", "3"]
    frame = pd.DataFrame({"a": cells, "b": "<LOD"}, pd.Index([*"stuvwxyz"], name="sample_id"))
    expected = [[value, 0] for value in (0, 0, 0, 0, 0, 0.05, 0.25, 3)]
    for values in (
        read_table(write(frame)),
        read_table(write(frame.T.rename_axis("feature"))),
        as_table(frame).values,
    ):
        np.testing.assert_array_equal(values, expected)


def test_a_low_cell_lies_under_values_that_may_be_negative():
    X = NORMAL.assign(f0=NORMAL["f0"].astype(object).where(NORMAL["f0"] > -1, "<LOD"))
    assert -2 < markers(X)["f0"][(X["f0"] == "<LOD").to_numpy()].max() < -1


def test_a_comma_among_large_whole_numbers_is_refused_even_with_semicolons(write):
    with pytest.raises(FewmarkError, match=r"'1,234'.*thousands"):
        read_table(write("sample_id;a;b / s1;987;1,234 / s2;3;539"))
    assert read_table(write("sample_id;a;b / s1;987;1,234 / s2;0,5;539")).loc["s1", "b"] == 1.234
    assert read_table(write("sample_id;a;b / s1;2;1,234 / s2;3;5,678")).loc["s1", "b"] == 1.234
