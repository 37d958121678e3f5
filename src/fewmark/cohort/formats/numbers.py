"""Turning cells into exact numbers, gaps and words."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

GAPS = ("", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "#N/A", "<NA>")
NUMBER = r"^[+-]?((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|[iI]nf(inity)?)$"

_WITH_COMMA = r"^\s*[+-]?\d*,\d+([eE][+-]?\d+)?\s*$"
_MAY_BE_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2}[,.]\d{3}\s*$"
_CELLS_PER_BATCH = 1 << 17
_THREADS = 2


class ParsedCells(NamedTuple):
    values: NDArray[np.floating]
    words: NDArray[np.bool_]
    has_decimal_commas: bool


def parse_columns(columns: Sequence[pa.ChunkedArray], n_rows: int, *, commas_are_likely: bool) -> ParsedCells:
    """Parse a whole table with the one decimal mark that fits it best.

    1,234 may be a thousand or one, so it is a word unless other cells or `commas_are_likely` settle it.
    """
    points = _parse(columns, n_rows, commas=False)
    if _points_may_group_thousands(columns, points.values):
        return _parse(columns, n_rows, commas=True)  # so that they are words, and refused
    with_words = [columns[position] for position in np.flatnonzero(points.words.any(axis=0)).tolist()]
    # Beside whole numbers in the hundreds, 1,234 is as likely a thousand, whatever separates the columns.
    commas_are_likely = commas_are_likely and not (with_words and (np.abs(points.values) >= 100).any())
    if not any(_shows_decimal_commas(column, commas_are_likely) for column in with_words):
        return points
    commas = _parse(columns, n_rows, commas=True)
    return commas if commas.words.sum() < points.words.sum() else points


def is_numeric(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def _shows_decimal_commas(column: pa.ChunkedArray, commas_are_likely: bool) -> bool:
    cells = column.filter(pc.match_substring_regex(column, _WITH_COMMA))
    if not len(cells):
        return False
    return commas_are_likely or not pc.all(pc.match_substring_regex(cells, _MAY_BE_THOUSANDS)).as_py()


def _points_may_group_thousands(columns: Sequence[pa.ChunkedArray], values: NDArray[np.floating]) -> bool:
    """Counts as European spreadsheets show them: every point is as in 1.280, beside cells such as 539."""
    n_mixed = 0
    for position, column in enumerate(columns):
        numbers = values[:, position]
        if is_numeric(column) or (numbers >= 1000).any():
            return False
        if (numbers > np.floor(numbers)).any():
            has_point = pc.match_substring(column, ".").fill_null(False)
            is_plain = ~has_point.to_numpy() & (numbers > 0)
            if not pc.all(pc.match_substring_regex(column.filter(has_point), _MAY_BE_THOUSANDS)).as_py():
                return False
            n_mixed += bool((numbers[is_plain] >= 100).any())
    return n_mixed > 0


def _parse(columns: Sequence[pa.ChunkedArray], n_rows: int, *, commas: bool) -> ParsedCells:
    pa.default_memory_pool().release_unused()  # what reading the file needed
    values: NDArray[np.floating] = np.empty((len(columns), n_rows), dtype=_precision(columns, n_rows, commas))
    words = np.zeros(values.shape, dtype=bool)
    of_text = []
    for position, column in enumerate(columns):
        if is_numeric(column):
            values[position] = column.cast(pa.from_numpy_dtype(values.dtype), safe=False).to_numpy()
        else:
            of_text.append(position)
    step = max(1, _CELLS_PER_BATCH // max(n_rows, 1))

    def parse_batch(start: int) -> None:
        batch = of_text[start : start + step]
        cells = pa.chunked_array([chunk for at in batch for chunk in columns[at].chunks], pa.string())
        parsed, is_word = _parse_text(cells.combine_chunks(), commas)
        values[batch] = parsed.reshape(len(batch), n_rows)
        if is_word is not None:
            words[batch] = is_word.reshape(len(batch), n_rows)

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(parse_batch, range(0, len(of_text), step)))
    return ParsedCells(values.T, words.T, commas)


def _precision(columns: Sequence[pa.ChunkedArray], n_rows: int, commas: bool) -> type:
    """Single, where a file's few other columns lose nothing by it, as that halves a biobank's table."""
    others = [column for column in columns if column.type != pa.float32()]
    if 2 * len(others) >= len(columns):
        return np.float64
    values = _parse(others, n_rows, commas=commas).values
    with np.errstate(over="ignore"):
        is_exact = np.array_equal(values.astype(np.float32), values, equal_nan=True)
    return np.float32 if is_exact else np.float64


def _parse_text(cells: pa.Array, commas: bool) -> tuple[NDArray[np.float64], NDArray[np.bool_] | None]:
    if commas:
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    try:
        return _as_floats(_without_gaps(cells)), None
    except pa.ArrowInvalid:
        cells = _without_gaps(pc.utf8_trim_whitespace(pc.replace_substring(cells, "−", "-")))
    is_number = pc.match_substring_regex(cells, NUMBER)
    is_word = pc.invert(is_number).fill_null(False).to_numpy(zero_copy_only=False)
    return _as_floats(pc.if_else(is_number, cells, None)), is_word


def _without_gaps(cells: pa.Array) -> pa.Array:
    is_gap = pc.is_in(cells, pa.array(GAPS))
    return pc.if_else(is_gap, None, cells) if is_gap.true_count else cells


def _as_floats(cells: pa.Array) -> NDArray[np.float64]:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
