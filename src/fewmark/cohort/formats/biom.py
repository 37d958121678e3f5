"""BIOM 1 (JSON), BIOM 2 (HDF5), and the QIIME 2 artifacts that hold one."""

import io
import json
from dataclasses import replace
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from fewmark.cohort.formats.extra import as_annotations, library
from fewmark.cohort.formats.limits import check_size
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError


def read_json(content: bytes) -> Sheet:
    return _sheet("BIOM 1", lambda table: table.from_json(json.loads(content)))


def read_hdf5(file: Any) -> Sheet:
    check_size(cells=file["observation/matrix/data"].size)
    return _sheet("BIOM 2", lambda table: table.from_hdf5(file))


def artifact_file(archive: ZipFile, name: str) -> bytes | None:
    found = [member for member in archive.namelist() if member.split("/")[1:] == ["data", name]]
    return archive.read(found[0]) if found else None


def read_qza(archive: ZipFile) -> Sheet:
    table = artifact_file(archive, "feature-table.biom")
    if table is None:
        raise FewmarkError("It is neither an Excel workbook nor a QIIME 2 artifact with a feature table")
    with library("h5py").File(io.BytesIO(table)) as file:
        return replace(read_hdf5(file), format="QIIME 2 artifact")


def _sheet(format: str, load: Any) -> Sheet:
    biom = library("biom")
    try:
        table = load(biom.Table)
    except (biom.exception.BiomException, TypeError, LookupError) as error:
        raise FewmarkError(f"It is not a valid {format} table ({error})") from None
    metadata = pd.DataFrame([dict(entry) for entry in table.metadata() or ()], dtype=object)
    return Sheet.of(
        library("scipy.sparse").csr_array(table.matrix_data, dtype=np.float64),
        table.ids("observation"),
        table.ids(),
        format=format,
        features_in="rows",
        holds="abundances",
        annotations=as_annotations(metadata.set_axis(table.ids()) if len(metadata) else metadata),
    )
