"""Column names that say what a column is, compared without case, spaces or punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Where a table has several of one kind, the earlier name wins.
SAMPLE_IDS = ("sampleid", "samplename", "sample", "sampleids", "samples")
FEATURE_IDS = (
    *("featureid", "otuid", "asvid", "cladename", "feature", "features", "featurename", "otu", "asv"),
    *("geneid", "gene", "genefamily", "probeid", "idref", "taxon", "taxa", "pathway", "mz"),
)
OTHER_IDS = ("id", "name", "index", "rowname", "rownames")
LABELS = ("label", "labels")
SUBJECTS = (
    *("subjectid", "patientid", "participantid", "individualid", "hostsubjectid", "personid", "donorid"),
    *("mouseid", "animalid", "subject", "patient", "participant", "individual"),
    *("person", "mouse", "animal", "donor"),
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
    return wanted if wanted in alike else alike[0] if len(set(alike)) == 1 else None
