"""Tables as text, separated by tabs, commas or semicolons."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from fewmark.cohort.formats.grid import Grid, aligned
from fewmark.cohort.formats.header import HEAD, Record, find_header, is_comment
from fewmark.cohort.formats.limits import LONGEST_LINE, check_density
from fewmark.errors import FewmarkError

_FORMATS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", " ": "text with spaces"}
_HEAD_BYTES = 1 << 18


def read(content: bytes, may_be_ragged: Callable[[Record], bool]) -> Grid:
    """`content` is UTF-8. `may_be_ragged` knows the headers of tools whose rows may end early or late."""
    lines = list(_head(content))
    delimiter = _delimiter(lines)
    reader = csv.reader(lines, delimiter=delimiter)
    records, ends = zip(*((record, reader.line_num) for record in reader), strict=True)
    position, width = find_header(records)
    header = records[position]
    if width > len(header) + 1 or any(name.strip() for name in header[width:]):
        width = len(header)
    above = lines[: ends[position]]
    start = len("".join(above).encode())
    if delimiter == "\t" and may_be_ragged(header):
        content = content[:start] + _evened(content[start:], width)
    columns = _body(content, start, len(above), delimiter, max(width, 1))
    _require_closed_quotes(columns[-1], delimiter)
    return Grid(
        format=_FORMATS[delimiter],
        header=aligned(header, columns),
        columns=columns,
        above=records[:position],
        commas_are_likely=delimiter == ";",
    )


def _evened(body: bytes, width: int) -> bytes:
    """Fill short rows with empty cells, and cut the empty cells that follow the last column."""
    lines = body.splitlines()
    if all(line.count(b"\t") == width - 1 for line in lines):
        return body
    check_density(cells=len(lines) * width, filled=len(body))
    evened = io.StringIO()
    writer = csv.writer(evened, delimiter="\t", lineterminator="\n")
    for row in csv.reader(io.StringIO(body.decode(), newline=""), delimiter="\t"):
        writer.writerow(row if any(row[width:]) else row[:width] + [""] * (width - len(row)))
    return evened.getvalue().encode()


def _require_closed_quotes(last_column: pa.ChunkedArray, delimiter: str) -> None:
    """In the last column an open quote swallows the rows below without upsetting the count of cells."""
    last_cell = last_column[-1].as_py() if len(last_column) else ""
    first_line, *others = last_cell.splitlines() or [""]
    if any(delimiter in line for line in others):
        raise FewmarkError(f"The quote before {first_line[:40]!r} is never closed")


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise FewmarkError(f"It cannot be read with --encoding {encoding} ({error})") from None
    found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = found.unicode_markup or ""
    # Past those it would guess, and a wrong guess changes names.
    is_guess = not str(found.original_encoding).startswith(("utf", "windows-1252"))
    if content and (is_guess or found.contains_replacement_characters or "\0" in text):
        raise FewmarkError(
            "It is not a table in a known format, nor text in UTF-8, UTF-16 or Windows-1252. "
            "For other text, give --encoding"
        )
    return found.markup if found.original_encoding == "utf-8" else text.encode()


def _head(content: bytes) -> Iterator[str]:
    """The first lines: fewer if they are long."""
    size = 0
    for number, line in enumerate(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), HEAD)):
        yield line
        size += len(line)
        if size > _HEAD_BYTES and number >= 6:
            return


def _delimiter(lines: list[str]) -> str:
    """Judged on a line of middling length, which is neither a title nor a header full of lineages."""
    rows = sorted((line for line in lines if line.strip(" \t,;\r\n") and not is_comment([line])), key=len)
    if not rows:
        raise FewmarkError("It holds no table")
    separated = [row for row in rows if re.search("[\t,;]", row)]
    rows = separated if len(separated) >= len(rows) / 4 else rows
    # Where one mark parts every line alike, the others are inside cells, however many they are.
    steady = [mark for mark in "\t;," if mark in rows[0] and len({row.count(mark) for row in rows}) == 1]
    if len(steady) == 1 and len(rows) > 2 and sum("\t" in row for row in rows) <= 1:
        return steady[0]
    sample = re.sub(r"\"[^\"]*\"|['\"]", "x", rows[len(rows) // 2]).rstrip("\r\n")
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", *sorted(";,", key=sample.count, reverse=True), " "]
    try:
        return sniffer.sniff(sample, delimiters="".join(_FORMATS)).delimiter
    except csv.Error:
        raise FewmarkError("It has no columns separated by tabs, commas or semicolons") from None


def _body(content: bytes, start: int, lines_above: int, delimiter: str, width: int) -> list[pa.ChunkedArray]:
    if not re.compile(rb"\S").search(content, start):
        raise FewmarkError("It has a header but no rows")
    uneven: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f" \t{delimiter}") or row.text.lstrip('" ').startswith("#"):
            return "skip"
        uneven.append(row)
        return "error"

    positions = [str(position) for position in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:]),
            pyarrow.csv.ReadOptions(column_names=positions, block_size=LONGEST_LINE, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=b'"' in content, invalid_row_handler=judge
            ),
            # Each column would keep its own table of the words for a gap, which is large in a wide file.
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()), check_utf8=False, null_values=[]
            ),
        ).columns
    except pa.ArrowInvalid:
        if not uneven:
            raise
    row = uneven[0]
    found = re.compile(rb"(?<![^\r\n])" + re.escape(row.text.encode()) + rb"(?![^\r\n])").search(
        content, start
    )
    line = lines_above + len(content[start : found.start() if found else start].splitlines()) + 1
    raise FewmarkError(
        f"Line {line} has {row.actual_columns} cells where the table has {width}: {row.text[:40]!r}"
    )
