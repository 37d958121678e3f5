import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewmark import Signature, predict
from fewmark.api.run import load_cohorts
from fewmark.cohort.files import read_new_samples, read_scores, table_names
from fewmark.cohort.scale import Scale
from fewmark.errors import FewmarkError
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.settings import Settings
from fewmark.settings.inputs import InputSettings

HALVES = ["train"] * 6 + ["test"] * 2


@pytest.mark.parametrize("seed", range(4))
def test_order_orientation_and_layout_of_the_files_do_not_matter(load, features, samples, seed):
    def shuffled(frame):
        frame = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        return frame.T if seed % 2 else frame

    single = features.join(samples.replace({0: "healthy", 1: "ill"}))
    for cohort in (load(shuffled(features), samples[::-1]), load(shuffled(single))):
        assert (list(cohort.table.samples), list(cohort.table.features)) == (list(features.index), [*"abc"])
        np.testing.assert_array_equal(cohort.table.values, features)
        assert cohort.table.values.flags.c_contiguous
        assert list(cohort.design.outcome.target) == list(samples["label"])


def test_the_positive_class_is_said_and_sources_are_recorded(load, features, samples, tmp_path):
    cohort = load(features, samples.replace({0: "healthy", 1: "cancer"}))
    assert "4 cases ('cancer', the positive class)" in " ".join(cohort.notes)
    assert [(source.role, source.name) for source in cohort.sources] == [
        ("features", "table.tsv"),
        ("samples", "samples.tsv"),
    ]
    assert cohort.sources[0].sha256 == hashlib.sha256((tmp_path / "table.tsv").read_bytes()).hexdigest()


def test_ids_are_text(load, features, samples):
    ids = pd.Index(["007", "7", "1.10", "1.1", "NA", "1e3", "1000", "#4"], name="tube")
    for table in (features.set_axis(ids), features.set_axis(ids).T):
        cohort = load(table, samples.set_axis(ids))
        assert cohort.table.to_frame()["a"].to_dict() == dict(zip(ids, features["a"], strict=True))
        assert not cohort.left_out


def test_numbered_samples_match_across_headers_and_rows(load):
    table = pd.DataFrame([range(12), range(12, 24)], ["f", "g"], range(1, 13))
    cohort = load(table, pd.DataFrame({"class": [0, 1] * 6}, range(1, 13)))
    assert list(cohort.design.outcome.target) == [(int(sample) - 1) % 2 for sample in cohort.table.samples]
    assert list(cohort.table.values[:, 0]) == [int(sample) - 1 for sample in cohort.table.samples]


def test_ids_on_both_axes_name_the_option_that_settles_it(load):
    table, labels = pd.DataFrame(np.arange(20).reshape(5, 4)), pd.DataFrame({"label": [0, 1, 0, 1]})
    with pytest.raises(FewmarkError, match=r"both the rows and the columns.*--features-in"):
        load(table, labels)
    assert load(table, labels, features_in="rows").table.shape == (4, 5)
    assert load(table.rename_axis("#OTU ID"), labels).table.shape == (4, 5)


def test_ids_in_only_one_file_are_counted_and_named_but_not_in_the_notes(load, features, samples):
    cohort = load(features[1:], samples[:-2])
    assert cohort.left_out == {"not in the sample table": ("s6", "s7"), "not in the feature table": ("s0",)}
    assert "2 samples are left out: not in the sample table." in cohort.notes
    assert not any(f"'{sample}'" in note for sample in features.index for note in cohort.notes)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id | label / s0 | 0 / s1 | 1 / s1 | 1", r"samples\.tsv: Ids given twice: 's1'"),
        ("id | label / x0 | 0 / x1 | 1", "None of its sample ids is in .*'s0'.*'x0'"),
        ("s0 | 0 / s1 | 1 / s2 | 0", "needs a header"),
        ("id | sex | age / s0 | F | 3", r"samples\.tsv: It has no column 'label'.*--label.*'sex'"),
    ],
)
def test_a_bad_sample_table_is_refused(load, features, labels, message):
    with pytest.raises(FewmarkError, match=message):
        load(features, labels)


