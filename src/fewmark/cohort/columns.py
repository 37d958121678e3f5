"""Sorting the columns of a table, with samples in rows, into features and annotations."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort import names
from fewmark.cohort.formats import kreview
from fewmark.cohort.formats.numbers import NUMBER
from fewmark.cohort.formats.sheet import Sheet
from fewmark.cohort.table import Table, cell_name, require_distinct, require_finite
from fewmark.cohort.undetected import low_value
from fewmark.cohort.yes_no import as_yes_or_no
from fewmark.errors import FewmarkError

_ADORNED = re.compile(
    r"[<>≤≥*]* ?[+-]?(\d{1,3}([,.' \u202f]\d{3})+|\d+)([.,]\d+)? ?([%*]*|[a-zA-Zµμ]{1,4}/[a-zA-Zµμ]{1,2})"
)
_NEVER_FEATURES = (
    *(*names.SAMPLE_IDS, "id", *names.LABELS, *names.SUBJECTS, *names.SPLITS, *names.HEALTHY),
    *(*names.CANCER_TYPES, *names.ASSAYS, *names.STUDY_DESIGN),
)


def annotation_columns(sheet: Sheet, named: Collection[str]) -> NDArray[np.bool_]:
    """Columns that the user gave a role, that are known to describe samples, or that hold only words."""
    found = [names.find(name, sheet.columns) for name in named]
    found += names.named_like(sheet.columns, _NEVER_FEATURES)
    if sheet.format == kreview.FORMAT:
        found += kreview.METADATA
    return sheet.columns.isin(found) | only_words(sheet, mostly=sheet.format == kreview.FORMAT)


def only_words(sheet: Sheet, *, mostly: bool = False) -> NDArray[np.bool_]:
    """Columns with words and no number, or, if `mostly`, with more words than numbers."""
    words = sheet.word_cells()
    if words is None:
        return np.zeros(len(sheet.columns), dtype=bool)
    n_words = words.sum(axis=0)
    found = n_words > 0
    n_numbers = (~np.isnan(sheet.take_columns(found).numbers())).sum(axis=0)
    found[found] = n_numbers < (n_words[found] if mostly else 1)
    found[found] = [not _are_adorned_numbers(cells) for cells in sheet.take_columns(found).text().T]
    return found


def _are_adorned_numbers(cells: Iterable[str | None]) -> bool:
    """Values such as 1,234.5, <0.1, 12% or 3 ng/mL: a feature, readable or not, and no annotation."""
    return all(_ADORNED.fullmatch(cell) or low_value(cell) is not None for cell in cells if cell is not None)


def as_features(sheet: Sheet) -> Table:
    """The sheet's numbers. None may be infinite, or a word other than those such as <LOD."""
    require_distinct(sheet.columns, "Features named twice")
    words = sheet.word_cells()
    if words is None or not words.any():
        words = None
        values = sheet.cells()
    else:
        values = sheet.numbers()
        for column in np.flatnonzero(words.any(axis=0)):
            rows = np.flatnonzero(words[:, column])
            values[rows, column] = _low_values(sheet.take_rows(rows).take_columns([column]))
    table = Table(values, sheet.rows, sheet.columns, is_low=words)
    require_finite(table)
    return table


def as_scores(sheet: Sheet) -> Table:
    """As features, but a column may also hold yes and no."""
    answers = [as_yes_or_no(cells) for cells in sheet.text().T]
    are_numbers = np.array([answer is None for answer in answers])
    values = np.empty((len(sheet.rows), len(answers)))
    values[:, are_numbers] = as_features(sheet.take_columns(are_numbers)).dense()
    for column in np.flatnonzero(~are_numbers):
        values[:, column] = answers[column]
    return Table(values, sheet.rows, sheet.columns)


def _low_values(words: Sheet) -> list[float]:
    """The numbers for one column's words."""
    values = []
    for sample, word in zip(words.rows, map(str, words.text()[:, 0]), strict=True):
        value = low_value(word)
        if value is None:
            is_grouped = word.translate(dict.fromkeys(map(ord, ",.' \xa0\u202f-"))).isdecimal()
            remedy = "Leave a missing value empty, or use --ignore if this is no feature"
            if is_grouped:
                remedy = "Write numbers with one kind of decimal mark and no thousands separator"
            elif word.startswith((">", "≥")):  # a blank would be filled with an ordinary value
                remedy = "For a value above the assay's range, write the limit itself"
            elif _ADORNED.fullmatch(word):
                remedy = "Write the number alone, or use --ignore if this is no feature"
            cell = cell_name(sample, words.columns[0])
            raise FewmarkError(f"{cell} is {word[:40]!r}, which is not a number. {remedy}")
        values.append(value)
    return values


def as_text(sheet: Sheet) -> pd.DataFrame:
    require_distinct(sheet.columns, "Columns named twice")
    return pd.DataFrame(sheet.text(), index=sheet.rows, columns=sheet.columns, dtype=object)


def with_numbers(annotations: pd.DataFrame) -> pd.DataFrame:
    """Annotations, with each column that holds only the text of numbers, and gaps, turned into numbers."""
    typed = annotations.copy()
    for name, cells in annotations.items():
        if all(isinstance(cell, str) and re.match(NUMBER, cell) for cell in cells.dropna()):
            numbers = np.array([np.nan if pd.isna(cell) else float(cell) for cell in cells])
            is_whole = bool(np.all(abs(numbers) < 2**53) and np.all(numbers == numbers.round()))
            typed[name] = numbers.astype(np.int64) if is_whole else numbers
    return typed
