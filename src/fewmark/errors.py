"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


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