def test_blank_and_unknown_labels_are_counted_and_kept_for_scoring(load, features, samples):
    cohort = load(features, samples.assign(label=[0, 1, None, 2, 0, 1, 0, 1]), unlabelled=("2",))
    assert (len(cohort.design), list(cohort.table.samples[6:])) == (6, ["s2", "s3"])
    assert any("2 samples are in neither class" in note and "blank: 1" in note for note in cohort.notes)


def test_feature_names_stay_as_they_are(write):
    names = ["[Ruminococcus] gnavus", "a<b", "a, b", "=1+1", "<script>", "NA", "folD"]
    table = pd.DataFrame(np.eye(2, 7), columns=names).assign(label=[0, 1]).to_csv(index_label="sample_id")
    assert list(load_cohorts(write(table), Settings.from_options())[1][0].table.features) == sorted(names)


def test_columns_with_a_role_never_become_features(load, features, samples):
    roles = dict.fromkeys(["age", "bmi", "sex", "centre", "batch", "run", "label"], range(8))
    table = features.assign(**roles, outcome=samples["label"], well=1 - samples["label"], pair=[*"11223344"])
    cohort = load(
        table.assign(remark="fine"),
        **{"label": "Outcome", "subject": "pair", "healthy": "well", "leave_out": "centre"},
        **{"covariates": ("age,bmi",), "subgroup": ("sex",), "ignore": ("run",)},
    )
    assert list(cohort.table.features) == [*"abc"]
    assert (cohort.roles.covariates, cohort.roles.subgroups, cohort.roles.leave_out) == (
        ("age", "bmi"),
        ("sex",),
        "centre",
    )
    assert list(cohort.annotations) == ["age", "batch", "bmi", "centre", "label", "remark", "sex"]
    assert list(cohort.annotations["age"]) == list(range(8))
    assert "Taken as features (3): 'a', 'b', 'c'." in cohort.notes
    assert any(note.startswith("Taken as annotations (11): 'age'") for note in cohort.notes)


def test_the_only_column_of_a_label_file_is_no_feature_either(load, features, samples):
    labels = samples.rename(columns={"label": "class"})
    assert list(load(features.join(labels), labels).table.features) == [*"abc"]


def test_a_single_table_without_ids_keeps_all_its_columns(load):
    for text in ("x,label,y / 0.5,0,1 / 0.7,1,2", "label,x,y / 0,0.5,1 / 1,0.7,2"):
        assert load(text).table.values.tolist() == [[0.5, 1], [0.7, 2]]


def test_a_stray_word_is_refused_unless_its_column_is_ignored(load, features, samples):
    table = features.join(samples).assign(d=[1, 2, "failed", 4, 5, 6, 7, 8])
    with pytest.raises(FewmarkError, match="Sample 's2', feature 'd' is 'failed'"):
        load(table)
    assert load(table, ignore=("d",)).table.shape == (8, 3)


def test_subjects_are_found_and_matched_as_labels_and_blanks_stand_alone(load, features, samples):
    cohort = load(features, samples.assign(**{"Patient ID": ["007", "007", "7", "", "", "NA", "8", "8"]}))
    assert list(pd.factorize(cohort.design.subjects)[0]) == [0, 0, 0, 1, 2, 3, 4, 4]
    assert any("'Patient ID' gives 5 subjects" in note for note in cohort.notes)
    assert load(features, samples.assign(subject_id=range(8))).design.groups is None


def test_a_split_column_is_used_unless_ignored(load, features, samples):
    table = samples.assign(split=["Train"] * 5 + ["exclude", "TEST", "test"])
    assert list(load(features, table).is_test) == [0] * 5 + [1, 1]
    assert load(features, table, ignore=("split",)).is_test is None


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"split": HALVES, "subject_id": [*"abcdefga"]}, {}, "1 subjects in both training and test: 'a'"),
        ({"split": ["validation", *HALVES[1:]]}, {}, "train, test or exclude; it has 'validation'"),
        ({"split": ["", *HALVES[1:]]}, {}, "split is blank for 's0'"),
        ({"split": ["train", "test"] * 4}, {}, "no training sample of the case class"),
        ({"well": 1}, {"healthy": "well"}, "marks the cases 's1'"),
        ({"group": "x"}, {"healthy": "group=y"}, "--healthy matches no sample"),
        ({"age": 1}, {"subgroup": ("sex",)}, "no column 'sex' for --subgroup; the annotations are .*'age'"),
        ({"age": 1}, {"covariates": ("age,label",)}, "'label' is the label"),
    ],
)
def test_a_bad_design_is_refused(load, features, samples, columns, options, message):
    with pytest.raises(FewmarkError, match=rf"samples\.tsv: .*{message}"):
        load(features, samples.assign(**columns), **options)


