"""Matching a sample table's ids to the names that a tool made of them."""

import re
from collections.abc import Iterator

import pandas as pd

from fewmark.errors import FewmarkError, listed

RAW_FILE = r"\.(raw|d|mzML|mzXML|mzData|cdf|wiff2?|dia|htrms)"

# Each is removed in turn, until the name is in the sample table.
_ADDITIONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(_Abundance|_Coverage)([-_]\w+)*$|[._]metaphlan\w*$|[._]profiled?$",  # HUMAnN, MetaPhlAn
        r"\.(PG|EG)\.[^/\\]+$|:(area|height)$",  # Spectronaut, MZmine 3
        r"[ ._](filtered )?Peak[ ._](area|height)$",  # MZmine 2
        r"^\[\d+\] ?|^X\.\d+\.\.|^datafile:",  # Spectronaut's run number, also as R spells it; MZmine
        r"[/\\._]?(Aligned(\.\w+)*|accepted_hits)(?=\.bam$)",  # STAR and TopHat, after a prefix or a folder
        r"^.*[/\\](?=[^/\\]+\.[a-z][^/\\]*$)|^([a-z]:)?[/\\](.*[/\\])?",  # a folder, but not as in 1204/19
        rf"({RAW_FILE}|\.(bam|sam|cram|fastq|fq))(\.gz|\.dia)?$",
        r"([._](sorted|sort|markdup|dedup|rmdup))+$",
    )
]


def as_in_sample_table(names: pd.Index, ids: pd.Index) -> pd.Index:
    """The names, each replaced by the id that it was made from, if there is one.

    >>> list(as_in_sample_table(pd.Index(["D:/runs/a.raw", "b", "c.bam"]), pd.Index(["a", "b"])))
    ['a', 'b', 'c.bam']
    """
    unclaimed = set(ids).difference(names)
    if not unclaimed:
        return names
    matched = names.to_numpy(dtype=object, copy=True)
    is_new = ~names.isin(ids)
    matched[is_new] = [next(filter(unclaimed.__contains__, _barer(name)), name) for name in names[is_new]]
    found = pd.Index(matched, dtype=object)
    if names.is_unique and found.has_duplicates:
        twice = found[found.duplicated()][0]
        raise FewmarkError(
            f"{listed(names[found == twice])} could each be the sample {twice!r}; "
            "give their full names in the sample table"
        )
    return found


def _barer(name: str) -> Iterator[str]:
    for addition in _ADDITIONS:
        name = addition.sub("", name)
        yield name
