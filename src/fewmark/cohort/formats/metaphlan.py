"""MetaPhlAn 2 to 4. A profile repeats each read at every rank, so one rank is read at a time."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fewmark.cohort.formats.lineages import repeats_reads
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError, listed

FORMAT = "MetaPhlAn"
RANKS = {
    **{"d": "domain", "k": "kingdom", "p": "phylum", "c": "class", "o": "order"},
    **{"f": "family", "g": "genus", "s": "species", "t": "strain"},
}
_LINEAGE = re.compile(r"[kd]__[^|;]*(\|[kx]__[^|;]*)*\|p__|x__[^|;]*\|[kd]__")
_GTDB_LINEAGE = re.compile(r"[kd]__[^|;]*; ?[kp]__")
_LAST_RANK = re.compile(r"(?:^|[|;] ?)([kdpcofgstx])__[^|;]*$")
_TAX_IDS = ("NCBI_tax_id", "clade_taxid")


def is_profile_header(header: Sequence[str]) -> bool:
    """Of one sample's own profile, in which only some rows have a cell for further species."""
    return header[0].startswith("#clade_name") and "relative_abundance" in header


def matches(sheet: Sheet) -> bool:
    """Whether it has its clades in rows."""
    names = [name for name in sheet.rows.tolist() if "__" in name]
    if any(map(_LINEAGE.match, names)):
        return True
    if not any(map(_GTDB_LINEAGE.match, names)):
        return False
    if sheet.id_header.lstrip("#") == "clade_name":
        return True
    return repeats_reads(sheet.take_columns(~sheet.columns.isin(_TAX_IDS)))


def rank_of(name: str) -> str | None:
    found = _LAST_RANK.search(name)
    return RANKS.get(found[1], "between ranks") if found else None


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
    return sheet.known_as(FORMAT, "rows", "abundances")


def _choose(rank: str | None, present: list[str]) -> str:
    if rank is None:
        rank = present[0] if len(present) == 1 else "species"
    asked = rank.casefold().rstrip("_")
    chosen = {**RANKS, "sgb": "strain"}.get(asked, asked)
    if chosen == "kingdom" and chosen not in present:
        chosen = "domain"
    if chosen not in present:
        raise FewmarkError(f"It has no clade of rank {rank!r}; --rank may be {listed(present, most=8)}")
    return chosen
