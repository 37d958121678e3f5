"""Choosing a file's format by its content."""

import csv
import re
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from fewmark.cohort.formats import (
    biom,
    bracken,
    excel,
    h5ad,
    humann,
    kreview,
    metaphlan,
    mothur,
    parquet,
    text,
)
from fewmark.cohort.formats.extra import library
from fewmark.cohort.formats.grid import Grid, find_ids, to_sheet
from fewmark.cohort.formats.limits import check_archive, unpacked
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError
from fewmark.settings.inputs import InputSettings

FORMATS_WITH_RANKS = (metaphlan.FORMAT, humann.FORMAT, mothur.FORMAT)

# What the formats' libraries raise on a damaged file. Broken XML is a SyntaxError.
_DAMAGE = (OSError, ValueError, KeyError, SyntaxError, BadZipFile, zlib.error, csv.Error, pa.ArrowException)


def stem(path: Path) -> str:
    """
    >>> stem(Path("a/plasma.v2.tsv.gz"))
    'plasma.v2'
    """
    return re.sub(r"(?i)(\.\w+)?(\.gz|\.bz2|\.xz)$|\.\w+$", "", path.name) or path.name


def read_features(
    path: Path, settings: InputSettings, wanted: Collection[str], data_names: Collection[str] | None
) -> Sheet:
    """A feature table, read as the program that wrote it means it.

    Without a rank, that of the `wanted` features is read. For `data_names` see `find_ids`.
    """
    rank = settings.rank
    content = _content(path, settings.encoding)
    if isinstance(content, Sheet):
        return _by_row_names(content, path, rank, wanted)
    if mothur.matches(content):
        return mothur.read(content, rank)
    if bracken.matches(content):
        return bracken.read(content, stem(path))
    return _by_row_names(to_sheet(content, find_ids(content, data_names)), path, rank, wanted)


def read_annotations(path: Path, encoding: str | None) -> Sheet:
    content = _content(path, encoding)
    return content if isinstance(content, Sheet) else to_sheet(content, find_ids(content, None))


def _by_row_names(sheet: Sheet, path: Path, rank: str | None, wanted: Collection[str]) -> Sheet:
    if metaphlan.has_lineages(sheet.rows):
        return metaphlan.read(
            sheet, rank or next(filter(None, map(metaphlan.rank_of, wanted)), None), stem(path)
        )
    if metaphlan.has_lineages(sheet.columns):
        return _by_row_names(sheet.transposed(), path, rank, wanted).transposed()
    if humann.matches(sheet):
        return humann.read(sheet, rank or next(filter(None, map(humann.rank_of, wanted)), None))
    if kreview.matches(path, sheet.columns):
        return replace(sheet, format=kreview.FORMAT, features_in="columns")
    return sheet


def _content(path: Path, encoding: str | None) -> Grid | Sheet:
    if not path.is_file():
        raise FewmarkError("It is not an ordinary file" if path.exists() else "There is no such file")
    try:
        return _by_first_bytes(path, encoding)
    except FewmarkError:
        raise
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise FewmarkError(f"It cannot be read ({cause})") from None


def _by_first_bytes(path: Path, encoding: str | None) -> Grid | Sheet:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"PAR1\x15"):
        return parquet.read(path)
    if start.startswith(b"PK\x03\x04"):
        with ZipFile(path) as archive:
            check_archive(archive)
            return excel.read(path) if "xl/workbook.xml" in archive.namelist() else biom.read_qza(archive)
    if start.startswith(b"\x89HDF"):
        with library("h5py").File(path) as file:
            if "observation" not in file and "obs" not in file:
                raise FewmarkError("It is an HDF5 file, but neither AnnData nor BIOM")
            return biom.read_hdf5(file) if "observation" in file else h5ad.read(file)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise FewmarkError("It is an old (.xls) or password-protected workbook; save it as a plain .xlsx")
    content = unpacked(path)
    if re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"', content):
        return biom.read_json(content)
    return text.read(content, encoding)