def test_the_healthy_group_is_found_or_named(load, features, samples):
    table = samples.assign(is_healthy=[True] + [False] * 7, group=[*"abHbHbcb"])
    assert list(np.flatnonzero(load(features, table).design.outcome.healthy)) == [0]
    assert list(np.flatnonzero(load(features, table, healthy="group=h").design.outcome.healthy)) == [2, 4]
    assert not load(features, samples.assign(is_healthy=1)).design.outcome.healthy.any()


def test_several_tables_are_cut_to_the_same_samples(write, features, samples):
    paths = [write(features[1:], "arms/X.tsv"), write(features[:-1][::-1].T, "sites/X.tsv")]
    arms, sites = load_cohorts(paths, Settings.from_options(samples=write(samples, "y.tsv")))[1]
    assert (arms.name, sites.name) == ("arms", "sites")
    np.testing.assert_array_equal(arms.table.values, features[1:-1])
    np.testing.assert_array_equal(sites.table.values, features[1:-1])
    assert sites.left_out == {"not in every feature table": ("s0", "s7")}


def test_tables_that_disagree_on_a_label_are_refused(write, features, samples):
    table = features.join(samples)
    paths = [write(table, "a.tsv"), write(table.assign(label=[1, 1] + [0, 1] * 3), "b.tsv")]
    with pytest.raises(FewmarkError, match="disagree on 'label' for 's0'"):
        load_cohorts(paths, Settings.from_options())


@pytest.mark.parametrize(
    "paths", [["a/x.tsv", "a/x.csv", "a/x_1.tsv"], ["a/X.tsv", "b/a/x.tsv"], ["...tsv", "<>.tsv"]]
)
def test_table_names_are_distinct_and_safe(paths):
    names = table_names([Path(path) for path in paths])
    assert len({name.lower() for name in names}) == len(paths)
    assert all(name.replace("_", "").isalnum() for name in names)


@pytest.fixture
def load_with_test(load, write):
    def run(training, test, samples):
        files = {"test_features": write(test, "Xtest.tsv"), "test_samples": write(samples[6:], "ytest.tsv")}
        return load(training, samples[:6], **files)

    return run


def test_test_files_are_matched_by_feature_name(load_with_test, features, samples):
    cohort = load_with_test(features[:6], features[6:].assign(extra=1).T[::-1], samples)
    np.testing.assert_array_equal(cohort.table.values, features)
    assert (list(cohort.is_test), list(cohort.design.outcome.target)) == (
        [0] * 6 + [1, 1],
        list(samples["label"]),
    )
    assert (cohort.left_out, len(cohort.sources)) == ({}, 4)


def test_one_sample_table_may_serve_both_feature_files(load, write, features, samples):
    cohort = load(features[2:], samples, test_features=write(features[:2], "Xtest.tsv"))
    assert (list(cohort.is_test), cohort.left_out) == ([1, 1] + [0] * 6, {})


def test_bad_test_files_are_refused(load_with_test, load, write, features, samples):
    with pytest.raises(FewmarkError, match=r"Xtest\.tsv: It lacks 1 of the training features: 'c'"):
        load_with_test(features[:6], features[6:].drop(columns="c"), samples)
    with pytest.raises(FewmarkError, match="subjects in both training and test: 'a'"):
        load_with_test(features[:6], features[6:], samples.assign(subject_id=[*"abcdefga"]))
    with pytest.raises(FewmarkError, match="in both the training and the test table: 's5'"):
        load(features[:6], samples, test_features=write(features[5:], "Xtest.tsv"))
    fractions = features.abs().div(features.abs().sum(axis=1), axis=0)
    with pytest.raises(FewmarkError, match="not fractions"):
        load_with_test(fractions[:6], fractions[6:] * 100, samples)


