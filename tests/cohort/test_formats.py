import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from fewmark.api.run import load_cohorts
from fewmark.cohort.files import read_new_samples
from fewmark.cohort.formats import kreview, limits
from fewmark.cohort.reading import read_sample_table, read_table
from fewmark.cohort.units import detect_unit
from fewmark.errors import FewmarkError
from fewmark.settings import Settings
from fewmark.settings.inputs import InputSettings

GENUS = "k__B|p__F|g__G"
METAPHLAN = (
    "#mpa_v31 / clade_name | NCBI_tax_id | s1_profile | s2_profile / UNCLASSIFIED | -1 | 60 | 20 / "
    f"k__B | 2 | 40 | 80 / k__B|p__F | 2|3 | 40 | 80 / {GENUS} | 2|3|4 | 40 | 80 / "
    f"{GENUS}|s__x | 2|3|4|5 | 10 | 80 / {GENUS}|s__y | 2|3|4|6 | 30 | 0 / {GENUS}|s__y|t__1 | | 30 | 0"
)
HUMANN = (
    "# Pathway | s1 | s2 / UNMAPPED | 5 | 6 / P1 | 3 | 4 / P1|g__G.s__x | 1 | 4 / P1|unclassified | 2 | 0"
)


def assert_same(found, expected):
    assert (list(found.index), list(found)) == (list(expected.index), list(expected))
    np.testing.assert_array_equal(found, expected)


def test_every_public_example_has_its_shape_and_value(shared):
    entries = json.loads((shared / "formats/expected.json").read_text())
    tables = [entry for entry in entries if "n_samples" in entry]
    assert len(tables) >= 18
    for entry in tables:
        path, check = shared / "formats" / entry["file"], entry["check"]
        if "n_features" in entry:
            table = read_table(path)
            assert table.shape == (entry["n_samples"], entry["n_features"]), path
            assert table.loc[check["sample"], check["feature"]] == check["value"], path
            assert "total" not in entry or table.to_numpy().sum() == entry["total"]
            continue
        table = read_sample_table(path)
        assert table.shape == (entry["n_samples"], entry["n_columns"]), path
        for column in check.keys() - {"sample"}:
            cells = table[column]
            assert check[column] == (
                cells[check["sample"]] if "sample" in check else dict(cells.value_counts())
            )


def test_every_public_cohort_loads_as_pandas_reads_it(shared):
    paths = sorted((shared / "cohorts").glob("*/X.tsv.gz"))
    assert paths
    for path in paths:
        (cohort,) = load_cohorts([path], Settings.from_options(samples=path.parent / "samples.tsv"))[1]
        options = {"sep": "\t", "index_col": 0, "dtype": object}
        expected = pd.read_csv(path, **options).astype(float).sort_index().sort_index(axis=1)
        assert_same(cohort.table.to_frame(), expected)
        labels = pd.read_csv(path.parent / "samples.tsv", **options)["label"].astype(int)
        np.testing.assert_array_equal(cohort.design.outcome.target, labels[expected.index])
        assert (cohort.design.groups is not None) == path.parent.name.endswith("_repeated")


def test_a_qiime_artifact_joins_its_metadata(shared):
    settings = Settings.from_options(
        samples=shared / "formats/qiime2_metadata/pd-mice-metadata.tsv", label="donor_status"
    )
    (cohort,) = load_cohorts([shared / "formats/qiime2_qza/pd-mice-table.qza"], settings)[1]
    assert (
        cohort.design.outcome.class_names,
        cohort.design.outcome.target.sum(),
        cohort.design.n_subjects,
    ) == (("Healthy", "PD"), 24, 12)
    assert cohort.table.is_sparse


def test_metaphlan_is_read_one_rank_at_a_time(write):
    path = write(METAPHLAN)
    assert read_table(path).loc["s1_profile"].to_dict() == {f"{GENUS}|s__x": 10, f"{GENUS}|s__y": 30}
    assert list(read_table(path, rank="Genus")) == list(read_table(path, rank="g")) == [GENUS]
    with pytest.raises(FewmarkError, match=r"no clade of rank 'family'; --rank may be .*'genus'"):
        read_table(path, rank="family")


