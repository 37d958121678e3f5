"""The tables of proteomics, metabolomics and RNA-seq tools. ' | ' is a tab and ' / ' a line end."""

import json

import numpy as np
import pandas as pd
import pytest

from fewmark.cohort.files import read_new_samples, read_study
from fewmark.cohort.reading import read_feature_file, read_table
from fewmark.errors import FewmarkError
from fewmark.settings.inputs import InputSettings

# Each holds the features P1 and P2 of the samples a and b, with the values 1, 2 and 3, 4.
TOOLS = {
    "MaxQuant": (
        "intensities",
        "Protein IDs | Peptides a | Intensity | Intensity a | Intensity b | LFQ intensity a | LFQ intensity b"
        " | Reverse | Potential contaminant | id / P1 | 7 | 9 | 8 | 8 | 1 | 2 | | | 0 / "
        "X1 | 7 | 9 | 8 | 8 | 5 | 5 | + | | 1 / X2 | 7 | 9 | 8 | 8 | 5 | 5 | | + | 2 / "
        "P2 | 7 | 9 | 8 | 8 | 3 | 4 | | | 3",
    ),
    "MaxQuant without LFQ, through R": (
        "intensities",
        "Protein.IDs | iBAQ.a | Intensity.a | Intensity.b / P1 | 9 | 1 | 2 / P2 | 9 | 3 | 4",
    ),
    "MaxQuant with a row of totals": (
        "intensities",
        "Protein IDs | LFQ intensity a | LFQ intensity b | Decoy / P1 | 1 | 2 | / P2 | 3 | 4 | / "
        "X | 5 | 5 | + / Total | 9 | 11 |",
    ),
    "MaxQuant peptides": (
        "intensities",
        "Sequence | Leading razor protein | Mass | Intensity a | Intensity b / P1 | Q | 9 | 1 | 2 / "
        "P2 | Q | 9 | 3 | 4",
    ),
    "FragPipe": (
        "intensities",
        "Protein | Protein ID | Entry Name | a Intensity | b Intensity | a MaxLFQ Intensity | "
        "b MaxLFQ Intensity | a MaxLFQ Total Intensity / P1 | x | x | 9 | 9 | 1 | 2 | 8 / "
        "contam_X | y | y | 9 | 9 | 5 | 5 | 8 / P2 | z | z | 9 | 9 | 3 | 4 | 8",
    ),
    "FragPipe without quantification": (
        "abundances",
        "Protein | Protein ID | Entry Name | Combined Spectral Count | a Spectral Count | b Spectral Count | "
        "a Unique Spectral Count | a Intensity | b Intensity / P1 | x | x | 3 | 1 | 2 | 1 | 0 | 0 / "
        "P2 | z | z | 7 | 3 | 4 | 1 | 0 | 0",
    ),
    "FragPipe TMT": (
        "measurements",
        "Index | NumberPSM | MaxPepProb | ReferenceIntensity | a | b / P1 | 9 | 1 | 20 | 1 | 2 / "
        "P2 | 9 | 1 | 20 | 3 | 4",
    ),
    "DIA-NN": (
        "intensities",
        "Protein.Group | Genes | First.Protein.Description | N.Sequences | N.Proteotypic.Sequences | "
        r"D:\runs\a.raw | /data/b.d / P1 | G | | 9 | 9 | 1 | 2 / P2 | 7 | | 9 | 9 | 3 | 4",
    ),
    "DIA-NN genes": (
        "intensities",
        "Genes | N.Sequences | a.mzML | b.mzML / P1 | 9 | 1 | 2 / P2 | 9 | 3 | 4",
    ),
    "DIA-NN precursors": (
        "intensities",
        "Protein.Group | Genes | Proteotypic | Precursor.Charge | Precursor.Id | a.raw | b.raw / "
        "Q | G | 1 | 2 | P1 | 1 | 2 / Q | G | 1 | 2 | P2 | 3 | 4",
    ),
    "Spectronaut": (
        "intensities",
        "PG.Qvalue | PG.ProteinGroups | [1] a.raw.PG.IBAQ | [1] a.raw.PG.Quantity | X.2..b.htrms.PG.Quantity"
        " / 0.1 | P1 | 9 | 1 | 2 / 0.2 | P2 | 9 | 3 | 4",
    ),
    "Spectronaut long": (
        "intensities",
        "R.FileName | PG.ProteinGroups | PG.Quantity | EG.IsDecoy / a | P1 | 1 | False / "
        "a | P1 | 1 | False / b | P2 | 4 | False / a | P2 | 3 | False / b | P1 | 2 | False / "
        "b | X | 9 | True",
    ),
    "MZmine": (
        "intensities",
        "row ID,row m/z,row retention time,a.mzML Peak height,a.mzML Peak area,b.mzXML filtered Peak area, / "
        "P1,99.5,7.5,9,1,2, / P2,98.5,7.5,9,3,4,",
    ),
    "MZmine 3": (
        "intensities",
        "id,area,mz,datafile:a.mzML:rt,datafile:a.mzML:area,datafile:b.mzML:area / P1,9,9.5,9,1,2 / "
        "P2,9,8.5,9,3,4",
    ),
    "featureCounts": (
        "abundances",
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" / '
        "Geneid | Chr | Start | End | Strand | "
        "Length | gene_name | out/a/Aligned.sortedByCoord.out.bam | out/b.markdup.sorted.bam / "
        "P1 | 1;1 | 5;9 | 7;12 | +;+ | 7 | 7 | 1 | 2 / P2 | 2 | 5 | 9 | - | 5 | G | 3 | 4",
    ),
    "GCT 1.2": ("unknown", "#1.2 / 2 | 2 / Name | Description | a | b / P1 | 9 | 1 | 2 / P2 | 9 | 3 | 4"),
    "GCT 1.3": (
        "unknown",
        "#1.3 / 2 | 2 | 1 | 1 / id | cluster | a | b / dose | na | 10 | -666 / "
        "P1 | 9 | 1 | 2 / P2 | 9 | 3 | 4",
    ),
    "MetaboAnalyst": ("intensities", "Samples,a,b / Class,0,1 / P1,1,2 / P2,3,4"),
    "Progenesis": (
        "intensities",
        ",,,Normalised abundance,,Raw abundance, / ,,,x,y,x,y / Compound,m/z,Identifications,a,b,a,b / "
        "P1,9.5,0,1,2,8,8 / P2,9.5,0,3,4,8,8",
    ),
    "Olink long": (
        "measurements",
        "SampleID;SampleType;OlinkID;Assay;AssayType;LOD;NPX / a;SAMPLE;OID1;P1;assay;9;1,0 / "
        "b;SAMPLE;OID1;P1;assay;9;2 / a;SAMPLE;OID2;P2;assay;9;3 / b;SAMPLE;OID2;P2;assay;9;4 / "
        "a;SAMPLE;OID3;X;ext_ctrl;9;5 / c;PLATE_CONTROL;OID1;P1;assay;9;6 / "
        "c;PLATE_CONTROL;OID1;P1;assay;9;7",
    ),
    "Olink wide": (
        "measurements",
        "study;NPX Signature;;;; / NPX data;;;;; / Panel;I;I;I;I;I / "
        "Assay;P1;P2;Det Ctrl;Plate ID;QC Deviation from median / Uniprot ID;Q1;Q2;;;Det Ctrl / "
        "OlinkID;OID1;OID2;;; / ;;;;; / a;1;3;9;1;0.1 / b;2;4;9;2;0.2 / CONTROL_SAMPLE 1;5;5;9;1;0.1 / "
        ";;;;; / LOD;1;1;;; / Missing Data freq.;0%;5%;;; / Normalization;IPC;IPC;;;",
    ),
    "SomaScan": (
        "measurements",
        "^HEADER / !Version | 1.2 / ^COL_DATA / !Name | SeqId | Type / !Type | String | String / ^ROW_DATA / "
        "!Name | SampleId | SampleType | Age / !Type | String | String | String / ^TABLE_BEGIN / "
        " | | | SeqId | P1 | P2 | X /  | | | Type | Protein | Protein | Spuriomer / "
        "SampleId | SampleType | Age / a | Sample | 50 | | 1 | 3 | 9 / b | Sample | 60 | | 2 | 4 | 9 / "
        "c | Buffer | | | 5 | 5 | 9",
    ),
    "SomaScan saved from R": (
        "measurements",
        "SlideId,SampleId,SampleType,NormScale_20,seq.1000.1,seq.1000.2 / 7,a,Sample,0.9,1,3 / "
        "7,b,Sample,1.1,2,4 / 7,c,QC,1,5,5 / 8,c,QC,1,6,6",
    ),
    "an unknown tool": (
        "unknown",
        "compound | m/z | RT [min] | Length | p-value | a | b / P1 | 9.5 | 1.5 | 9 | 0.1 | 1 | 2 / "
        "P2 | 8.5 | 2.5 | 9 | 0.2 | 3 | 4",
    ),
}
SEQ_IDS = {"seq.1000.1": "P1", "seq.1000.2": "P2"}
VALUES = {"P1": {"a": 1, "b": 2}, "P2": {"a": 3, "b": 4}}


