"""SomaScan's ADAT, through its maker's own parser."""

import io
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from fewmark.cohort.formats.extra import as_annotations, library
from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError, listed

FORMAT = "SomaScan"
_SEQ_ID = re.compile(r"(seq[._]|X)?\d{4,5}[._-]\d{1,3}(_\d+)?")
_START = re.compile(rb'[\r\n]"?\^TABLE_BEGIN')
_CONTROL_SAMPLES = ("calibrator", "qc", "buffer", "blank")
_CONTROL_REAGENTS = ("hybridization control elution", "non-biotin", "non-cleavable", "spuriomer")


def matches(content: bytes) -> bool:
    return b"^HEADER" in content[:1000] and bool(_START.search(content))


def is_table(grid: Grid) -> bool:
    """An ADAT that was saved again as a plain table, with columns such as seq.10000.28."""
    has_own_column = grid.first_of(("hybcontrolnormscale", "slideid", "rowcheck")) is not None
    return has_own_column and grid.has("sampleid") and any(map(_SEQ_ID.fullmatch, grid.header))


def read_table(grid: Grid) -> Sheet:
    sheet = to_sheet(grid, grid.first_of(("sampleid",)))
    is_reagent = np.array([bool(_SEQ_ID.fullmatch(name)) for name in sheet.columns])
    about = sheet.take_columns(~is_reagent)
    annotations = pd.DataFrame(about.text(), about.rows, about.columns, dtype=object)
    return _of_the_study(sheet.take_columns(is_reagent), annotations)


def read(content: bytes) -> Sheet:
    """`content` is UTF-8."""
    values, samples, reagents = _parse(content)
    if "SampleId" not in samples or "SeqId" not in reagents:
        raise FewmarkError("It is an ADAT file without SampleId or SeqId")
    sheet = Sheet.of(values, samples["SampleId"], reagents["SeqId"], format=FORMAT)
    if "Type" in reagents:
        is_control = reagents["Type"].str.casefold().isin(_CONTROL_REAGENTS).to_numpy()
        if is_control.any():
            names = listed(sheet.columns[is_control], 20)
            note = f"Left out, as SomaScan marks them as control reagents ({is_control.sum()}): {names}."
            sheet = sheet.take_columns(~is_control).noting(note)
    return _of_the_study(sheet, as_annotations(samples.set_index("SampleId")))


def _of_the_study(sheet: Sheet, annotations: pd.DataFrame) -> Sheet:
    """Without the samples that the laboratory adds to each plate."""
    if "SampleType" in annotations:
        kinds = annotations["SampleType"].fillna("")
        is_control = kinds.str.casefold().isin(_CONTROL_SAMPLES).to_numpy()
        if is_control.any():
            found = listed(kinds[is_control].unique())
            note = f"Left out, as their SampleType is {found}: {is_control.sum()} samples."
            sheet = sheet.take_rows(~is_control).noting(note)
            annotations = annotations[~is_control]
    sheet = replace(sheet, annotations=annotations.dropna(axis=1, how="all"))
    return sheet.known_as(FORMAT, "columns", "measurements")


def _parse(content: bytes) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    parser = library("somadata.io.adat.file")
    lines = b"\n".join(line for line in content.splitlines() if line.strip())
    try:
        # It warns of old ids, which it converts, and of descriptions that end early.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            rows, samples, reagents, _ = parser.parse_file(
                io.StringIO(lines.decode()), compatibility_mode=True
            )
    except (parser.AdatReadError, LookupError, NameError, ValueError) as error:
        raise FewmarkError(f"It is not a valid ADAT file ({str(error)[:200]})") from None
    described = pd.DataFrame(reagents)
    if not rows or any(len(row) != len(described) for row in rows):
        raise FewmarkError(f"It is not a valid ADAT file: each sample should have {len(described)} values")
    return np.array(rows, dtype=np.float64), pd.DataFrame(samples), described
