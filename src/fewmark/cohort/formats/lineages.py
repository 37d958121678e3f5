"""Lineages without MetaPhlAn's notation, in which a row holds the reads of the rows below it.

`Bacteria|Firmicutes` as LEfSe takes it, `Bacteria;Firmicutes`, or `k__Bacteria.p__Firmicutes` as R saves it.
"""

import re
from collections.abc import Collection

import numpy as np

from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError

FORMAT = "Lineages"
_RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")
_DOMAINS = ("bacteria", "archaea", "eukaryota", "eukarya", "fungi", "viruses")
_SEPARATOR = re.compile(r" ?[|;] ?|\.(?=[kdpcofgst]__)")
_FEWEST_LEVELS = 3  # two are HUMAnN's strata, or a protein and its group

Lineage = tuple[str, ...]


def lineage_of(name: str) -> Lineage:
    """
    >>> lineage_of("Bacteria; Firmicutes;")
    ('Bacteria', 'Firmicutes')
    """
    return tuple(_SEPARATOR.split(name.rstrip("; |")))


def matches(sheet: Sheet) -> bool:
    """Whether it has such lineages in rows."""
    n_lineages = sum(bool(_SEPARATOR.search(name)) for name in sheet.rows[:200].tolist())
    if n_lineages < min(len(sheet.rows), 200) / 2:
        return False
    return max(map(len, map(lineage_of, sheet.rows)), default=0) >= _FEWEST_LEVELS and repeats_reads(sheet)


def repeats_reads(sheet: Sheet) -> bool:
    """Whether each clade's row holds its children's reads.

    QIIME writes lineages too, but there a short one holds only the reads that got no further.
    """
    lineages = [lineage_of(name) for name in sheet.rows]
    place = {lineage: at for at, lineage in enumerate(lineages)}
    parents = np.array([place.get(lineage[:-1], -1) for lineage in lineages])
    has_parent = parents >= 0
    if not has_parent.any():
        return False
    values = np.nan_to_num(sheet.dense())
    below = np.zeros_like(values)
    np.add.at(below, parents[has_parent], values[has_parent])
    is_parent = below > 0
    # The slack is for rounding. Where rows are not sums, far more than a few fall short.
    return bool(is_parent.any() and np.mean(values[is_parent] >= 0.99 * below[is_parent]) > 0.95)


def read(sheet: Sheet, rank: str | None, wanted: Collection[str]) -> Sheet:
    """One level of the lineages. Other rows, such as Unclassified or a label, are kept."""
    lineages = [lineage_of(name) for name in sheet.rows]
    roots = {lineage[0] for lineage in lineages if len(lineage) > 1}
    levels = np.array([len(one) if one[0] in roots or _is_domain(one[0]) else 0 for one in lineages])
    is_ranked = any(map(_is_domain, roots)) and levels.max() <= len(_RANKS)
    of_wanted = levels[sheet.rows.isin(wanted)].max(initial=0)
    if rank is not None:
        level = _level_of(rank, levels.max(), is_ranked)
    elif of_wanted:
        level = of_wanted
    elif is_ranked:
        level = min(levels.max(), _RANKS.index("species") + 1)
    else:
        raise FewmarkError(
            f"Its rows repeat the same reads at {levels.max()} levels. Choose one with --rank, from 1 for "
            f"the broadest to {levels.max()}"
        )
    title = f"level {level} ({_RANKS[level - 1]})" if is_ranked else f"level {level}"
    sheet = sheet.take_rows(np.isin(levels, (0, level)))
    sheet = sheet.noting(f"The {np.sum(levels == level)} lineages of {title} are read; --rank decides this.")
    return sheet.known_as(FORMAT, "rows", "abundances")


def _is_domain(name: str) -> bool:
    return name.rpartition("__")[2].casefold() in _DOMAINS


def _level_of(rank: str, deepest: int, is_ranked: bool) -> int:
    levels = {str(level): level for level in range(1, deepest + 1)}
    if is_ranked:
        levels |= {name: level for level, name in enumerate(_RANKS[:deepest], 1)}
    if rank.casefold() not in levels:
        raise FewmarkError(f"It has no rank {rank!r}; --rank may be {', '.join(levels)}")
    return levels[rank.casefold()]
