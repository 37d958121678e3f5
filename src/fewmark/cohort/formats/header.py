"""Finding the header among titles and comments, in text files and spreadsheets alike."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from statistics import mode

from fewmark.cohort.formats.numbers import NUMBER
from fewmark.cohort.names import is_id_header, key
from fewmark.errors import FewmarkError

Record = Sequence[str]
HEAD = 200  # how many rows are searched
PROGENESIS_TITLE = re.compile(r"\s*(Normali[sz]ed|Raw) abundance\s*", re.IGNORECASE)
_TOOL_HEAD = 10


def is_comment(record: Record) -> bool:
    return record[0].lstrip().startswith(("#", "sep="))


def from_gct_version(records: Sequence[Record]) -> list[Record]:
    """The rows that are not empty, from GCT's version line on. Without that line there are none."""
    used = [record for record in records[:_TOOL_HEAD] if "".join(record).strip()]
    return list(dropwhile(lambda record: record[0].strip() not in ("#1.2", "#1.3"), used))


def find_header(records: Sequence[Record]) -> tuple[int, int]:
    """The header's position, and how many cells the rows below it have.

    >>> find_header([["A title"], [], ["x", "a", "b"], ["s1", "1", "2"]])
    (2, 3)
    """
    filled = [sum(map(bool, map(str.strip, record))) for record in records]
    content = [at for at, record in enumerate(records) if filled[at] and not is_comment(record)]
    if not content:
        raise FewmarkError("It holds no table")
    if (known := _header_of_a_tool(records)) is not None:
        return known, len(records[known])
    most = max(filled[at] for at in content)
    width = mode(len(records[at]) for at in reversed(content) if filled[at] >= min(2, most))
    wide = [
        at
        for at, record in enumerate(records)
        if filled[at] >= max(1, min(most - 1, most // 2 + 1))
        and (not is_comment(record) or (filled[at] > 1 and _spans(record, width)))
        and (filled[at] > 1 or filled[at + 1 : at + 2] != [0] or most == 1)
    ]
    return _first_header([records[at] for at in wide], wide), width


def _header_of_a_tool(records: Sequence[Record]) -> int | None:
    """These tools write rows above their header that could be taken for it."""
    if len(gct := from_gct_version(records)) > 2:
        return records.index(gct[2])  # below the version and the sizes
    is_below_titles = False
    for at, record in enumerate(records[:_TOOL_HEAD]):
        if record and record[0].strip():
            if is_below_titles or key(record[0]) == "alignmentid":  # Progenesis, MS-DIAL
                return at
        elif not is_below_titles:
            is_below_titles = any(map(PROGENESIS_TITLE.fullmatch, record))
    return None


def _spans(comment: Record, width: int) -> bool:
    """Whether a row that starts with # can be the header. Below #SampleID, rows may end early."""
    return len(comment) == width or (len(comment) > width and is_id_header(comment[0]))


def _first_header(records: Sequence[Record], positions: Sequence[int]) -> int:
    for at, record in zip(positions, records, strict=True):
        if is_id_header(record[0]):
            return at
        if not is_comment(record) and _has_numbers(record):
            break
    first = next(order for order, record in enumerate(records) if not is_comment(record))
    is_data_below_comment = first > 0 and _has_numbers(records[first])
    return positions[first - 1 if is_data_below_comment else first]


def _has_numbers(record: Record) -> bool:
    return any(re.match(NUMBER, cell.strip().replace(",", ".")) for cell in record[1:])
