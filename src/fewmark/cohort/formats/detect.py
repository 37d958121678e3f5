"""Choosing a file's format by its content."""

import csv
import re
import zlib
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from fewmark.cohort.formats import (
    biom,
    bracken,
    excel,
    gct,
    h5ad,
    humann,
    kreview,
    lineages,
    metaboanalyst,
    metaphlan,
    mothur,
    olink,
    parquet,
    progenesis,
    qiime,
    somascan,
    spectronaut,
    text,
)
from fewmark.cohort.formats.extra import library
from fewmark.cohort.formats.grid import Grid, find_ids, to_sheet
from fewmark.cohort.formats.header import Record
from fewmark.cohort.formats.layouts import WIDE_LAYOUTS
from fewmark.cohort.formats.limits import check_archive, unpacked
from fewmark.cohort.formats.refused import refuse_other_files
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError
from fewmark.settings.inputs import InputSettings

FORMATS_WITH_RANKS = (metaphlan.FORMAT, humann.FORMAT, mothur.FORMAT, lineages.FORMAT)

# What the formats' libraries raise on a damaged file. Broken XML is a SyntaxError.
_DAMAGE = (
    *(OSError, ValueError, KeyError, SyntaxError, RecursionError),
    *(BadZipFile, zlib.error, csv.Error, pa.ArrowException),
)


def stem(path: Path) -> str:
    """
    >>> stem(Path("a/plasma.v2.tsv.gz"))
    'plasma.v2'
    """
    return re.sub(r"(?i)(\.\w+)?(\.gz|\.bz2|\.xz)$|\.\w+$", "", path.name) or path.name


def read_features(
    path: Path,
    settings: InputSettings,
    wanted: Collection[str],
    data_names: Collection[str] | None,
    sample_ids: Collection[str] = (),
) -> Sheet:
    """A feature table, read as the program that wrote it means it.

    Without a rank, that of the `wanted` features is read. For `data_names` see `find_ids`.
    """
    rank = settings.rank
    content = _content(path, settings.encoding, _has_ragged_features)
    if isinstance(content, Sheet):
        return _by_row_names(content, path, rank, wanted)
    refuse_other_files(content)
    if mothur.matches(content):
        return mothur.read(content, rank)
    if bracken.matches(content):
        return bracken.read(content, stem(path))
    if sheet := _of_an_assay(content, wanted, sample_ids):
        return sheet
    return _by_row_names(_plain_sheet(content, data_names), path, rank, wanted)


def read_annotations(path: Path, encoding: str | None, *, of_features: bool = False) -> Sheet:
    content = _content(path, encoding, qiime.is_header)
    if isinstance(content, Sheet):
        return content
    if (ids_at := qiime.id_column(content)) is not None:
        return qiime.read(content, ids_at)
    if of_features:
        return to_sheet(content, content.first_of(("featureid", "otuid", "asvid", "otu", "asv")) or 0)
    return to_sheet(content, find_ids(content, None))


def _has_ragged_features(header: Record) -> bool:
    return mothur.is_header(header) or metaphlan.is_profile_header(header)


def _of_an_assay(grid: Grid, wanted: Collection[str], sample_ids: Collection[str]) -> Sheet | None:
    if olink.is_long(grid):
        return olink.read_long(grid, wanted)
    if olink.is_wide(grid):
        return olink.read_wide(grid, wanted)
    if somascan.is_table(grid):
        return somascan.read_table(grid)
    if spectronaut.matches(grid):
        return spectronaut.read(grid)
    if progenesis.matches(grid):
        return progenesis.read(grid)
    if gct.matches(grid):
        return None  # its descriptions may be any tool's columns
    layout = next((layout for layout in WIDE_LAYOUTS if layout.matches(grid)), None)
    return layout.read(grid, sample_ids) if layout else None


def _plain_sheet(grid: Grid, data_names: Collection[str] | None) -> Sheet:
    """Layouts that say where the values are, but may hold those of any tool."""
    if gct.matches(grid):
        return gct.read(grid)
    if metaboanalyst.has_class_row(grid):
        return metaboanalyst.read_class_row(grid)
    if metaboanalyst.has_class_column(grid):
        return metaboanalyst.read_class_column(grid)
    if header := next(filter(humann.ID_HEADER.match, grid.header), None):
        return to_sheet(grid, grid.header.index(header))
    return to_sheet(grid, find_ids(grid, data_names))


def _by_row_names(sheet: Sheet, path: Path, rank: str | None, wanted: Collection[str]) -> Sheet:
    if metaphlan.matches(sheet):
        return metaphlan.read(
            sheet, rank or next(filter(None, map(metaphlan.rank_of, wanted)), None), stem(path)
        )
    if metaphlan.matches(sheet.transposed()):
        return _by_row_names(sheet.transposed(), path, rank, wanted).transposed()
    if humann.matches(sheet):
        return humann.read(sheet, rank or next(filter(None, map(humann.rank_of, wanted)), None), stem(path))
    if humann.RAW_COUNT in sheet.columns:
        return _by_row_names(sheet.transposed(), path, rank, wanted).transposed()
    if lineages.matches(sheet):
        return lineages.read(sheet, rank, wanted)
    if lineages.matches(sheet.transposed()):
        return lineages.read(sheet.transposed(), rank, wanted).transposed()
    if kreview.matches(path, sheet.columns):
        return replace(sheet, format=kreview.FORMAT, features_in="columns")
    return sheet


def _content(path: Path, encoding: str | None, may_be_ragged: Callable[[Record], bool]) -> Grid | Sheet:
    if not path.is_file():
        raise FewmarkError("It is not an ordinary file" if path.exists() else "There is no such file")
    try:
        return _by_first_bytes(path, encoding, may_be_ragged)
    except FewmarkError:
        raise
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise FewmarkError(f"It cannot be read ({cause})") from None


def _by_first_bytes(
    path: Path, encoding: str | None, may_be_ragged: Callable[[Record], bool]
) -> Grid | Sheet:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"PAR1\x15"):
        return parquet.read(path)
    if start.startswith(b"PK\x03\x04"):
        with ZipFile(path) as archive:
            check_archive(archive)
            if "xl/workbook.xml" in archive.namelist():
                return excel.read(path)
            if taxonomy := biom.artifact_file(archive, "taxonomy.tsv"):
                return text.read(taxonomy, may_be_ragged)
            return biom.read_qza(archive)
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
    content = text.as_utf8(content, encoding)
    if somascan.matches(content):
        return somascan.read(content)
    return text.read(content, may_be_ragged)