@pytest.fixture
def file_of(write):
    def file_of(tool):
        if tool == "SomaScan":
            pytest.importorskip("somadata")
        return write(TOOLS[tool][1].replace("| / ", "|  / "))

    return file_of


@pytest.fixture
def labels(write):
    return write("sample_id | label / a | 0 / b | 1", "samples.tsv")


@pytest.mark.parametrize("tool", TOOLS)
def test_only_the_samples_values_are_read_and_plain_ids_match(file_of, labels, tool):
    study = read_study(file_of(tool), InputSettings(samples=labels))
    (assay,) = study.assays
    assert assay.table.to_frame().rename(columns=SEQ_IDS).to_dict() == VALUES
    assert (assay.holds, study.left_out) == (TOOLS[tool][0], {})


@pytest.mark.parametrize("tool", TOOLS)
def test_the_same_values_come_without_a_sample_table(file_of, tool):
    table = read_table(file_of(tool)).rename(columns=SEQ_IDS)
    assert (list(table), table.to_numpy().tolist()) == (["P1", "P2"], [[1, 3], [2, 4]])


def test_the_tools_own_files_have_their_samples_and_values(shared):
    pytest.importorskip("somadata")
    left_out = {"maxquant": (0, 5), "fragpipe": (0, 3), "somascan": (1, 0), "olink/npx_long": (2, 3)}
    kept = {
        "maxquant": ("Adnp_IP05", "Protein IDs", "LFQ intensity Adnp_IP05"),
        "fragpipe": ("Adnp_IP05", "Protein", "Adnp_IP05 MaxLFQ Intensity"),
    }
    for entry in json.loads((shared / "formats/expected-assays.json").read_text()):
        name, check = entry["file"], entry["check"]
        path = shared / "formats" / name
        if name.startswith("kraken2"):
            with pytest.raises(FewmarkError, match="Kraken's report of one sample"):
                read_table(path)
            continue
        table = read_table(path)
        rows, columns = next((counts for tool, counts in left_out.items() if name.startswith(tool)), (0, 0))
        assert table.shape == (entry["n_samples"] - rows, entry["n_features"] - columns), name
        if path.parent.name in kept:  # the checked protein is a contaminant
            sample, ids, values = kept[path.parent.name]
            written = pd.read_csv(path, sep="\t", index_col=ids, float_precision="round_trip")[values]
            assert table.loc[sample].to_dict() == written[table.columns].to_dict()
        else:
            assert table.loc[check["sample"], check["feature"]] == check["value"], name
        study = read_study(path, InputSettings(samples=shared / "formats" / entry["samples_file"]))
        assert len(study.annotations) == len(table), name