def test_a_new_column_of_a_test_table_enters_no_total(load_with_test, samples):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(
        rng.integers(1, 500, (8, 12)) * (rng.random((8, 12)) < 0.8), samples.index, [*"abcdefghijkl"]
    )
    counts["a"] *= np.arange(8) < 2
    test = counts[6:].drop(columns="a").assign(new=900)
    found = Scale("counts").markers(load_with_test(counts[:6], test, samples).table).to_frame()
    np.testing.assert_allclose(found, counts.div(counts.sum(axis=1), axis=0))
    with pytest.raises(FewmarkError, match=r"It has 'b\.1' for 'b'"):
        load_with_test(counts[:6], test.rename(columns={"b": "b.1"}), samples)


def test_a_test_table_of_measurements_keeps_its_low_cells_and_must_share_the_unit(load_with_test, samples):
    X = pd.DataFrame(np.random.default_rng(0).lognormal(3, 0.3, (8, 12)), samples.index, [*"abcdefghijkl"])
    cohort = load_with_test(X[:6], X[6:].assign(c=["<LOD", 20]).iloc[:, ::-1], samples)
    assert np.argwhere(cohort.table.is_low).tolist() == [[6, 2]]
    with pytest.raises(FewmarkError, match="another scale"):
        load_with_test(X[:6], X[6:] * 10, samples)


def new_samples(path, **options):
    return read_new_samples(path, InputSettings(**options), ["b"])


def load_scores(path, columns, settings):
    return binary_cohorts(read_scores(path, columns, settings), settings, are_scores=True)[0]


def test_new_samples_keep_their_order_and_are_oriented_by_the_signature(write, features):
    for table in (features[::-1], features[::-1].T, features[:1].T):
        new = new_samples(write(table.rename_axis("x")))
        expected = table if "b" in table else table.T
        assert (list(new.assays[0].table.samples), new.roles.label) == (list(expected.index), None)
        np.testing.assert_array_equal(new.assays[0].table.values, expected)


def test_new_samples_may_have_labels_of_one_class_and_some_without(write, features):
    labels = write("id | dx | patient / s1 | AML | p / s2 | aml | p / s9 | ALL | q", "y.tsv")
    new = new_samples(write(features[:3]), samples=labels, label="dx")
    (cohort,) = binary_cohorts(new, InputSettings(), like=("ALL", "AML"))
    assert list(cohort.table.samples) == ["s1", "s2", "s0"]
    assert (list(cohort.design.outcome.target), cohort.design.n_subjects) == ([1, 1], 1)
    assert new.left_out == {"not in the feature table": ("s9",)}


def test_labels_that_nobody_asked_for_do_not_stop_a_prediction(write, features):
    path, signature = write(features.assign(label=[*"xyz", *"xxxxx"])), Signature({"b": 1}, threshold=0)
    assert predict(signature, path).validation is None
    with pytest.raises(FewmarkError, match="3 labels"):
        predict(signature, path, label="label")


def test_scores_are_the_only_features_and_keep_their_gaps(write):
    path = write("id | z | label | a | age | call / s2 | 0.5 | 1 | 3 | 60 | high / s1 | | 0 | 4 | 50 | low")
    cohort = load_scores(path, ["z", "a"], InputSettings())
    np.testing.assert_array_equal(cohort.table.values, [[np.nan, 4], [0.5, 3]])
    assert (list(cohort.design.outcome.target), list(cohort.annotations["age"])) == ([0, 1], [50, 60])
    for columns, message in [
        (["q"], "no column 'q'"),
        (["z", "q"], "no column 'q'"),
        (["call"], "not a number"),
    ]:
        with pytest.raises(FewmarkError, match=message):
            load_scores(path, columns, InputSettings())
    with pytest.raises(FewmarkError, match="both the label and a score"):
        load_scores(path, ["label"], InputSettings())


def test_published_scores_join_their_sample_table(shared):
    folder = shared / "cohorts/cfdna_delfi_griffin"
    cohort = load_scores(
        folder / "published_scores.tsv", ["delfi_score"], InputSettings(samples=folder / "samples.tsv")
    )
    assert (cohort.table.shape, cohort.design.outcome.target.sum(), cohort.design.outcome.healthy.sum()) == (
        (423, 1),
        208,
        215,
    )
