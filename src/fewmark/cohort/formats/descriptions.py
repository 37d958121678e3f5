"""The columns that describe features, in a table of any layout with a row per feature."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.names import key

# These are matched against `names.key`. No table with a row per sample has the first kind.
_OF_FEATURES_ONLY = re.compile(
    r"(row|average|mean|med|precursor|calc)?(mz|masstocharge)(med|min|max|mean|ratio)?"
    r"|(row|average|mean|med)?retention(time|index)(min|minutes|s|sec|seconds)?|(average)?rt(med|min|max|sec)"
    r"|chr|chrom|chromosome|seqnames?|strand"
)
_OF_FEATURES = re.compile(
    # Mass spectrometry
    r"(row|average|mean|med)?(rt|ri)|ccs|charge|adduct|isotopes?|npeaks|pcgroup|peakidx|mslevel|formula"
    r"|(neutral|exact|monoisotopic|molecular|calc)?(mass|mw|weight)(k?da)?|molweight(kda)?|calcpi|ppm"
    r"|(n|num|number|numberof|no|total)?(razor)?(unique)?(peptides?|psms?|proteins|aas|sequences)(counts?)?"
    r"|(sequence)?coverage|(sumpep)?score(sequest\w*|mascot\w*)?|intensity|ibaq"
    # Positions and sizes
    r"|(gene|tx|chrom|transcript)?(start|end|stop)(pos|position|bp)?|pos|position|width|size|gc(content)?"
    r"|(gene|transcript|protein|sequence|effective|eff|exon)?(length|len)(bp|kb)?"
    # Other names of the feature
    r"|(ncbi)?tax(on|onomy)?id|(entrez|ncbi)(gene)?(id)?|gene(id|name|names|symbol|type|biotype)|symbol"
    r"|(pubchem|hmdb|kegg|chebi|comp|chem|chemical|alignment|row|peak|compound)c?id|pubchem|cas"
    r"|description|taxonomy|confidence|pathwaysortorder"
    # Statistics over the samples
    r"|(exp|adj|adjusted)?[pq]val(ue)?(combined)?|padj|fdr|log2?(fc|foldchange|cpm)|foldchange|basemean"
    r"|aveexpr|lfcse|mean|average|median|sd|stdev|cv|rsd|prevalence"
    r"|stat|statistic|[tzf](stat|value|score)|vip(score)?|fc|max|min|maximum|minimum|total|sum|sem|variance"
    r"|(mean|average|avg|median|stdev|rsd)[a-z]+|[a-z]+(mean|average|avg|median|stdev|rsd)"
    r"|(sd|sem|cv)(qc|cases?|controls?)|(qc|cases?|controls?)(sd|sem|cv)"
    # The units of one sample's own file
    r"|tpm|fpkm|rpkm|numreads|estcounts|expectedcount"
)
# These could name samples, except beside a column that only a table of tests has.
_LETTERS_BESIDE = {"aveexpr": ("t", "b", "f"), "logcpm": ("lr", "f"), "vip": ("p", "q"), "fc": ("p", "q")}
_ALL = re.compile(f"{_OF_FEATURES_ONLY.pattern}|{_OF_FEATURES.pattern}")


def describe_features(columns: Iterable[str]) -> NDArray[np.bool_]:
    """
    >>> describe_features(["m/z", "RT [min]", "Length", "S1"]).tolist()
    [True, True, True, False]
    """
    keys = [key(name) for name in columns]
    letters = {letter for sign, some in _LETTERS_BESIDE.items() if sign in keys for letter in some}
    return np.array([name in letters or bool(_ALL.fullmatch(name)) for name in keys], dtype=bool)


def sign_of_features_in_rows(columns: Iterable[str]) -> str | None:
    return next((name for name in columns if _OF_FEATURES_ONLY.fullmatch(key(name))), None)
