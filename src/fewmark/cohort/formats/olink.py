"""Olink's exports: long, with a row per sample and assay, or wide, under several header rows."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from fewmark.cohort.formats.grid import Grid, text_or_gap, to_sheet
from fewmark.cohort.formats.long import pivot
from fewmark.cohort.formats.sheet import Sheet, as_names
from fewmark.cohort.names import key, tidy
from fewmark.errors import listed

FORMAT = "Olink"

_VALUES = ("npx", "quantifiedvalue")
_CONTROL_NAMES = r"CONTROL_SAMPLE|(NEG|PLATE)_CTRL|(NEGATIVE|PLATE|SAMPLE)[ _]CONTROL|IPC([ _-]?\d+)?$"
_CONTROL_TYPES = r"(SAMPLE|PLATE|NEGATIVE)_CONTROL|CALIBRATOR"
_CONTROL_ASSAYS = r"(Inc|Det|Ext|Amp)\w* (Ctrl|control)"
# The rows of a wide export that describe the assays, above and below the samples.
_ABOUT_ASSAYS = (
    r"(Panel|Panel[ _]version|Assay|Uniprot ?(ID)?|Olink ?ID|Unit|Sample ?ID|Assay warning|Normali[sz]ation"
    r"|(Max|Plate)? ?(LOD|LQL)|[LU]LOQ|Lowest quantifiable level|Missing Data freq\.?)$"
)
_HEADER_ROWS = 8


def is_long(grid: Grid) -> bool:
    return grid.has("sampleid") and None not in (grid.first_of(("olinkid", "assay")), grid.first_of(_VALUES))


def is_wide(grid: Grid) -> bool:
    first_cells = [record[0] for record in grid.above if record]
    first_cells += [grid.header[0], *map(str, grid.columns[0][:_HEADER_ROWS].to_pylist())]
    return {"assay", "olinkid"} <= set(map(key, first_cells))


def read_long(grid: Grid, wanted: Collection[str]) -> Sheet:
    ids_at = grid.first_of(("olinkid", "assay")) or 0
    assays_at = grid.first_of(("assay", "olinkid")) or 0
    values_at = grid.first_of(_VALUES) or 0
    is_control = _is_control(grid)
    is_control_assay = grid.rows_where("assaytype", r"\w+_ctrl") | grid.rows_where("assay", _CONTROL_ASSAYS)
    kept = grid.take_rows(~is_control & ~is_control_assay)
    sheet = pivot(kept, grid.keys.index("sampleid"), ids_at, values_at)
    pairs = pa.table({"id": kept.columns[ids_at], "assay": kept.columns[assays_at]})
    pairs = pairs.group_by(["id", "assay"]).aggregate([])
    assays = dict(zip(as_names(pairs["id"].to_pylist()), as_names(pairs["assay"].to_pylist()), strict=True))
    sheet = _named(sheet, assays, wanted).noting(f"Read from the Olink table: {grid.header[values_at]}.")
    n_controls = len(grid.columns[grid.keys.index("sampleid")].filter(is_control).unique())
    return _finished(sheet, n_controls, grid.columns[assays_at].filter(is_control_assay).unique().to_pylist())


def read_wide(grid: Grid, wanted: Collection[str]) -> Sheet:
    top = grid.take_rows(np.arange(grid.n_rows) < _HEADER_ROWS)
    records = [*grid.above, grid.header, *zip(*map(top.cells, range(len(grid.header))), strict=True)]
    rows = {key(record[0]): [tidy(cell) for cell in record] for record in records if record}
    about = list(enumerate(zip(rows["assay"], rows["olinkid"], strict=False)))[1 : len(grid.header)]
    # Plates, warnings and deviations have no Olink id.
    measured = {at: (assay, oid) for at, (assay, oid) in about if oid.upper().startswith("OID")}
    grid = replace(grid, header=["sample_id", *(assay for _, (assay, _) in about)])
    grid = grid.take_rows(grid.rows_where("sampleid", r"\S") & ~grid.rows_where("sampleid", _ABOUT_ASSAYS))
    is_control = _is_control(grid)
    grid = grid.take_rows(~is_control)
    control_assays = [grid.header[at] for at, _ in about if re.match(_CONTROL_ASSAYS, grid.header[at])]
    measured = {at: pair for at, pair in measured.items() if pair[0] not in control_assays}
    header = ["sample_id", *(oid for _, oid in measured.values())]
    sheet = to_sheet(replace(grid.take([0, *measured]), header=header), 0)
    annotations = {
        grid.header[at]: [text_or_gap(cell) for cell in grid.cells(at)]
        for at in (grid.first_of(("plateid",)), grid.first_of(("qcwarning",)))
        if at is not None
    }
    sheet = replace(sheet, annotations=pd.DataFrame(annotations, as_names(grid.cells(0)), dtype=object))
    sheet = _named(sheet, {oid: assay for assay, oid in measured.values()}, wanted)
    return _finished(sheet, int(is_control.sum()), dict.fromkeys(control_assays))


def _is_control(grid: Grid) -> NDArray[np.bool_]:
    is_control = grid.rows_where("sampleid", _CONTROL_NAMES) | grid.rows_where("sampletype", _CONTROL_TYPES)
    # Beside any other word, "control" may well be the study's own control group.
    if grid.rows_where("sampletype", "SAMPLE$").any():
        is_control |= grid.rows_where("sampletype", "CONTROL$")
    return is_control


def _named(sheet: Sheet, assays: Mapping[str, str], wanted: Collection[str]) -> Sheet:
    """By assay. A protein that is on several panels gets its Olink id too, and keeps it in new tables."""
    counts = Counter(assays[oid] for oid in sheet.columns)
    wanted = set(wanted)
    names = []
    for oid in sheet.columns:
        full = f"{assays[oid]}_{oid}"
        names.append(full if counts[assays[oid]] > 1 or full in wanted else assays[oid])
    return replace(sheet, columns=as_names(names))


def _finished(sheet: Sheet, n_controls: int, control_assays: Collection[str]) -> Sheet:
    if n_controls:
        sheet = sheet.noting(f"Left out, as they are Olink's own controls: {n_controls} samples.")
    if control_assays:
        sheet = sheet.noting(f"Left out, as they are Olink's control assays: {listed(control_assays, 20)}.")
    return sheet.known_as(FORMAT, "columns", "measurements")
