"""Typed results to and from versioned JSON."""

from functools import cache
from typing import Any, TypeVar, cast

from fewmark.errors import FewmarkError

FORMAT_VERSION = 1
Result = TypeVar("Result")


def dump(result: Any, key: str, flat: dict[str, Any], exclude: Any) -> dict[str, Any]:
    typed = _adapter(cast(Any, type(result))).dump_python(result, mode="json", exclude=exclude)
    return {"format_version": FORMAT_VERSION, **flat, key: typed}


def load(kind: type[Result], key: str, document: Any) -> Result:
    from pydantic import ValidationError

    version = document.get("format_version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise FewmarkError(
            f"These results have format version {version} and this fewmark reads {FORMAT_VERSION}; upgrade it"
        )
    if version != FORMAT_VERSION or key not in document:
        raise FewmarkError(f"These are not fewmark results: they lack 'format_version' or {key!r}")
    try:
        return _adapter(cast(Any, kind)).validate_python(document[key])
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (key, *first["loc"])))
        raise FewmarkError(f"These results are damaged at {place}: {first['msg']}") from None


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
