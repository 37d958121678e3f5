"""The one error that users are meant to see."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from shutil import which
from typing import Literal

Extra = Literal["formats", "cluster", "figures", "foundation"]


class FewmarkError(ValueError):
    """Input or settings that fewmark refuses.

    Parameters
    ----------
    message : str
        The cause, and any remedy.

    Examples
    --------
    >>> isinstance(FewmarkError("The table has no samples"), ValueError)
    True
    """


@contextmanager
def about(path: object) -> Iterator[None]:
    """Start each refusal with the file that it is about, if there is one."""
    try:
        yield
    except FewmarkError as error:
        raise (error if path is None else FewmarkError(f"{path}: {error}")) from None


def listed(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message.

    >>> listed("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def missing_extra(extra: Extra, work: str, package: str) -> FewmarkError:
    """The refusal of `work` for lack of `package`. It ends in the command, so that it is easy to copy."""
    lack = f"{work} needs {package}, from fewmark's {extra} extra."
    # The extra's own packages are named, as "fewmark[extra]" would look for fewmark on PyPI, where it is not.
    if requirements := _requirements(extra):
        return FewmarkError(f"{lack} Install it with: {_install_command(requirements)}")
    return FewmarkError(f"{lack} In fewmark's source folder, run: {_install_command([f'.[{extra}]'])}")


def _requirements(extra: Extra) -> list[str]:
    """There are none to read where fewmark runs from a source folder without being installed."""
    from importlib import metadata  # slow to import, and every command imports this file

    try:
        declared = metadata.requires("fewmark") or []
    except metadata.PackageNotFoundError:
        return []
    requirements = []
    for line in declared:
        requirement, _, condition = line.partition(";")
        if re.search(f"extra == .{extra}.$", condition):
            requirements.append(requirement.strip())
    return requirements


def _install_command(requirements: list[str]) -> str:
    """It names the running Python, as the `pip` on the path may belong to another."""
    installer = [sys.executable, "-m", "pip", "install"]
    if find_spec("pip") is None and which("uv"):  # uv makes environments without pip
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return " ".join(_quoted(word) for word in [*installer, *requirements])


def _quoted(word: str) -> str:
    """Double quotes are the only kind that the shells of both Unix and Windows know."""
    if re.fullmatch(r"[\w./:\\-]+", word):
        return word
    return f'"{word}"'
