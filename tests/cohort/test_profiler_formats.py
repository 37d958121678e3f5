"""The less usual files of MetaPhlAn, HUMAnN, mothur and QIIME 2, and names for their features."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from fewmark import fit, predict
from fewmark.cohort.files import read_study
from fewmark.cohort.origin import origin_of
from fewmark.cohort.reading import read_feature_file, read_sample_table, read_table
from fewmark.errors import FewmarkError
from fewmark.settings.inputs import InputSettings

GTDB = (
    "{} | a | b / UNCLASSIFIED | 99.5 | 20 / d__B | 0.5 | 80 / d__B;p__F | 0.5 | 80 / "
    "d__B;p__F;g__G | 0.5 | 80 / d__B;p__F;g__G;s__G x | 0.2 | 80 / d__B;p__F;g__G;s__G y | 0.3 | 0"
)


@pytest.mark.parametrize("header", ["clade_name", "taxon"])
def test_a_gtdb_profile_is_read_one_rank_at_a_time(write, header):
    path = write(GTDB.format(header))
    assert read_table(path).loc["a"].to_dict() == {"d__B;p__F;g__G;s__G x": 0.2, "d__B;p__F;g__G;s__G y": 0.3}
    assert list(read_table(path, rank="phylum")) == ["d__B;p__F"]


def test_qiime_s_lineages_that_stop_early_are_all_features(write):
    path = write(
        "taxon | a | b / d__B;p__F | 1 | 2 / d__B;p__F;g__G | 30 | 40 / d__B;p__F;g__G;s__x | 50 | 60"
    )
    assert read_table(path).loc["a"].tolist() == [1, 30, 50]


def test_a_kingdom_under_the_domain_and_ranks_between_are_not_mixed_in(write):
    clades = ["d__B", "d__B|k__K", "d__B|k__K|p__F", "d__B|k__K|p__F|x__X", "d__B|k__K|p__F|x__X|s__x"]
    path = write("#Classification | a | b / " + " / ".join(f"{clade} | 5 | 6" for clade in clades))
    assert read_table(path).to_dict() == {clades[-1]: {"a": 5, "b": 6}}
    assert [list(read_table(path, rank=rank)) for rank in ("domain", "kingdom")] == [clades[:1], clades[1:2]]


def test_a_profile_of_group_representatives_has_a_cell_too_many(write):
    text = (
        "#SampleID | Metaphlan_Analysis / #clade_name | NCBI_tax_id | relative_abundance / "
        "UNCLASSIFIED | -1 | 30 |  / k__B|p__F | 2|3 | 70 / k__B|p__F|s__x | 2|3|4 | 70"
    )
    assert read_table(write(text, "p1.txt")).to_dict() == {"k__B|p__F|s__x": {"p1": 70}}


def test_a_frame_remembers_the_unclassified_share_until_its_values_change(write):
    table = read_table(write(GTDB.format("clade_name")))
    whole, holds = origin_of(table.iloc[:1, ::-1])
    assert (whole["UNCLASSIFIED"].to_dict(), holds) == ({"a": 99.5}, "abundances")
    for changed in (table / 100, np.log1p(table), table.iloc[:, :1], table.rename(index=str.upper)):
        whole, holds = origin_of(changed)
        assert (list(whole), holds) == (list(changed), "unknown")
    assert read_feature_file(table, InputSettings()).table.to_frame().sum(axis=1).tolist() == [100, 100]


def test_humann_4_s_raw_count_is_in_neither_features_nor_totals(write):
    path = write("# Gene Family HUMAnN v4 Adjusted CPMs | a | b / READS_UNMAPPED | 9e6 | 1e6 / U1 | 3 | 4")
    file = read_feature_file(path, InputSettings())
    assert file.table.to_frame().to_dict() == {"U1": {"a": 3, "b": 4}}
    assert "READS_UNMAPPED" in " ".join(file.notes)
    assert list(read_table(write("sample_id | READS_UNMAPPED | U1 / a | 9e6 | 3"))) == ["U1"]


@pytest.mark.parametrize(
    ("text", "name", "holds"),
    [
        ("# Pathway | a_Coverage / P1 | 0.5 / P2 | 0.5", "t.tsv", "measurements"),
        ("# Pathway | a / P1 | 0.5 / P2 | 0.5", "all_pathcoverage.tsv", "measurements"),
        ("# Pathway | a / UNMAPPED | 1 / P1 | 0.5 / P2 | 0.5", "t.tsv", "measurements"),
        ("# Pathway | a / P1 | 0.5 / P2 | 0.5", "t.tsv", "abundances"),
        ("# Pathway | a_Abundance / P1 | 50 / P2 | 0.5", "t.tsv", "abundances"),
    ],
)
def test_path_coverage_is_told_from_abundance(write, text, name, holds):
    assert read_feature_file(write(text, name), InputSettings()).holds == holds


def test_mothur_s_rows_end_early_at_a_greater_distance(write):
    text = (
        "label | Group | numOtus | Otu1 | Otu2 | Otu3 / 0.01 | a | 3 | 1 | 2 | 3 / "
        "0.03 | a | 2 | 3 | 3 / 0.03 | b | 2 | 4 | 0"
    )
    assert read_table(write(text), rank="0.03").to_dict() == {
        "Otu1": {"a": 3, "b": 4},
        "Otu2": {"a": 3, "b": 0},
    }
    assert read_table(write(text), rank="0.01").loc["a"].tolist() == [1, 2, 3]
    with pytest.raises(FewmarkError, match="row of 'b' has fewer counts"):
        read_table(write(text.removesuffix(" | 0")), rank="0.03")


@pytest.mark.parametrize(
    "text",
    [
        "#SampleID | label | notes / a | no / b | yes / c",
        'sample-id | label | notes / a | no | "two\nlines" / b | yes / c',
        "#SampleID | label / # coding | yes is a case / a | no / #d | no / b | yes / c |",
        "id | label / #q2:missing | INSDC:missing / a | no / b | yes / c | not provided",
        "id | Sample | label / a | t1 | no / b | t2 | yes / c | t3 |",
        "id | Sample | label / 1 | a | no / 2 | b | yes / 3 | c |",
    ],
)
def test_qiime_metadata_is_read_as_qiime_reads_it(write, text):
    assert read_sample_table(write(text))["label"].to_dict() == {"a": "no", "b": "yes", "c": None}


def test_a_short_row_of_a_feature_table_is_still_refused(write):
    with pytest.raises(FewmarkError, match="Line 3 has 2 cells"):
        read_table(write("id | a | b / s1 | 1 | 2 / s2 | 3 / s3 | 4 | 5"))


def test_the_simulated_files_of_the_profilers(shared):
    folder = shared / "formats/simulated"
    for name in ("metaphlan_gtdb_merged.txt", "mpa_style_with_kingdoms.txt"):
        assert read_table(folder / name).shape == (60, 40)
    assert read_table(folder / "mothur_two_distances.shared", rank="0.03").shape == (60, 25)
    assert read_table(folder / "metaphlan_group_representative.txt").to_numpy().sum() == pytest.approx(
        76.5166, abs=1e-3
    )
    for path in folder.glob("qiime2_*"):
        table = read_sample_table(path)
        assert table.index.str.fullmatch(r"S\d\d").all(), path
        assert table["label"].nunique() == 2, path


@pytest.mark.parametrize(
    "names",
    [
        "OTU | Size | Taxonomy / Otu0001 | 9 | Bacteria(100);Blautia(97); / Otu0002 | 5 | unknown(100);",
        "Feature ID,Taxon,Confidence / Otu01,k__B; p__F; g__Blautia; s__,0.9 / Otu02,Unassigned,0.5",
        "asv | Phylum | Genus | Species / Otu01 | F | Blautia | NA / Otu02 | NA | NA | NA",
        "probe | what / Otu01 | Blautia",
    ],
)
def test_names_go_beside_the_ids(write, names):
    table = read_table(
        write("sample_id | Otu01 | Otu02 / a | 1 | 2"), feature_names=write(names, "names.tsv")
    )
    assert table.loc["a"].to_dict() == {"Otu01 :: Blautia": 1, "Otu02": 2}


def test_names_come_from_a_taxonomy_artifact(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.qza", "w") as archive:
        archive.writestr("0a/data/taxonomy.tsv", "Feature ID\tTaxon\nf1\tg__Blautia; s__obeum\n")
    assert list(read_table(write("sample_id | f1 / a | 1"), feature_names=tmp_path / "t.qza")) == [
        "f1 :: Blautia obeum"
    ]


def test_names_that_fit_nothing_are_refused(write):
    table = write("sample_id | f1 / a | 1")
    with pytest.raises(FewmarkError, match=r"names\.tsv: It names none of the features"):
        read_table(table, feature_names=write("id | name / g1 | x", "names.tsv"))
    with pytest.raises(FewmarkError, match=r"names\.tsv: .* a column called name or taxonomy"):
        read_table(table, feature_names=write("id | p | q / f1 | x | y", "names.tsv"))


def test_a_signature_with_names_scores_a_table_of_bare_ids(write, tmp_path):
    rng = np.random.default_rng(0)
    ids = pd.Index([f"s{i:02}" for i in range(60)], name="sample_id")
    counts = pd.DataFrame(rng.poisson(80, (60, 12)) * (rng.random((60, 12)) > 0.2), ids).add_prefix("Otu")
    labels = pd.DataFrame({"label": [0, 1] * 30}, ids)
    counts["Otu3"] += 200 * labels["label"]
    table, samples = write(counts), write(labels, "samples.tsv")
    taxonomy = "OTU | Taxonomy / " + " / ".join(f"Otu{i} | Bacteria;Genus{i};" for i in range(12))
    names = write(taxonomy, "names.tsv")
    named = fit(table, tmp_path / "named", samples=samples, feature_names=names, max_features=1).signature
    bare = fit(table, tmp_path / "bare", samples=samples, max_features=1).signature
    assert "Otu3 :: Genus3" in str(named.card())
    expected = predict(bare, table).table["score"].tolist()
    for new, options in [
        (table, {}),
        (table, {"feature_names": names}),
        (counts, {}),
        (write(counts.T.rename_axis("x"), "t.tsv"), {}),
    ]:
        assert predict(named, new, **options).table["score"].tolist() == pytest.approx(expected)
    with pytest.raises(FewmarkError, match="'Otu3 :: Genus3' is 'Otu3 :: Other' here"):
        predict(named, table, feature_names=write(taxonomy.replace("Genus3", "Other"), "other.tsv"))
    held_out = InputSettings(
        samples=samples, feature_names=names, test_features=write(counts[40:], "test.tsv")
    )
    (assay,) = read_study(write(counts[:40], "train.tsv"), held_out).assays
    assert assay.table.to_frame()["Otu3 :: Genus3"].tolist() == counts["Otu3"].tolist()