def test_a_transposed_metaphlan_table_is_read_at_one_rank_too(write):
    path = write(f"sample_id | k__B|p__F | {GENUS} | {GENUS}|s__x / s1 | 100 | 100 | 100")
    assert read_table(path).to_dict() == {f"{GENUS}|s__x": {"s1": 100}}


def test_a_metaphlan_cohort_keeps_the_unclassified_share_and_matches_bare_ids(load):
    cohort = load(METAPHLAN, "id | label / s1 | 0 / s2 | 1")
    assert list(cohort.table.samples) == ["s1", "s2"]
    assert (detect_unit(cohort.table), cohort.holds) == ("percentages", "abundances")


def test_one_sample_s_own_profile_is_named_after_its_file(write):
    profile = (
        "#mpa_v31 / #SampleID | Metaphlan_Analysis / "
        "#clade_name | NCBI_tax_id | relative_abundance | additional_species / "
        f"k__B|p__F | 2|3 | 100 | / {GENUS}|s__x | 2|3|4|5 | 100 | s__v,s__w"
    )
    assert read_table(write(profile, "p7.txt")).to_dict() == {f"{GENUS}|s__x": {"p7": 100}}
    report = (
        "name | taxonomy_id | taxonomy_lvl | kraken_assigned_reads | added_reads | new_est_reads | "
        "fraction_total_reads / E. coli | 562 | S | 7 | 2 | 9 | 1.0"
    )
    assert read_table(write(report, "p8.bracken")).to_dict() == {"E. coli": {"p8": 9}}


@pytest.mark.parametrize(("table", "feature"), [(METAPHLAN, GENUS), (HUMANN, "P1|g__G.s__x")])
def test_new_samples_are_read_at_the_rank_of_the_signature(write, table, feature):
    (new,) = read_new_samples(write(table), InputSettings(), [feature]).assays
    assert feature in new.table.features


def test_humann_is_unstratified_unless_asked(write):
    assert list(read_table(write(HUMANN))) == ["UNMAPPED", "P1"]
    assert list(read_table(write(HUMANN), rank="stratified")) == [
        "UNMAPPED",
        "P1|g__G.s__x",
        "P1|unclassified",
    ]


def test_bracken_gives_counts_only(write):
    path = write(
        "name | taxonomy_id | taxonomy_lvl | a.bracken_num | a.bracken_frac / E. coli | 562 | S | 9 | 1.0"
    )
    assert read_table(path).to_dict() == {"E. coli": {"a": 9}}


def test_mothur_asks_which_distance(write):
    path = write("label | Group | numOtus | Otu1 / 0.03 | 007 | 1 | 5 / 0.05 | 007 | 1 | 6")
    with pytest.raises(FewmarkError, match=r"'0\.03', '0\.05'; choose one with --rank"):
        read_table(path)
    assert read_table(path, rank="0.05").to_dict() == {"Otu1": {"007": 6}}


def test_qiime_text_files_lose_their_taxonomy_and_types(load):
    table = "# Constructed from biom file / #OTU ID | 1 | 2 | taxonomy / o1 | 3 | 4 | k__B; p__F"
    cohort = load(
        table, "#SampleID | label | age / #q2:types | categorical | numeric / 1 | no | 5 / 2 | yes | 6"
    )
    assert cohort.table.to_frame().to_dict() == {"o1": {"1": 3, "2": 4}}
    assert (list(cohort.annotations["age"]), cohort.left_out) == ([5, 6], {})


def test_excel_is_found_below_a_title_on_a_later_sheet(tmp_path, features):
    features = features.round(10)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(["Notes", "on the study"]).to_excel(book, sheet_name="about", index=False, header=False)
        features.to_excel(book, sheet_name="data", startrow=2, startcol=1)
        book.sheets["data"]["B1"] = "Table S2"
    assert_same(read_table(tmp_path / "t.xlsx"), features)


@pytest.mark.parametrize(
    "saved", [lambda f: f, lambda f: f.reset_index(), lambda f: f.T.rename_axis("feature")]
)
def test_parquet_is_read_with_or_without_an_index(tmp_path, features, saved):
    saved(features).to_parquet(tmp_path / "t.parquet")
    assert_same(read_table(tmp_path / "t.parquet"), features)


