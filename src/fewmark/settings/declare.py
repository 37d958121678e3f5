"""How a setting is declared, once, for Python, the command line and the config file."""

import reprlib
from collections.abc import Callable
from dataclasses import field, fields
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from annotated_types import Ge, Gt, Le, Lt

from fewmark.errors import FewmarkError

Group = TypeVar("Group")

NO_LIMIT = 1_000_000  # stands for "any number" in a setting that must be a count

Count = Annotated[int, Ge(0)]
PositiveCount = Annotated[int, Ge(1)]
FoldCount = Annotated[int, Ge(2)]
Weight = Annotated[float, Ge(0), Lt(float("inf"))]
Positive = Annotated[float, Gt(0), Lt(float("inf"))]
Share = Annotated[float, Ge(0), Le(1)]
OpenShare = Annotated[float, Gt(0), Lt(1)]


def setting(default: Any, help: str, *, flag: str | None = None) -> Any:
    """Declare a field of a settings dataclass. `flag` is its option, where that is not its own name."""
    return field(default=default, metadata={"help": help, "flag": flag})


def validated(group: type[Group], **values: Any) -> Group:
    """Build a settings group from users' values, or say which value is wrong and what is allowed."""
    from pydantic import ValidationError

    try:
        return adapter_of(group).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), FewmarkError):
            raise cause from None
        allowed = first["msg"].replace("Input should", "should", 1)
        flags = {declared.name: declared.metadata["flag"] for declared in fields(cast(type, group))}
        option = flags.get(str(first["loc"][0])) or first["loc"][0]
        raise FewmarkError(f"{option} {allowed}; got {reprlib.repr(first['input'])}") from None


def values_of(group: type, holder: Any) -> dict[str, Any]:
    """The values that `holder` has for the settings of `group`."""
    return {declared.name: getattr(holder, declared.name) for declared in fields(group)}


def is_repeatable(kind: Any) -> bool:
    return get_origin(kind) is tuple or any(map(is_repeatable, get_args(kind)))


def is_optional(kind: Any) -> bool:
    return type(None) in get_args(kind)


def type_in_words(kind: Any) -> str:
    """
    >>> type_in_words(tuple[Share, ...] | None)
    'list of float or None'
    """
    origin = get_origin(kind)
    parts = get_args(kind)
    if origin is None:
        return {type(None): "None", Any: "object"}.get(kind, kind.__name__)
    if origin is Literal:
        return "{" + ", ".join(map(repr, parts)) + "}"
    if origin is Annotated:
        return type_in_words(parts[0])
    if origin is tuple:
        return f"list of {type_in_words(parts[0])}" if parts[-1] is ... else "tuple"
    return " or ".join(map(type_in_words, parts))


def _adapter(group: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(group)


adapter_of: Callable[[type], Any] = cache(_adapter)
