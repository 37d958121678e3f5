"""No subject, and no copy of a sample, is on two sides of a split."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from fewmark import FewmarkError, SignatureClassifier, evaluate
from fewmark.api.run import load_cohorts
from fewmark.cohort.copies import copies_in
from fewmark.cohort.given import as_table
from fewmark.search.estimator_checks import training_data
from fewmark.settings import Settings

SUBJECT = np.arange(120) // 4
IDS = pd.Index([f"s{i:03}" for i in range(120)], name="sample_id")
NAMES = np.array([f"P{number}" for number in SUBJECT], dtype=object)


def repeated(noise=1.0, p=60):
    """30 subjects of 4 samples, too unlike to be copies."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, p))[SUBJECT] + rng.normal(0, noise, (120, p))
    return pd.DataFrame(values, IDS).add_prefix("f"), pd.DataFrame({"label": SUBJECT % 2}, IDS)


def subjects(cohort):
    return pd.factorize(cohort.design.subjects)[0].tolist()


@pytest.mark.parametrize("column", [NAMES, SUBJECT + 100], ids=["words", "numbers"])
def test_a_subject_is_found_whatever_it_is_called(load, column):
    X, samples = repeated()
    cohort = load(X, samples.assign(kenn=column, household=SUBJECT // 2, tube=np.arange(120) % 30))
    assert subjects(cohort) == SUBJECT.tolist()
    assert list(cohort.annotations) == ["household", "tube"]
    assert "'kenn' is taken as the subject" in " ".join(cohort.notes)
    assert "P1" not in " ".join(cohort.notes)
    assert load(X, samples.assign(kenn=column), ignore=("kenn",)).design.groups is None


def test_a_subject_s_number_among_the_features_is_no_feature(load):
    X, samples = repeated()
    cohort = load(X.join(samples).assign(kenn=SUBJECT + 1))
    assert subjects(cohort) == SUBJECT.tolist()
    assert "kenn" not in cohort.table.features


def test_subjects_are_found_in_the_ids(load):
    ids = pd.Index([f"P{subject:02}_v{row % 4}" for row, subject in enumerate(SUBJECT)], name="sample_id")
    X, samples = (table.set_axis(ids) for table in repeated())
    assert subjects(load(X, samples)) == SUBJECT.tolist()
    assert load(repeated(noise=100)[0].set_axis(ids), samples).design.groups is None


def test_evaluate_finds_subjects_among_its_annotations():
    X, samples = repeated()
    found = evaluate(X, samples["label"], annotations={"kenn": NAMES}, models="lr", holdout=0)
    assert pd.Series(found.samples.folds).groupby(SUBJECT).nunique().max() == 1


@pytest.mark.parametrize("name", ["batch", "Seq_Run", "study_site", "plate no"])
def test_batches_are_no_subjects(load, name):
    X, samples = repeated()
    assert load(X, samples.assign(**{name: NAMES})).design.groups is None


@pytest.mark.parametrize("name", ["study_id", "site_patient"])
def test_a_person_s_number_in_a_study_is_a_subject(load, name):
    X, samples = repeated()
    assert subjects(load(X, samples.assign(**{name: NAMES}))) == SUBJECT.tolist()


def test_a_few_large_groups_are_no_subjects(load):
    X, samples = repeated(noise=100)
    place = np.arange(120) % 4
    shifted = X + np.random.default_rng(1).normal(0, 200, (4, 60))[place]
    assert load(shifted, samples.assign(place=place)).design.groups is None


def test_a_split_that_divides_found_subjects_names_the_column(load):
    X, samples = repeated()
    with pytest.raises(FewmarkError, match=r"both training and test.*'kenn'.*--ignore"):
        load(X, samples.assign(kenn=NAMES, split=["train", "train", "train", "test"] * 30))


def test_subject_ids_are_matched_as_labels_are(load):
    X, samples = repeated(noise=100)
    spelled = [(f"P {k}", f"p {k}", f" P  {k}", f"P {k}")[row % 4] for row, k in enumerate(SUBJECT)]
    assert subjects(load(X, samples.assign(subject_id=spelled))) == SUBJECT.tolist()
    model = SignatureClassifier()
    design = training_data(model, X, samples["label"], model._outcome, spelled).design
    assert design.subjects.tolist() == SUBJECT.tolist()


def test_merged_cells_are_filled(write, tmp_path):
    X, samples = repeated(noise=100)
    merged = samples.assign(subject_id=NAMES).reset_index().set_index(["subject_id", "label", "sample_id"])
    merged.assign(sex="F").to_excel(tmp_path / "samples.xlsx")
    (cohort,) = load_cohorts([write(X)], Settings.from_options(samples=tmp_path / "samples.xlsx"))[1]
    assert subjects(cohort) == SUBJECT.tolist()
    assert cohort.design.outcome.target.tolist() == samples["label"].tolist()


def test_cells_merged_across_samples_are_filled_and_a_title_is_not(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    for row in (["My study"], ["feature", *"abcd"], ["label", "no", None, "yes"], ["IL6", 1, 2, 3, 4]):
        book.active.append(row)
    for cells in ("A1:E1", "B3:C3", "D3:E3"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "table.xlsx")
    (cohort,) = load_cohorts([tmp_path / "table.xlsx"], Settings.from_options())[1]
    assert cohort.design.outcome.target.tolist() == [0, 0, 1, 1]


def test_a_subject_named_on_its_first_row_only_is_carried_down_if_the_values_agree(load):
    X, samples = repeated()
    samples["subject_id"] = np.where(np.arange(120) % 4 == 0, NAMES, None)
    assert subjects(load(X, samples)) == SUBJECT.tolist()
    assert load(repeated(noise=100)[0], samples).design.groups is None


@pytest.mark.parametrize("p", [12, 200])
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.round(2),
        lambda x: x * 1000,
        lambda x: x / x.sum(axis=1, keepdims=True),
        lambda x: x.astype(np.float32),
    ],
)
@pytest.mark.parametrize("n_copies", [1, 60])
def test_near_copies_are_found(p, change, n_copies):
    values = np.random.default_rng(0).lognormal(1, 1, (60, p))
    found = copies_in(as_table(np.vstack([values, change(values[:n_copies])])))
    assert found == [[row, 60 + row] for row in range(n_copies)]


def test_copies_with_a_row_number_are_found():
    values = np.random.default_rng(0).normal(size=(40, 50))
    table = as_table(np.column_stack([np.arange(80), np.vstack([values, values])]))
    assert copies_in(table) == [[row, 40 + row] for row in range(40)]


def test_samples_measured_again_are_found_without_any_column():
    assert copies_in(as_table(repeated(noise=0.3)[0])) == np.arange(120).reshape(30, 4).tolist()


def test_copies_are_found_in_a_large_sparse_cohort():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(4000, 40)) * (rng.random((4000, 40)) < 0.7)
    found = copies_in(as_table(csr_array(np.vstack([values, values[:5].round(3)]))))
    assert found == [[row, 4000 + row] for row in range(5)]


