"""Cells that say a value was too low to measure, such as `<LOD`, `n.d.` and `<0.1`."""

import re

LOW_WORDS = re.compile(
    r"(<=?|≤|below|under) ?(the )?(l?lo[dq]|m?dl|ql|min|limit|range|detection( limit)?|limit of detection)"
    r"|n\.? ?d\.?|b\.?d\.?l\.?|bl?lo[dq]|blq|bql|oor ?<|(not |non-?|un)detect(ed|able)",
    re.IGNORECASE,
)
UNDER_A_LIMIT = re.compile(r"(?:<=?|≤) ?([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?)")
MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def low_value(cell: object) -> float | None:
    """The number that stands for such a cell: half of a stated limit, or else 0. None for any other cell.

    >>> low_value("<0.1"), low_value("n.d."), low_value("failed")
    (0.05, 0.0, None)
    """
    text = str(cell).strip().replace("−", "-")
    if LOW_WORDS.fullmatch(text):
        return 0.0
    found = UNDER_A_LIMIT.fullmatch(text)
    if not found or MAY_BE_THOUSANDS.fullmatch(found[1]):
        return None
    limit = float(found[1].replace(",", "."))
    return min(limit / 2, limit)  # half of a negative limit would lie above it


def low_cell(value: float) -> str:
    """A cell that `low_value` reads as this number.

    >>> low_cell(0.05), low_cell(-2.0)
    ('<0.1', '<-2.0')
    """
    return f"<{max(2 * value, value)!r}"