@pytest.mark.parametrize(
    ("tool", "note"),
    [
        ("MaxQuant", "decoys or contaminants (2): 'X1', 'X2'"),
        ("MaxQuant", "LFQ intensities"),
        ("SomaScan", "SampleType is 'Buffer'"),
        ("SomaScan", "control reagents (1): 'X'"),
        ("Olink long", "control assays: 'X'"),
        ("Olink wide", "controls: 1 samples"),
        ("an unknown tool", "Not read as samples: 'm/z', 'RT [min]', 'Length', 'p-value'"),
    ],
)
def test_what_is_left_out_is_said(file_of, tool, note):
    assert note in " ".join(read_feature_file(file_of(tool), InputSettings()).notes)


@pytest.mark.parametrize(
    ("tool", "column", "cells"),
    [
        ("GCT 1.3", "dose", ["10", None]),
        ("SomaScan", "Age", ["50", "60"]),
        ("Olink wide", "Plate ID", ["1", "2"]),
        ("Olink long", "SampleType", ["SAMPLE", "SAMPLE"]),
    ],
)
def test_what_a_format_knows_of_the_samples_becomes_annotations(file_of, tool, column, cells):
    assert read_feature_file(file_of(tool), InputSettings()).annotations[column].tolist() == cells


@pytest.mark.parametrize("text", [TOOLS["MetaboAnalyst"][1], "Sample,Class,P1,P2 / a,0,1,3 / b,1,2,4"])
def test_metaboanalyst_brings_its_classes_which_are_no_feature(load, text):
    cohort = load(text)
    assert cohort.table.to_frame().to_dict() == VALUES
    assert list(cohort.design.outcome.target) == [0, 1]


