"""Package exports that are imported on first use, so that `--help` and `predict` start quickly."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(names_by_module: dict[str, list[str]]) -> tuple[Callable[[str], Any], list[str]]:
    """Return a package's `__getattr__` and `__all__`."""
    module_of = {name: module for module, names in names_by_module.items() for name in names}

    def load(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(name)
        return getattr(import_module(module_of[name]), name)

    return load, sorted(module_of)
