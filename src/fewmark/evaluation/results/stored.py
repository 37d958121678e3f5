"""Typed results to and from results.json. format.toml, and no field's name, says what the keys are."""

import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from fewmark.errors import FewmarkError
from fewmark.settings.declare import adapter_of

FORMAT_VERSION = 1
LAYOUT = tomllib.loads((files("fewmark.evaluation.results") / "format.toml").read_text(encoding="utf-8"))
Result = TypeVar("Result")

_MISFITS = (
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    StopIteration,
    RecursionError,
)


def dump(result: object, key: str, flat: dict[str, Any]) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **flat, key: _stored(result)}


def load(kind: type[Result], key: str, document: object) -> Result:
    from pydantic import ValidationError

    document = document if isinstance(document, dict) else {}
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise FewmarkError(
            f"These results have format version {version} and this fewmark reads {FORMAT_VERSION}; upgrade it"
        )
    if version != FORMAT_VERSION or key not in document:
        raise FewmarkError(f"These are not fewmark results: they lack 'format_version' or {key!r}")
    try:
        return adapter_of(kind).validate_python(_by_field(kind, document[key]))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (key, *first["loc"])))
        raise FewmarkError(f"These results are damaged at {place}: {first['msg']}") from None


@contextmanager
def refusing_damage() -> Iterator[None]:
    """For work on stored results, whose parts may have the right types and still not fit together."""
    from jinja2 import UndefinedError

    try:
        yield
    except FewmarkError:
        raise
    except (*_MISFITS, UndefinedError) as error:
        cause = f"{type(error).__name__}: {str(error)[:100]}"
        raise FewmarkError(
            f"These results are damaged: a part is empty or does not fit the rest ({cause})"
        ) from error


def _fields(record: type) -> dict[str, tuple[str, Any]]:
    """For each key, the name and the type of its field."""
    entries = next(LAYOUT[base.__name__] for base in record.__mro__ if base.__name__ in LAYOUT).split()
    names = {entry.partition("=")[0]: entry.rpartition("=")[2] for entry in entries}
    types = get_type_hints(record)
    return {key: (name, types[name]) for key, name in names.items()}


stored_fields: Callable[[Any], dict[str, tuple[str, Any]]] = cache(_fields)


def _stored(value: object) -> object:
    if value is None or isinstance(value, float | int | str):
        return value
    if isinstance(value, Mapping):
        return {key: _stored(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_stored(item) for item in value]
    return {key: _stored(getattr(value, name)) for key, (name, _) in stored_fields(type(value)).items()}


def _by_field(kind: Any, stored: object) -> object:
    """The same content with fields' names for keys. What is of the wrong type is left as it is."""
    if not isinstance(stored, list | dict):
        return stored
    parts = get_args(kind)
    if type(None) in parts:
        return _by_field(parts[0], stored)
    if isinstance(stored, list):
        return [_by_field(parts[0], item) for item in stored] if get_origin(kind) is list else stored
    if is_dataclass(kind):
        fields = stored_fields(kind).items()
        return {name: _by_field(inner, stored[key]) for key, (name, inner) in fields if key in stored}
    return (
        {key: _by_field(parts[1], item) for key, item in stored.items()}
        if get_origin(kind) is dict
        else stored
    )
