"""MetaPhlAn 2 to 4. A profile repeats each read at every rank, so one rank is read at a time."""

import re
from dataclasses import replace

import pandas as pd

from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError, listed

FORMAT = "MetaPhlAn"
RANKS = {
    **{"k": "kingdom", "d": "kingdom", "p": "phylum", "c": "class", "o": "order"},
    **{"f": "family", "g": "genus", "s": "species", "t": "strain"},
}
_LINEAGE = re.compile(r"[kd]__[^|;]*\|p__")
_LAST_RANK = re.compile(r"(?:^|\|)([kdpcofgst])__[^|]*$")
_TAX_IDS = ("NCBI_tax_id", "clade_taxid")


def has_lineages(names: pd.Index) -> bool:
    return any(map(_LINEAGE.match, names))


def rank_of(name: str) -> str | None:
    found = _LAST_RANK.search(name)
    return RANKS[found[1]] if found else None


def read(sheet: Sheet, rank: str | None, file_stem: str) -> Sheet:
    """`sheet` has its clades in rows. Other rows, such as UNCLASSIFIED or a label, are kept."""
    ranks = [rank_of(name) for name in sheet.rows]
    chosen = _choose(rank, [name for name in dict.fromkeys(RANKS.values()) if name in ranks])
    sheet = sheet.take_rows([name in (chosen, None) for name in ranks])
    if "relative_abundance" in sheet.columns:
        sheet = sheet.take_columns(sheet.columns == "relative_abundance")
        sheet = replace(sheet, columns=pd.Index([file_stem], dtype=object))
    sheet = sheet.take_columns(~sheet.columns.isin(_TAX_IDS))
    sheet = sheet.noting(f"The {ranks.count(chosen)} clades of rank {chosen} are read.")
    return replace(sheet, format=FORMAT, features_in="rows", holds="abundances")


def _choose(rank: str | None, present: list[str]) -> str:
    if rank is None:
        rank = present[0] if len(present) == 1 else "species"
    asked = rank.casefold().rstrip("_")
    chosen = {**RANKS, "sgb": "strain"}.get(asked, asked)
    if chosen not in present:
        raise FewmarkError(f"It has no clade of rank {rank!r}; --rank may be {listed(present, most=8)}")
    return chosen
