"""Features that a model needs and a new table lacks: undetected in these samples, or a mistake?"""

import difflib
import re
from collections.abc import Collection, Mapping

from fewmark.cohort.names import key
from fewmark.errors import FewmarkError, listed

# Samples of one batch share a lab and a population, so more of them add little evidence.
MOST_INDEPENDENT = 8
LEAST_CHANCE = 1e-3
_DRESSING = re.compile(r"^[a-z]__|^X(?=\d)|\.\d+$|: .*$")  # a rank, R's prefix, a version, a description


def require_plausible(detected: Mapping[str, float | None], n_samples: int, unknown: Collection[str]) -> None:
    """`detected` gives, for each absent feature, the share of training rows that had it.

    `unknown` are the table's columns that the training table lacked.
    """
    by_stem = {stem_of(name): name for name in unknown}
    if renamed := [name for name in detected if stem_of(name) in by_stem]:
        raise lacking(renamed, unknown)
    size = min(n_samples, MOST_INDEPENDENT)
    common = [name for name, share in detected.items() if (1 - 0.95 * (share or 0)) ** size < LEAST_CHANCE]
    if common:
        raise FewmarkError(
            f"{lacking(common, unknown)}. Most training samples had them, so {n_samples} samples would "
            "hardly lack them. If they were looked for and not found, add them as zeros"
        )


def lacking(absent: list[str], others: Collection[str]) -> FewmarkError:
    """The refusal, with any near matches among the `others`."""
    message = f"The table lacks features that the model needs: {listed(absent, 20)}"
    return FewmarkError(message + near_matches(absent, others))


def near_matches(absent: list[str], others: Collection[str]) -> str:
    by_stem = {stem_of(name): name for name in others}
    offers = []
    for name in absent[:3]:
        close = difflib.get_close_matches(stem_of(name), by_stem, n=1, cutoff=0.8)
        if close:
            offers.append(f"{by_stem[close[0]]!r} for {name!r}")
    return f". It has {', '.join(offers)}; if that is the same, rename it" if offers else ""


def stem_of(name: str) -> str:
    """What stays when a tool renames a feature.

    >>> stem_of("k__Bacteria|s__Dorea_longicatena"), stem_of("ENSG01.12")
    ('dorealongicatena', 'ensg01')
    """
    *lineage, last = re.split(r"[|;] ?(?=[a-z]__)", name)
    stem = key(_DRESSING.sub("", last))
    # An unnamed species is known only by its lineage, and a function's stratum by its function.
    is_named = stem not in ("", "unclassified", "uncultured", "unknown", "sp")
    is_taxon = not lineage or re.match(r"[a-z]__", lineage[0])
    return stem if is_named and is_taxon else key(name)
