"""A hash of what a value holds, the same in every process."""

import hashlib
import os
import pickle
from dataclasses import Field, fields, is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from fewmark.settings.execution import ExecutionSettings

LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "scikit-learn", "xgboost", "xgboost-cpu"),
    *("torch", "tabpfn", "tabicl", "shapiq"),
)


def fingerprint(value: Any) -> str:
    """Hash anything picklable. Where the work runs does not count; a file that a setting names does.

    >>> fingerprint(ExecutionSettings(jobs=1)) == fingerprint(ExecutionSettings(jobs=8, resume=True))
    True
    """
    digest = hashlib.sha256()
    pickler = _ContentPickler(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # Without the memo, equal objects pickle alike whether or not they are shared.
    pickler.dump(value)
    return digest.hexdigest()


@cache
def source_fingerprint() -> str:
    """fewmark's own code, since two checkouts can differ under one version number."""
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    return fingerprint([source.read_bytes() for source in sources])


@cache
def library_versions() -> list[tuple[str, str]]:
    return [(name, found.version) for name in LIBRARIES for found in metadata.distributions(name=name)]


class _ContentPickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        """What stands for a value whose pickle depends on more than its content."""
        if isinstance(value, ExecutionSettings):
            return value.seed
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return value.dtype.str, value.shape, hashlib.sha256(value.ravel().data).digest()
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, pd.DataFrame):
            return value.index, value.columns, [column.array for _, column in value.items()]
        if isinstance(value, pd.arrays.ArrowExtensionArray):
            return str(value.dtype), value.tolist()
        if is_dataclass(value) and not isinstance(value, type):
            return type(value), [_field_content(value, field) for field in fields(value)]
        return None


def _field_content(holder: Any, field: Field[Any]) -> Any:
    value = getattr(holder, field.name)
    is_setting = "help" in field.metadata
    if is_setting and isinstance(value, str | Path) and os.path.isfile(value):
        with open(value, "rb") as file:
            return value, hashlib.file_digest(file, "sha256").digest()
    return value