def test_the_sample_table_may_name_the_columns_in_full(file_of, write):
    samples = write("sample_id | label / LFQ intensity a | 0 / LFQ intensity b | 1", "samples.tsv")
    (assay,) = read_study(file_of("MaxQuant"), InputSettings(samples=samples)).assays
    assert assay.table.to_frame()["P1"].to_dict() == {"LFQ intensity a": 1, "LFQ intensity b": 2}


def test_a_sample_that_is_called_like_a_description_stays_if_it_is_listed(load):
    cohort = load("gene | RT | MW | length / g | 1 | 2 | 3", "sample_id | label / RT | 0 / MW | 1")
    assert cohort.table.to_frame().to_dict() == {"g": {"MW": 2, "RT": 1}}


def test_plain_names_are_not_taken_for_files(write, labels):
    genes = write("Genes | p1.a | p1.b | p1.d / g | 1 | 2 | 3")
    assert list(read_table(genes, features_in="rows")["g"]) == [1, 2, 3]
    study = read_study(write("gene | a | 1204/b / g | 1 | 2"), InputSettings(samples=labels))
    assert study.left_out["not in the sample table"] == ("1204/b",)


def test_two_files_of_one_name_are_not_guessed_between(write, labels):
    with pytest.raises(FewmarkError, match=r"'x/a.bam', 'y/a.bam' could each be the sample 'a'"):
        read_study(write("gene | x/a.bam | y/a.bam | b / g | 1 | 2 | 3"), InputSettings(samples=labels))


def test_spectronaut_s_filtered_cells_are_gaps(write):
    table = read_table(write("PG.ProteinGroups | a.PG.Quantity | b.PG.Quantity / P1 | Filtered | 2"))
    np.testing.assert_array_equal(table["P1"], [np.nan, 2])


def test_maxquant_s_channels_are_read_by_experiment(write):
    text = (
        "Protein IDs | Reporter intensity corrected 1 | Reporter intensity corrected 1 x | "
        "Reporter intensity corrected 1 y | Reporter intensity count 1 x | Intensity x / "
        "P1 | 3 | 1 | 2 | 9 | 9"
    )
    assert read_table(write(text)).to_dict() == {"P1": {"1 x": 1, "1 y": 2}}


