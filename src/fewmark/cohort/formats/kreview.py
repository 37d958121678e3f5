"""kreview's matrices: features beside a fixed set of metadata columns."""

from pathlib import Path

import pandas as pd

FORMAT = "kreview matrix"
SUFFIX = "_matrix.parquet"
METADATA = frozenset(
    {"SAMPLE_ID", "sample_id", "PATIENT_ID", "CANCER_TYPE", "CANCER_TYPE_DETAILED", "ONCOTREE_CODE"}
    | {"SAMPLE_TYPE", "GENE_PANEL", "label", "split", "access_version", "assay", "filename"}
    | {"total_fragments_pf", "has_impact_match", "has_snv", "has_sv", "has_cna", "has_paired_impact"}
    | {"max_vaf", "mean_vaf", "std_vaf", "n_impact_confirmed", "n_somatic_snvs", "n_total_somatic_snvs"}
    | {"n_somatic_svs", "n_cna_events", "n_ch_variants", "n_non_ch_variants", "min_vaf_used"}
    | {"min_variants_used"}
)
_TELLTALES = {
    "access_version",
    "total_fragments_pf",
    "has_impact_match",
    "n_impact_confirmed",
    "min_vaf_used",
}


def matches(path: Path, columns: pd.Index) -> bool:
    """By its name and label, or, where it was saved in another way, by columns that only kreview writes."""
    return (path.name.endswith(SUFFIX) and "label" in columns) or not _TELLTALES.isdisjoint(columns)


def matrices_in(folder: Path) -> list[Path]:
    """One file per evaluator. The fused matrices only repeat the others."""
    fused = ("super" + SUFFIX, "stacking" + SUFFIX)
    return [
        path for path in sorted(folder.glob("*" + SUFFIX)) if path.name not in fused and path.name[0] != "."
    ]
