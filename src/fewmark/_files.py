"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import re
from pathlib import Path
from uuid import uuid4


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write beside `path`, then rename."""
    target = Path(path)
    draft = target.with_name(f".{target.name}.{uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def spreadsheet_safe(text: str) -> str:
    """Users' text for a cell of a table, so that a spreadsheet does not take it for a formula.

    >>> spreadsheet_safe("=1+1"), spreadsheet_safe("-1")
    ("'=1+1", '-1')
    """
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-]?\d+(\.\d+)?", text)
    return f"'{text}" if is_formula else text