def test_proteome_discoverer_s_normalized_abundances_are_read(write):
    text = (
        "Accession | # PSMs | Abundance: F1: Sample | Abundances (Normalized): F1: Sample | Contaminant / "
        "P1 | 9 | 8 | 1 | FALSE / X | 9 | 8 | 5 | TRUE"
    )
    assert read_table(write(text)).to_dict() == {"P1": {"F1: Sample": 1}}


def test_olink_s_parquet_brings_its_subjects(tmp_path):
    long = pd.DataFrame({"SampleID": [*"abab"], "Assay": ["P1", "P1", "P2", "P2"], "NPX": [1.0, 2, 3, 4]})
    long.assign(Subject=[7, 8, 7, 8], LOD=[1, 1, 2, 2]).to_parquet(tmp_path / "t.parquet")
    file = read_feature_file(tmp_path / "t.parquet", InputSettings())
    assert file.table.to_frame().to_dict() == VALUES
    assert file.annotations.to_dict() == {"Subject": {"a": "7", "b": "8"}}


def test_intensities_that_were_logged_are_measurements(write):
    path = write("Protein IDs | LFQ intensity a | LFQ intensity b / P1 | -1.5 | 0")
    assert read_feature_file(path, InputSettings()).holds == "measurements"


def test_a_protein_on_two_olink_panels_keeps_its_name_in_a_table_of_one(write):
    both = "SampleID,OlinkID,Assay,NPX / a,OID1,IL6,1 / a,OID2,IL6,2"
    assert read_table(write(both)).loc["a"].to_dict() == {"IL6_OID1": 1, "IL6_OID2": 2}
    one = write("SampleID,OlinkID,Assay,NPX / a,OID2,IL6,2")
    (assay,) = read_new_samples(one, InputSettings(), ["IL6_OID2"]).assays
    assert assay.table.to_frame().to_dict() == {"IL6_OID2": {"a": 2}}


def test_a_study_s_own_control_group_is_no_olink_control(write):
    text = "SampleID,Sample_Type,OlinkID,Assay,NPX / a,control,OID1,P1,1 / b,case,OID1,P1,2"
    assert read_table(write(text)).to_dict() == {"P1": VALUES["P1"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SampleID,OlinkID,Assay,NPX / a,OID1,P,1 / a,OID1,P,2", "'a' has two values of NPX for 'OID1'"),
        (
            "Protein IDs | LFQ intensity a | iBAQ a / P1 | 1,234,567 | 5",
            "no column of numbers|thousands|no samples",
        ),
        (TOOLS["GCT 1.3"][1].replace("2 | 2 | 1", "2 | 3 | 1"), "promises 2 features and 3 samples"),
        ("Run | Protein.Group | Genes | Precursor.Id | PG.MaxLFQ / a | P | G | x | 1", "pg_matrix.tsv"),
        (" 99.97 | 62 | 62 | U | 0 | unclassified /   0.03 | 1 | 0 | R | 1 | root", "Kraken's report"),
        (
            "Name | Length | EffectiveLength | TPM | NumReads / "
            + " / ".join(f"t{i} | 9 | 8 | 1 | 2" for i in range(6)),
            "are no samples. Expected is one row",
        ),
        (
            " | Class | x | y /  | Injection order | 1 | 2 / "
            "Alignment ID | MS/MS spectrum | a | b / 0 | | 1 | 2",
            "MS-DIAL",
        ),
        ("sample_id | protein | value / a | P1 | 1 / a | P2 | 2", "twice: 'a'. Expected is one row"),
        ("rt | mz | a | b / 1.5 | 99.5 | 1 | 2 / 2.5 | 98.5 | 3 | 4", "'mz' describes features"),
    ],
)
def test_what_cannot_be_read_is_refused_with_what_was_expected(write, text, message):
    with pytest.raises(FewmarkError, match=f"table.tsv: .*({message})"):
        read_table(write(text))
