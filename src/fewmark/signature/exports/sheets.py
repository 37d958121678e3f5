"""Writing cells: the one way in for users' text, and the workbook's few styles."""

import re
from collections.abc import Iterable

from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.worksheet import Worksheet

BOLD = Font(name="Calibri", size=11, bold=True)
LARGE = Font(name="Calibri", size=14, bold=True)
WARNING = Font(name="Calibri", size=11, bold=True, color="B00020")
FIXED_WIDTH = Font(name="Courier New", size=9)
TO_FILL_IN = PatternFill("solid", fgColor="FFF6D5")
WRAPPED = Alignment(wrap_text=True, vertical="top")
LEFT = Alignment(horizontal="left")
CENTRED = Alignment(horizontal="center")

_HEADER = PatternFill("solid", fgColor="DDE6F0")
# What XML cannot hold, and text that would be mistaken for the escape of it.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def put_text(sheet: Worksheet, address: str, text: str) -> Cell:
    """Stored as text, even if it starts with = or reads like an error."""
    cell = sheet[address]
    cell.value = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    cell.data_type = "s"
    cell.quotePrefix = True  # so that it stays text when someone edits the cell
    return cell


def as_header(cells: Iterable[Cell]) -> None:
    for cell in cells:
        cell.font = BOLD
        cell.fill = _HEADER
        cell.alignment = WRAPPED


def set_widths(sheet: Worksheet, widths: dict[str, float]) -> None:
    for column, width in widths.items():
        sheet.column_dimensions[column].width = width


def fit_to_page_width(sheet: Worksheet) -> None:
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.fitToHeight = 0
    sheet.page_setup.orientation = "landscape"
