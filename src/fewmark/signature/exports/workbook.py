"""The workbook: a table is pasted into Data, Steps works on it, and Results shows what comes out."""

import io
from dataclasses import replace
from itertools import product
from math import ceil

from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from fewmark.cohort.formats.numbers import GAPS
from fewmark.cohort.undetected import low_value
from fewmark.signature.exports import formulas, sheets, words
from fewmark.signature.exports.description import Description, describe
from fewmark.signature.exports.example import WorkedExample, worked_example
from fewmark.signature.exports.outcomes import predicted_by
from fewmark.signature.exports.sheets import put_text
from fewmark.signature.exports.steps import LEVEL_ROW, NAME_ROW, PLACE_ROW, Working
from fewmark.signature.links import Link
from fewmark.signature.signature import Signature

_ID_ROW = 4
_COUNT_ROW = 5  # how many columns of Data have the name
_EXAMPLE_ROW = 6  # the samples follow it
_CHANCES = ("probability", "risk_by_")  # how the names of the columns in percent start
_CHARACTERS_PER_LINE = 115


def workbook_file(signature: Signature, n_rows: int) -> bytes:
    working = Working(describe(_for_fifteen_digits(signature)), predicted_by(signature))
    book = Workbook()
    guide = book.active
    guide.title = "Read me"
    data, results, card, steps, lists = map(book.create_sheet, ("Data", "Results", "Card", "Steps", "Lists"))
    _name(book, "pasted", "Data!$A:$XFD")
    _write_data(data, working.description)
    _write_lists(lists, working)
    _write_steps(steps, working, n_rows)
    _write_guide(guide, working.description, signature.link, n_rows)
    _write_example(guide, steps, working, worked_example(signature))
    _write_results(results, working, n_rows)
    _write_card(card, signature)
    for sheet in (guide, results, card):
        sheets.fit_to_page_width(sheet)
    for sheet in (results, steps, lists):  # without a password: it only stops a paste into the wrong sheet
        sheet.protection.sheet = True
        sheet.protection.formatColumns = False
    book.calculation.fullCalcOnLoad = True
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _for_fifteen_digits(signature: Signature) -> Signature:
    """The same calls, where a threshold lies so near a score that a spreadsheet would see no difference."""
    if signature.language != "ratio" and signature.data_type in ("points", "prev", "cut", "rank"):
        return signature.between_whole_scores()
    target = signature.target
    if signature.threshold is None or target is None or target.level < 1:
        return signature
    # A rule locked at 100% lies one bit beyond a training sample's score.
    direction = 1 if target.rate == "specificity" else -1
    interval = signature.interval
    if interval:
        interval = (formulas.nudged(interval[0], direction), formulas.nudged(interval[1], direction))
    return replace(signature, threshold=formulas.nudged(signature.threshold, direction), interval=interval)


def _name(book: Workbook, name: str, cells: str) -> None:
    book.defined_names[name] = DefinedName(name, attr_text=cells)


def _write_data(sheet: Worksheet, description: Description) -> None:
    names = ["sample_id", *dict.fromkeys(term.header for term in description.terms)]
    if description.reading.unit != "other":
        names.append(description.reading.total_column)
    for number, name in enumerate(names, start=1):
        column = get_column_letter(number)
        put_text(sheet, f"{column}1", name)
        sheets.set_widths(sheet, {column: min(max(len(name) + 3, 14), 40)})
    sheets.as_header(sheet[1])
    sheet.freeze_panes = "B2"


def _write_lists(sheet: Worksheet, working: Working) -> None:
    counts = f"Steps!{working.span('cell', _COUNT_ROW)}"
    names = f"Steps!{working.span('cell', NAME_ROW)}"
    total_count = f"Steps!{working.column('total cell')}{_COUNT_ROW}"
    reading = working.description.reading
    cases = [
        (f"MIN({counts})=0", f'"Row 1 of Data lacks "&INDEX({names},1,MATCH(0,{counts},0))'),
        (f"MAX({counts})>1", f'"Row 1 of Data repeats "&INDEX({names},1,MATCH(MAX({counts}),{counts},0))'),
        (f"{total_count}>1", f'"Row 1 of Data repeats {reading.total_column}"'),
    ]
    if reading.unit == "counts":
        cases.append((f"{total_count}=0", f'"Row 1 of Data lacks {reading.total_column}"'))
    contents = {
        "table_problem": "=" + formulas.first_of(cases, '""'),
        "gap_words": f"|{'|'.join(GAPS)}|",
        "low_words": f"|{'|'.join(_low_words())}|",
    }
    for row, (name, content) in enumerate(contents.items(), start=1):
        sheet.append([name, content])
        _name(sheet.parent, name, f"Lists!$B${row}")
    sheets.set_widths(sheet, {"A": 16, "B": 100})


