"""Names and cells as people write them, and the column names that say what a column is."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

from fewmark.cohort.formats.numbers import GAPS, NUMBER

# Where a table has several of one kind, the earlier name wins.
SAMPLE_IDS = ("sampleid", "samplename", "sample", "sampleids", "samples")
FEATURE_IDS = (
    *("featureid", "otuid", "asvid", "cladename", "feature", "features", "featurename", "otu", "asv"),
    *("geneid", "gene", "genefamily", "probeid", "idref", "taxon", "taxa", "pathway", "mz"),
)
OTHER_IDS = ("id", "name", "index", "rowname", "rownames")
LABELS = ("label", "labels")
_WHO = (
    "subject",
    "patient",
    "participant",
    "individual",
    "hostsubject",
    "person",
    "donor",
    "mouse",
    "animal",
)
SUBJECTS = tuple(
    who + ending for ending in ("id", "", "number", "no", "nr", "num", "code", "name") for who in _WHO
)
SPLITS = ("split",)
HEALTHY = ("ishealthy", "healthy")
CANCER_TYPES = ("cancertype",)
ASSAYS = ("accessversion", "assay")
STUDY_DESIGN = ("stage", "batch", "study", "site")


@lru_cache(maxsize=1 << 17)
def key(name: str) -> str:
    """
    >>> key("#Sample ID")
    'sampleid'
    """
    return re.sub(r"[\W_]+", "", name.casefold())


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").strip())


def is_id_header(name: str) -> bool:
    return key(name) in (*SAMPLE_IDS, *FEATURE_IDS, *OTHER_IDS)


def named_like(names: Iterable[str], keys: tuple[str, ...]) -> list[str]:
    """Those of `names` that have one of the `keys`, in the keys' order, and lower case first."""
    found = [name for name in names if key(name) in keys]
    return sorted(found, key=lambda name: (keys.index(key(name)), name.swapcase()))


def find(wanted: str, names: Iterable[str]) -> str | None:
    """The name that a user means: the exact one, or else the only one that differs in letter case."""
    wanted = tidy(wanted)
    alike = [name for name in names if name.casefold() == wanted.casefold()]
    if wanted in alike:
        return wanted
    return alike[0] if len(set(alike)) == 1 else None


def label_key(value: object) -> str:
    """One spelling for all the ways to write a value; empty for a blank.

    >>> label_key(" Yes"), label_key(1.0), label_key("−1"), label_key(float("nan"))
    ('yes', '1', '-1', '')
    """
    return spelling(value).casefold().replace("−", "-")


def subject_key(value: object) -> str:
    """As `label_key`, but neither separators nor leading zeros tell two subjects apart.

    >>> subject_key("P-01"), subject_key("p1"), subject_key("1-11"), subject_key("11-1")
    ('p 1', 'p 1', '1 11', '11 1')
    """
    text = label_key(value)
    parts = [part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\d _./-]+", text)]
    if re.match(NUMBER, text) or not parts:
        return text
    return " ".join(parts)


def spelling(value: object) -> str:
    """A cell as plain text, with 1.0 as 1; empty for a blank."""
    text = "" if pd.isna(value) else " ".join(unicodedata.normalize("NFKC", str(value)).split())
    if re.match(NUMBER, text) and float(text).is_integer() and abs(float(text)) < 2**53:
        return str(int(float(text)))
    return "" if text in GAPS else text
