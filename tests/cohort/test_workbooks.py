import tracemalloc

import openpyxl
import pytest

from fewmark.cohort.reading import read_sample_table, read_table
from fewmark.errors import FewmarkError


def sheet_of(rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def test_a_merged_cell_belongs_to_every_row_that_it_covers(tmp_path):
    rows = [["Table S1"], ["sample_id", "subject", "label"], ["a", "P1", 0], ["b", None, 0], ["c", None, 1]]
    sheet = sheet_of([*rows, ["d", "P2", 1]])
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("B3:B4")
    sheet.parent.save(tmp_path / "t.xlsx")
    assert read_sample_table(tmp_path / "t.xlsx")["subject"].tolist() == ["P1", "P1", None, "P2"]


def test_a_merged_cell_belongs_to_every_column_that_it_covers(tmp_path):
    sheet = sheet_of([["Samples", "a", "b", "c"], ["Class", "case", None, "control"], ["f", 1, 2, 3]])
    sheet.merge_cells("B2:C2")
    sheet.parent.save(tmp_path / "t.xlsx")
    assert read_sample_table(tmp_path / "t.xlsx").loc["Class"].tolist() == ["case", "case", "control"]


def test_formats_on_far_cells_take_no_room(tmp_path):
    sheet = sheet_of([["sample_id", "f"], *([f"s{i}", i] for i in range(300))])
    for cell in ("XFD1", "XFD200", "XFD1048576"):
        sheet[cell].number_format = "0.00"
    sheet.parent.save(tmp_path / "t.xlsx")
    tracemalloc.start()
    try:
        table = read_table(tmp_path / "t.xlsx")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert table["f"].tolist() == list(range(300))
    assert peak < 20_000_000


def test_values_along_a_diagonal_are_refused_before_they_fill_a_square(tmp_path):
    sheet = sheet_of([])
    for place in range(1, 3001):
        sheet.cell(place, place, 1)
    sheet.parent.save(tmp_path / "t.xlsx")
    with pytest.raises(FewmarkError, match="3,000 values are scattered over 9,000,000 cells"):
        read_table(tmp_path / "t.xlsx")
