"""The one error that users are meant to see."""

from collections.abc import Iterable


class FewmarkError(ValueError):
    """Input or settings that fewmark refuses. The message names the cause and any remedy."""


def listed(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message.

    >>> listed("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