def test_parquet_ids_stored_as_a_range_are_kept(tmp_path, features):
    features.set_axis(pd.RangeIndex(5, 13, name="sample_id")).to_parquet(tmp_path / "t.parquet")
    assert list(read_table(tmp_path / "t.parquet").index) == [str(i) for i in range(5, 13)]


def test_parquet_over_the_limit_is_refused(tmp_path, features, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 20)
    features.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(FewmarkError, match="32 cells; the limit is 20"):
        read_table(tmp_path / "t.parquet")


def test_anndata_stays_sparse_and_brings_its_labels(tmp_path, features, samples):
    anndata = pytest.importorskip("anndata")
    ids = pd.Index(list(features.index[::-1]), dtype=object)
    obs = pd.DataFrame({"label": samples["label"].to_numpy()[::-1]}, ids)
    var = pd.DataFrame(index=pd.Index(list(features), dtype=object))
    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(csr_matrix(features.loc[ids]), obs, var).write_h5ad(tmp_path / "t.h5ad")
    (cohort,) = load_cohorts([tmp_path / "t.h5ad"], Settings.from_options())[1]
    assert cohort.table.is_sparse
    assert_same(cohort.table.to_frame(), features)
    assert list(cohort.design.outcome.target) == list(samples["label"])


@pytest.mark.parametrize("kind", ["json", "hdf5", "qza"])
def test_biom_stays_sparse_and_brings_its_labels(tmp_path, kind):
    biom, h5py = pytest.importorskip("biom"), pytest.importorskip("h5py")
    metadata = [{"label": "case"}, {"label": "control"}]
    table = biom.Table(np.array([[0, 2], [3, 0], [5, 7]]), ["o1", "o2", "o3"], ["s1", "s2"], None, metadata)
    (tmp_path / "json").write_text(table.to_json("test"))
    with h5py.File(tmp_path / "hdf5", "w") as file:
        table.to_hdf5(file, "test")
    with zipfile.ZipFile(tmp_path / "qza", "w") as archive:
        archive.write(tmp_path / "hdf5", "0a1b/data/feature-table.biom")
    (cohort,) = load_cohorts([tmp_path / kind], Settings.from_options())[1]
    assert cohort.table.is_sparse
    assert (cohort.table.dense().tolist(), list(cohort.design.outcome.target)) == (
        [[0, 3, 5], [2, 0, 7]],
        [1, 0],
    )


def test_a_folder_of_kreview_matrices_needs_no_options(tmp_path, features):
    matrix = features.reset_index().assign(**dict.fromkeys(sorted(kreview.METADATA - {"sample_id"}), 1))
    matrix = matrix.assign(
        SAMPLE_ID=list("ABCDEFGH"),
        label=[
            *("True ctDNA+", "Possible ctDNA+", "Possible ctDNA−", "Healthy Normal"),
            *("Healthy Normal", "True ctDNA+", "Undetermined", "Insufficient Data"),
        ],
        PATIENT_ID=["p1", "p1", "p2", None, None, "p3", "p4", "p5"],
        split=["train"] * 4 + ["test", "test", "train", "exclude"],
        CANCER_TYPE="Lung",
        remark=["1"] + ["fine"] * 7,
    )
    matrix[sorted(matrix)].to_parquet(tmp_path / "fsc_matrix.parquet")
    matrix.drop(columns=["a", "b"])[::-1].to_parquet(tmp_path / "wps_matrix.parquet", index=False)
    matrix.to_parquet(tmp_path / "super_matrix.parquet")
    fsc, wps = load_cohorts([tmp_path], Settings.from_options())[1]
    assert (fsc.name, list(fsc.table.features), wps.name, list(wps.table.features)) == (
        "fsc",
        [*"abc"],
        "wps",
        ["c"],
    )
    assert list(wps.design.outcome.target) == [1, 1, 0, 0, 0, 1]
    assert list(wps.design.outcome.healthy) == [0, 0, 0, 1, 1, 0]
    assert list(wps.is_test) == [0, 0, 0, 0, 1, 1]
    assert wps.design.n_subjects == 5
    assert (wps.roles.cancer_type, wps.roles.assay) == ("CANCER_TYPE", "access_version")
    assert (list(wps.table.samples[6:]), wps.left_out) == (["s6"], {"marked exclude in the split": ("s7",)})
    assert not {"SAMPLE_ID", "PATIENT_ID", "filename", "label", "split"} & set(wps.annotations)
