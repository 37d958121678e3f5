"""SomaScan's ADAT, through its maker's own parser."""

import io
import re
import warnings

import numpy as np
import pandas as pd

from fewmark.cohort.formats.extra import as_annotations, library
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError, listed

_START = re.compile(rb'[\r\n]"?\^TABLE_BEGIN')
_CONTROL_SAMPLES = ("calibrator", "qc", "buffer", "blank")
_CONTROL_REAGENTS = ("hybridization control elution", "non-biotin", "non-cleavable", "spuriomer")


def matches(content: bytes) -> bool:
    return b"^HEADER" in content[:1000] and bool(_START.search(content))


def read(content: bytes) -> Sheet:
    """`content` is UTF-8."""
    values, samples, reagents = _parse(content)
    if "SampleId" not in samples or "SeqId" not in reagents:
        raise FewmarkError("It is an ADAT file without SampleId or SeqId")
    annotations = as_annotations(samples.set_index("SampleId")).dropna(axis=1, how="all")
    sheet = Sheet.of(values, samples["SampleId"], reagents["SeqId"], format="", annotations=annotations)
    if "SampleType" in samples:
        is_control = samples["SampleType"].str.casefold().isin(_CONTROL_SAMPLES).to_numpy()
        if is_control.any():
            kinds = listed(samples["SampleType"][is_control].unique())
            note = f"Left out, as their SampleType is {kinds}: {is_control.sum()} samples."
            sheet = sheet.take_rows(~is_control).noting(note)
    if "Type" in reagents:
        is_control = reagents["Type"].str.casefold().isin(_CONTROL_REAGENTS).to_numpy()
        if is_control.any():
            names = listed(sheet.columns[is_control], 20)
            note = f"Left out, as SomaScan marks them as control reagents ({is_control.sum()}): {names}."
            sheet = sheet.take_columns(~is_control).noting(note)
    return sheet.known_as("SomaScan", "columns", "measurements")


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