@pytest.mark.parametrize("p", [5, 10, 30, 300])
def test_unrelated_samples_are_no_copies(p):
    rng = np.random.default_rng(p)
    for values in (
        rng.normal(size=(500, p)),
        rng.lognormal(0, 2, (500, p)),
        rng.integers(0, 2, (100, p + 20)),
    ):
        assert copies_in(as_table(values)) == []


def test_a_sample_without_values_is_scored_but_neither_trained_on_nor_judged():
    X, samples = repeated(noise=100)
    X.iloc[7] = np.nan
    found = evaluate(X, samples["label"], models="lr")
    assert found.samples.sets[found.samples.ids.index("s007")] == "unlabelled"
    assert "1 samples have no values" in " ".join(found.cohort.notes)
    model = SignatureClassifier()
    assert len(training_data(model, X, samples["label"], model._outcome, None).design) == 119


def test_a_sample_of_zeros_is_empty_among_counts_but_not_among_mutations(load):
    rng, samples = np.random.default_rng(0), repeated()[1]
    mutations = pd.DataFrame(rng.integers(0, 2, (120, 40)) * (np.arange(120) > 0)[:, None], IDS).add_prefix(
        "f"
    )
    assert len(load(mutations, samples).design) == 120
    assert len(load(mutations * rng.integers(1, 200, (120, 40)), samples).design) == 119