def _low_words() -> list[str]:
    """The spellings of "too low to measure" that `predict` reads, without their spaces and dots."""
    signs = ("<", "<=", "≤", "below", "under", "below the", "under the")
    limits = ("lod", "loq", "llod", "lloq", "dl", "mdl", "ql", "min", "limit", "range", "detection")
    limits_in_words = ("detection limit", "limit of detection")
    spellings = [f"{sign} {limit}" for sign, limit in product(signs, (*limits, *limits_in_words))]
    spellings += ["nd", "bdl", "blod", "bloq", "bllod", "blloq", "blq", "bql", "oor<"]
    spellings += map("".join, product(("not ", "non", "non-", "un"), ("detected", "detectable")))
    return [spelling.replace(" ", "") for spelling in spellings if low_value(spelling) == 0]


def _write_steps(sheet: Worksheet, working: Working, n_rows: int) -> None:
    description = working.description
    _write_titles(sheet, working.titles)
    for title, one in zip(working.scores, working.predicted.classes, strict=False):  # none for one score
        put_text(sheet, f"{working.result(title)}{NAME_ROW}", one.name)
    for row, title in enumerate(("name", "column in Data", "id", "times found"), start=NAME_ROW):
        sheet[f"A{row}"] = title
    total = description.reading.total_column
    _write_lookup(sheet, working.column("total cell"), total, total)
    for place, term in enumerate(description.terms):
        _write_lookup(sheet, working.column("cell", place), term.header, term.id)
        if term.clinical and term.clinical.level is not None:
            above = working.column("number", place)
            put_text(sheet, f"{above}{LEVEL_ROW}", term.clinical.level)
            put_text(sheet, f"{above}{LEVEL_ROW + 1}", f"|{'|'.join(term.clinical.levels)}|")
        for step in ("number", "value", "far", "input", "points"):
            put_text(sheet, f"{working.column(step, place)}{NAME_ROW}", term.name)
    sheets.as_header([*sheet[1], *sheet[NAME_ROW]])
    sheet.sheet_format.defaultColWidth = 16
    sheet.freeze_panes = f"A{PLACE_ROW}"
    for sample in range(1, n_rows + 1):
        row = _EXAMPLE_ROW + sample
        _write_row(sheet, row, working.sample_row(row, data_row=sample + 1))


def _write_lookup(sheet: Worksheet, column: str, name: str, id_: str) -> None:
    """MATCH would ignore letter case, and take a * in a name for a wildcard."""
    put_text(sheet, f"{column}{NAME_ROW}", name)
    put_text(sheet, f"{column}{_ID_ROW}", id_)
    header = "INDEX(pasted,1,0)"
    is_found = f"--(EXACT({header},{column}{NAME_ROW})+EXACT({header},{column}{_ID_ROW})>0)"
    sheet[f"{column}{PLACE_ROW}"] = f"=SUMPRODUCT({is_found},COLUMN({header}))"
    sheet[f"{column}{_COUNT_ROW}"] = f"=SUMPRODUCT({is_found})"


def _write_row(sheet: Worksheet, row: int, contents: list[str]) -> None:
    for column, content in enumerate(contents, start=1):
        sheet.cell(row, column, content)


def _write_titles(sheet: Worksheet, titles: list[str]) -> None:
    """As text, because a title may hold a class's name."""
    for column, title in enumerate(titles, start=1):
        put_text(sheet, f"{get_column_letter(column)}1", title)


def _write_results(sheet: Worksheet, working: Working, n_rows: int) -> None:
    """Each row shows the same row of Data."""
    is_too_long = f"COUNTA(INDEX(pasted,{n_rows + 2},1):INDEX(pasted,{n_rows + 50},COLUMNS(pasted)))>0"
    too_long = f'"Only the first {n_rows} samples are scored"'
    cases = [('table_problem<>""', "table_problem"), (is_too_long, too_long)]
    results = [*working.predicted.columns, "flag"]
    _write_titles(sheet, ["sample", *results])
    notice = sheet.cell(1, len(results) + 2, "=" + formulas.first_of(cases, '"For research use only"'))
    sheets.as_header(sheet[1])
    notice.font = sheets.WARNING
    for sample in range(1, n_rows + 1):
        row = _EXAMPLE_ROW + sample
        name = f'=IF(Steps!A{row},INDEX(pasted,{sample + 1},1)&"","")'
        _write_row(sheet, sample + 1, [name, *(f"=Steps!{working.result(step)}{row}" for step in results)])
    widths: dict[str, float] = {"A": 28, get_column_letter(notice.column - 1): 64, notice.column_letter: 44}
    for number, title in enumerate(working.predicted.columns, start=2):
        column = get_column_letter(number)
        widths[column] = min(max(len(title) + 3, 14), 40)
        for cell in sheet[column]:
            cell.alignment = sheets.CENTRED
            if cell.row > 1 and title.startswith(_CHANCES):
                cell.number_format = "0.0%"
    sheets.set_widths(sheet, widths)
    sheet.freeze_panes = "A2"


