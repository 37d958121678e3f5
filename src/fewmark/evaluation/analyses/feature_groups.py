"""Groups of features, and the subsets of them that an ablation compares."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from fewmark.metrics.estimate import Positions

OTHER = "other"
# Measures that cfDNA fragmentomics tables put at one end of a column's name. The first match wins.
SUFFIXES = (
    *("ultra_short_ratio", "core_short_ratio", "mono_nucl_ratio", "di_nucl_ratio", "long_ratio"),
    *("normalized_depth", "normalized_depth_cv", "mean_size", "z_score", "spectral_dominant_freq"),
    *("peak_valley", "143_166_ratio", "bimodality_index", "top10_concentration", "purine_pyrimidine_ratio"),
    *("dnase1l3_score", "shannon_entropy", "variance_across_genes", "fsr_gw_median", "fsr_gw_std"),
    *("OCF", "ocf_z", "entropy", "count", "mean", "median", "std", "cv", "mad"),
)
PREFIXES = {"bpmotif_": "breakpoint_motif", "mds_gw_": "mds_genomewide", "global_": "global_aggregate"}
SMALLEST_SHARE = 0.1


def feature_groups(features: pd.Index, annotations: pd.DataFrame | None = None) -> dict[str, Positions]:
    """By the annotation table's `group`; else by suffix; else by prefix.

    >>> feature_groups(pd.Index(["a_count", "a_gc", "b_gc", "age"]))
    {'count': array([0]), 'gc': array([1, 2]), 'other': array([3])}
    """
    names = _annotated(features, annotations) or _by_suffix(features)
    if annotations is None and len(set(names)) == 1:
        names = _shared_words(features, r"^([^_]+)_")
    return {name: np.flatnonzero(np.array(names) == name) for name in sorted(set(names))}


def subsets(groups: dict[str, Positions]) -> dict[str, Positions]:
    """All the groups, each alone, and all but each, without repeats.

    >>> list(subsets({"a": np.array([0]), "b": np.array([1])}))
    ['ALL', 'a', 'b']
    """
    everything = np.sort(np.concatenate(list(groups.values())))
    alone = {
        (f"only_{name}" if name == "ALL" or name.startswith("no_") else name): groups[name] for name in groups
    }
    without = {f"no_{name}": np.setdiff1d(everything, columns) for name, columns in groups.items()}
    distinct: dict[bytes, tuple[str, Positions]] = {}
    for name, columns in ({"ALL": everything} | alone | without).items():
        if len(columns):
            distinct.setdefault(columns.tobytes(), (name, columns))
    return dict(distinct.values())


def _annotated(features: pd.Index, annotations: pd.DataFrame | None) -> list[str] | None:
    if annotations is None or "group" not in annotations:
        return None
    return [
        OTHER if pd.isna(group) or group == "" else str(group)
        for group in annotations["group"].reindex(features)
    ]


def _by_suffix(features: pd.Index) -> list[str]:
    common = _shared_words(features, r"_([^_]*[^\W\d_][^_]*)$")
    return [_known_measure(feature) or word for feature, word in zip(features, common, strict=True)]


def _known_measure(feature: str) -> str | None:
    by_suffix = (suffix for suffix in SUFFIXES if feature.endswith(f"_{suffix}"))
    by_prefix = (group for prefix, group in PREFIXES.items() if feature.startswith(prefix))
    return next(by_suffix, None) or next(by_prefix, None)


def _shared_words(features: pd.Index, pattern: str) -> list[str]:
    """The part of each name that `pattern` finds, where enough features share it to be a kind of measure."""
    words = [found[1] if (found := re.search(pattern, feature)) else OTHER for feature in features]
    counts, fewest = Counter(words), max(2, SMALLEST_SHARE * len(features))
    return [word if counts[word] >= fewest else OTHER for word in words]
