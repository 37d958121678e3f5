"""Columns whose names say that they are not the assay's biology."""

import re

import numpy as np
import pandas as pd

from fewmark.metrics.estimate import Flags


def _any_of(*patterns: str) -> re.Pattern[str]:
    """In any letter case. A space stands for whatever separates words, or for nothing."""
    return re.compile("|".join(patterns).replace(" ", r"[\W_]*"), re.IGNORECASE)


_NUMBERED = "( (id|no|nr|num|number|code|name|index|order|position|date))?"
_READS = "(reads?|read counts?|read pairs|counts|umis?|sequences|seqs)"

# These are part of a sample's total, but name nothing that could be measured again.
_REMAINDER = _any_of(r"(unmapped|unintegrated|ungrouped|unclassified|unknown|unassigned)(\|.*)?")
_LAB_WORK = (
    "((seq|sequencing|extraction|library|assay|ms|pcr) )?"
    f"(batch|plate|run|lane|flow cell|well|slide|injection|acquisition){_NUMBERED}"
    "|(chip|array|sentrix) (id|no|number|position)"
)
_BOOKKEEPING = _any_of(
    # The summary rows of HTSeq, STAR, featureCounts and HUMAnN 4
    " (no feature|ambiguous|too low aqual|not aligned|alignment not unique)",
    "n (unmapped|multimapping|no feature|ambiguous)",
    "unassigned_(unmapped|read|singleton|mapping|chimera|fragment|duplicate|multi|secondary|non|no|overl|amb).*",
    "reads unmapped",
    # Decoys and contaminants. REV1 and CONT1 are genes, so the underscore matters.
    r"#?(rev|reverse|reversed|decoy|con|cont|contam|contaminant)(__|_(?=sp\||tr\||[a-z]\d)|#).+",
    r"(decoy|contam|contaminant|crap)[_-].+",
    # Depth
    "(grand )?(total|totals|sum)|(row|col|column) (sum|total)s?",
    "((seq|sequencing|read|library) )?depth|(lib|library) size|size factor|n count rna",
    f"((n|num|no|number)( of)?|total|raw|input|filtered|(un)?(mapped|aligned|assigned|classified)) {_READS}",
    r"([a-z]+[\W_]){1,2}reads|reads([\W_][a-z]+){1,2}|non chim(eric)?",
    "reads|read count|total count|total (mapped|aligned) reads",
    # Row numbers
    r"unnamed: \d+|\.\.\.\d+|index|level_0|(row|line|record|serial|sample) (id|no|nr|num|number|index)|row",
    _LAB_WORK,
    # Where and when a sample was taken, and its numbers
    r"(batch|plate) \d{1,3}|(site|study) (id|no|nr|num|number|code)|(cent(er|re)|hospital|operator)"
    + _NUMBERED,
    r"([a-z]+[\W_]){0,2}date([\W_][a-z]+){0,3}",
    "(collection|draw|sampling|sample|enroll?ment|extraction|processing) (date|year|month|day|time)",
    "year of (collection|sampling)|mrn|(sample |tube )?barcode",
    "(tube|lab|specimen|aliquot|biobank) (id|no|number)",
    # Its handling and quality. RIN1 is a gene.
    "storage (time|days|months|years|duration)|(n )?freeze thaws?( cycles)?|ha?emolysis( index| score)?",
    "rin( score| value)?|dv200|(pct|percent) (counts )?(mito|mt|rrna|dup|duplicates)",
    "(mapping|duplication) rate|(dna|rna|library) (conc|concentration|yield)",
    # Spike-ins. ERCC1 is a gene.
    r"ercc[\W_]\d{5}|sirv\d+|spike in([\W_\d].*)?|phix(174)?",
)
_ABOUT_THE_PERSON = _any_of(
    "(host |patient )?(age|bmi|sex|gender|male|female|weight|height|smoker|smoking|pack years|fit|fobt)"
    r"([\W_]+(at.*|in.*|years?|yrs?|y|months?|days?|kg.*|cm|status|result|value|score|ng.*|[uµ]g.*)[\W_]*)?",
    r"([a-z]+[\W_]+)?(age|bmi|fit|fobt)([\W_]+[a-zµ]+){0,2}[\W_]*",
    "body mass index|age (years|at [a-z]+)|years old|bristol( score)?|(fa?ecal )?calprotectin|hba1c",
    "platelets|(platelet|cell) counts?|(bacterial|microbial) load",
)
_SHARED_BY_SUBJECTS = _any_of(
    ".*(batch|plate|flow cell|lane|site|cent(er|re)|study|cohort|project|hospital|clinic|country).*",
    r"(.*[\W_])?(run|kit|lot|lab|city|date|day|week|month|year|time|visit|time point|operator)([\W_].*)?",
    _LAB_WORK,
)
_OF_A_PERSON = _any_of(
    ".*(subject|patient|participant|person|donor|individual|mouse|animal).*",
    "(study|hospital|clinic) (id|no|nr|num|number|code)",
)


def is_remainder(names: pd.Index) -> Flags:
    """Rows such as UNMAPPED, which count towards a total but are never markers."""
    return _matches(_REMAINDER, names)


def is_bookkeeping(names: pd.Index) -> Flags:
    """Summary rows, decoys, contaminants, depth, row numbers and batches: in no total, and never markers."""
    return _matches(_BOOKKEEPING, names)


def is_clinical(names: pd.Index) -> Flags:
    """Columns such as age, which are features among measurements but no part of an abundance table."""
    return _matches(_ABOUT_THE_PERSON, names)


def is_setting(names: pd.Index) -> Flags:
    """Columns that say where or when a sample was handled. Their groups look alike, and are no subjects."""
    return _matches(_SHARED_BY_SUBJECTS, names) & ~_matches(_OF_A_PERSON, names)


def _matches(pattern: re.Pattern[str], names: pd.Index) -> Flags:
    return np.array([bool(pattern.fullmatch(name)) for name in names.tolist()], dtype=bool)
