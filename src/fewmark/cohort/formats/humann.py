"""HUMAnN. Each function has a total and one row per species; reading both would count reads twice."""

import re
from dataclasses import replace

import numpy as np

from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError

FORMAT = "HUMAnN"
_STRATUM = re.compile(r"\|(g__|s__|unclassified$)")


def matches(sheet: Sheet) -> bool:
    if re.match(r"#\s*(Pathway|Gene Family)", sheet.id_header, re.IGNORECASE):
        return True
    return "UNMAPPED" in sheet.rows and any(map(_STRATUM.search, sheet.rows))


def rank_of(name: str) -> str | None:
    return "stratified" if _STRATUM.search(name) else None


def read(sheet: Sheet, rank: str | None) -> Sheet:
    if rank not in (None, "stratified", "unstratified"):
        raise FewmarkError(f"For a HUMAnN table --rank may be 'unstratified' or 'stratified'; got {rank!r}")
    is_stratum = np.array([bool(_STRATUM.search(name)) for name in sheet.rows], dtype=bool)
    if rank is None and is_stratum.all():
        rank = "stratified"
    keep = is_stratum if rank == "stratified" else ~is_stratum
    if not keep.any():
        raise FewmarkError(f"It has no {rank} rows")
    sheet = sheet.take_rows(keep | (sheet.rows == "UNMAPPED"))
    sheet = sheet.noting(f"The {rank or 'unstratified'} rows are read.")
    return replace(sheet, format=FORMAT, features_in="rows", holds="abundances")