def _write_guide(sheet: Worksheet, description: Description, link: Link | None, n_rows: int) -> None:
    sheet.sheet_view.showGridLines = False
    sheets.set_widths(sheet, {"A": 60, "B": 20, "C": 20, "D": 16})
    put_text(sheet, "A1", words.TITLE).font = sheets.LARGE
    for row, paragraph in enumerate(_paragraphs(description, link, n_rows), start=2):
        put_text(sheet, f"A{row}", paragraph).alignment = sheets.WRAPPED
        sheet.merge_cells(f"A{row}:D{row}")
        sheet.row_dimensions[row].height = 15 * ceil(len(paragraph) / _CHARACTERS_PER_LINE) + 8
    if description.reading.blanks_by_sample:
        row = sheet.max_row + 1
        put_text(
            sheet, f"A{row}", f"In my table a blank means ({formulas.ABSENT} or {formulas.NOT_MEASURED}):"
        )
        sheet[f"B{row}"].fill = sheets.TO_FILL_IN
        choices = f'"{formulas.ABSENT},{formulas.NOT_MEASURED}"'
        sheet.add_data_validation(DataValidation("list", choices, showErrorMessage=True, sqref=f"B{row}"))
        _name(sheet.parent, "blanks_mean", f"'{sheet.title}'!$B${row}")


def _paragraphs(description: Description, link: Link | None, n_rows: int) -> list[str]:
    paragraphs = [
        f"Put up to {n_rows} samples on the sheet Data, one to a row, and read the sheet Results. Type under "
        "the names that are there, or clear the sheet and paste a whole table with its header at A1. Columns "
        "are found by their exact names, in any order, and the others are ignored. Column A has the ids.",
        *words.expectations(description, link),
    ]
    reading = description.reading
    if reading.unit == "counts":
        paragraphs.append(f"Each sample needs its total, in the column {reading.total_column}.")
    elif reading.unit != "other":
        paragraphs.append(
            f"The column {reading.total_column} is optional. It lets the unit be checked, and without it a "
            "sample that has none of the signature's features is flagged as not measured."
        )
    if reading.unit != "other":
        paragraphs[-1] += f" {words.about_totals(description)}"
    return paragraphs


def _write_example(sheet: Worksheet, steps: Worksheet, working: Working, example: WorkedExample) -> None:
    """It goes through the same formulas as a sample, so it checks the program that opens the file."""
    top = sheet.max_row + 2
    _write_row(sheet, top, ["A worked example, with made-up values", "Value", ""])
    sheets.as_header(sheet[top][:3])
    cells = {}
    for row, (name, value) in enumerate(example.cells.items(), start=top + 1):
        put_text(sheet, f"A{row}", name).alignment = sheets.WRAPPED
        _put_value(sheet, row, value)
        cells[name] = f"'{sheet.title}'!B{row}"
    total = cells.get(working.description.reading.total_column, '""')
    sources = [cells[term.header] for term in working.description.terms]
    _write_row(steps, _EXAMPLE_ROW, working.row(_EXAMPLE_ROW, "TRUE", total, sources))
    top += len(cells) + 1
    _write_row(sheet, top, ["Its result", "From fewmark", "From this workbook"])
    sheets.as_header(sheet[top][:3])
    for row, (step, due) in enumerate(example.results.items(), start=top + 1):
        put_text(sheet, f"A{row}", step)
        _put_value(sheet, row, due)
        sheet.cell(row, 3, f"=Steps!{working.result(step)}{_EXAMPLE_ROW}").alignment = sheets.LEFT
        if step.startswith(_CHANCES):
            sheet.cell(row, 2).number_format = sheet.cell(row, 3).number_format = "0.0%"


def _put_value(sheet: Worksheet, row: int, value: float | str | None) -> None:
    cell = put_text(sheet, f"B{row}", value) if isinstance(value, str) else sheet.cell(row, 2, value)
    cell.alignment = sheets.LEFT


def _write_card(sheet: Worksheet, signature: Signature) -> None:
    sheet.sheet_view.showGridLines = False
    lines = words.card_lines(signature)
    for row, line in enumerate(lines, start=1):
        put_text(sheet, f"A{row}", line).font = sheets.FIXED_WIDTH
    sheets.set_widths(sheet, {"A": min(1.1 * max(map(len, lines)), 255)})
