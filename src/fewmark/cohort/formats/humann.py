"""HUMAnN. Each function has a total and one row per species; reading both would count reads twice."""

import re

import numpy as np

from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError

FORMAT = "HUMAnN"
ID_HEADER = re.compile(r"#\s*(Pathway|Gene Family|Reaction)", re.IGNORECASE)
_STRATUM = re.compile(r"\|(g__|s__|unclassified$)")
RAW_COUNT = "READS_UNMAPPED"
_COVERAGE = re.compile(r"_(path)?coverage$", re.IGNORECASE)


def matches(sheet: Sheet) -> bool:
    if ID_HEADER.match(sheet.id_header):
        return True
    if RAW_COUNT in sheet.rows:
        return True
    return "UNMAPPED" in sheet.rows and any(map(_STRATUM.search, sheet.rows))


def rank_of(name: str) -> str | None:
    return "stratified" if _STRATUM.search(name) else None


def read(sheet: Sheet, rank: str | None, file_stem: str) -> Sheet:
    if rank not in (None, "stratified", "unstratified"):
        raise FewmarkError(f"For a HUMAnN table --rank may be 'unstratified' or 'stratified'; got {rank!r}")
    if RAW_COUNT in sheet.rows:
        sheet = sheet.take_rows(sheet.rows != RAW_COUNT)
        sheet = sheet.noting(f"{RAW_COUNT} is a raw count of reads, so it is in neither features nor totals.")
    is_stratum = np.array([bool(_STRATUM.search(name)) for name in sheet.rows], dtype=bool)
    if rank is None and is_stratum.all():
        rank = "stratified"
    keep = is_stratum if rank == "stratified" else ~is_stratum
    if not keep.any():
        raise FewmarkError(f"It has no {rank} rows")
    sheet = sheet.take_rows(keep | (sheet.rows == "UNMAPPED"))
    sheet = sheet.noting(f"The {rank or 'unstratified'} rows are read.")
    if _is_coverage(sheet, file_stem):
        sheet = sheet.noting("The values are the coverage of pathways, which is no share of a total.")
        return sheet.known_as(FORMAT, "rows", "measurements")
    return sheet.known_as(FORMAT, "rows", "abundances")


def _is_coverage(sheet: Sheet, file_stem: str) -> bool:
    """By its names, or by values of at most 1 that add up to more than fractions can."""
    values = np.nan_to_num(sheet.dense())
    if not values.size or values.max() > 1:
        return False
    is_named = "pathcoverage" in file_stem.casefold() or any(map(_COVERAGE.search, sheet.columns))
    return is_named or bool(np.median(values.sum(axis=0)) > 1.5)
