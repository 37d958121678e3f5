"""Reading and writing fewmark's own files."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from fewmark.errors import FewmarkError

Place = str | os.PathLike[str]
Built = TypeVar("Built")


def write_atomically(path: Place, content: str | bytes) -> None:
    """Write beside `path`, then rename, so that a reader sees the old content or the new, never a part."""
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


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse if writing or removing `outputs` would destroy an input, under whichever name or link."""
    existing = [output for output in outputs if output.exists()]
    for source in inputs:
        if source.exists() and any(map(source.samefile, existing)):
            raise FewmarkError(f"{source} is an input, and an output would replace it. Choose another --out")


def checksum(path: Place) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def spreadsheet_safe(text: str) -> str:
    """Users' text for a cell of a table, so that a spreadsheet does not take it for a formula.

    >>> spreadsheet_safe("=1+1"), spreadsheet_safe("-1")
    ("'=1+1", '-1')
    """
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(
        r"[+-]?\d+(\.\d+)?", text
    )
    return f"'{text}" if is_formula else text


def json_by_line(document: dict[str, Any], itemised: str | None = None) -> str:
    """Strict JSON with one key to a line, and one line for each item of the list under `itemised`."""
    text = json.JSONEncoder(allow_nan=False, ensure_ascii=False).encode
    lines = (
        f" {text(key)}: "
        + ("[\n  " + ",\n  ".join(map(text, value)) + "\n ]" if key == itemised else text(value))
        for key, value in document.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_json(path: Place, build: Callable[[Any], Built], most_bytes: int) -> Built:
    """What `build` makes of a JSON file. Every refusal names the file."""
    try:
        if Path(path).stat().st_size > most_bytes:
            raise FewmarkError(f"It is larger than such a file can be ({most_bytes // 10**6} MB)")
        return build(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise FewmarkError(f"{path}: {error.strerror}") from None
    except FewmarkError as error:
        raise FewmarkError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise FewmarkError(f"{path} is not valid JSON: {error}") from None
