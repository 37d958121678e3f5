"""Handing a signature to those who do not have fewmark."""

from pathlib import Path
from typing import Any

from fewmark._files import Place, protect_inputs, write_atomically
from fewmark.api.predict import at_asked_point
from fewmark.errors import FewmarkError, listed
from fewmark.settings import Settings, usage
from fewmark.signature import Signature
from fewmark.signature.exports.scripts import python_file, r_file
from fewmark.signature.exports.workbook import workbook_file

_ENDINGS = {"xlsx": ".xlsx", "r": ".R", "python": ".py"}
_MOST_ROWS = 20_000


@usage.takes(usage.EXPORT)
def export(
    signature: Signature | Place,
    to: str | None = None,
    out: Place | None = None,
    *,
    rows: int = 1000,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Write a signature as a workbook, an R function or a Python function, as `fewmark export` does.

    Each gives the columns of `predict` for a table in the training table's units, whether the signature is
    for two classes, several classes, a number or survival.

    Parameters
    ----------
    signature : Signature, str or Path
        A signature, or its signature.json.
    to : {'xlsx', 'r', 'python'}, optional
        The kind of file. It may be left out where the ending of `out` says it.
    out : str or Path
        The file to write.
    rows : int, default=1000
        How many samples a workbook has formulas for.
    overwrite : bool, default=False
        Replace `out` if it exists. The signature's own file is never replaced.
    {settings}

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> import runpy, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = export(Signature({"A": 1}, threshold=2), "python", f"{folder}/panel.py")
    ...     runpy.run_path(str(path))["score_signature"]({"A": 3})
    {'score': 3.0, 'probability': None, 'call': '1', 'flag': ''}
    """
    if out is None:
        raise FewmarkError("Name the file to write, as in: --out signature.xlsx")
    target = Path(out)
    kind = _kind_of(to, target)
    if not 1 <= rows <= _MOST_ROWS:
        raise FewmarkError(f"rows should be from 1 to {_MOST_ROWS:,}; got {rows}")
    if not isinstance(signature, Signature):
        protect_inputs([target], [Path(signature)])
        signature = Signature.load(signature)
    signature = at_asked_point(signature, Settings.from_options(**options))
    if target.is_dir():
        raise FewmarkError(f"{target} is a folder. Name a file with --out")
    if target.exists() and not overwrite:
        raise FewmarkError(f"{target} exists. Choose another --out, or add --overwrite")
    content = _content(signature, kind, rows)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, content)
    return target


def _kind_of(to: str | None, target: Path) -> str:
    by_ending = {ending.lower(): kind for kind, ending in _ENDINGS.items()}.get(target.suffix.lower())
    if to is None:
        if by_ending is None:
            raise FewmarkError(
                f"The ending of {target.name} does not say what to write; add --to xlsx|r|python"
            )
        return by_ending
    kind = str(to).lower()
    if kind not in _ENDINGS:
        raise FewmarkError(f"--to should be one of {listed(_ENDINGS)}; got {to!r}")
    # A script runs under any name, but Excel opens a workbook only under its own ending.
    if by_ending != kind and (by_ending or kind == "xlsx"):
        raise FewmarkError(f"With --to {kind}, end {target.name} in {_ENDINGS[kind]}")
    return kind


def _content(signature: Signature, kind: str, rows: int) -> str | bytes:
    if kind == "xlsx":
        return workbook_file(signature, rows)
    if kind == "r":
        return r_file(signature)
    return python_file(signature)
