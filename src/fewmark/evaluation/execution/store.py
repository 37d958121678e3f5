"""Finished tasks on disk, so that a killed run can go on."""

import hashlib
import logging
import pickle
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib

from fewmark._files import write_atomically
from fewmark.errors import FewmarkError

LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "scikit-learn", "xgboost", "xgboost-cpu", "shap"),
    *("torch", "tabpfn", "tabicl", "shapiq"),
)
CHECKSUM_BYTES = hashlib.sha256().digest_size
log = logging.getLogger(__name__)


def fingerprint(value: object) -> str:
    try:
        return joblib.hash(value, "sha1")
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise FewmarkError(
            f"A model cannot be saved or sent to a worker, as it cannot be pickled: {error.args[0]}"
        ) from None


@cache
def source_fingerprint() -> str:
    """fewmark's own code, since two checkouts can differ under one version number."""
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    return fingerprint([source.read_bytes() for source in sources])


@cache
def library_versions(names: tuple[str, ...] = LIBRARIES) -> list[tuple[str, str]]:
    return [(name, found.version) for name in names for found in metadata.distributions(name=name)]


def task_keys(function: Callable[..., Any], data: Any, tasks: list[Any]) -> list[str]:
    """For each task, a hash of everything that its result depends on."""
    common = fingerprint((source_fingerprint(), library_versions(), function, data))
    return [fingerprint((common, task)) for task in tasks]


class Store:
    """One file a task: a checksum, then a pickle. The checksum finds damage, not forgery."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def keep(self, key: str, result: Any) -> None:
        pickled = pickle.dumps(result, protocol=5)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(key), _checksum(key, pickled) + pickled)
        except OSError as error:
            raise FewmarkError(
                f"{self.folder}: cannot keep a finished task ({error.strerror}). "
                "Those kept so far are intact; mend this and run again with --resume"
            ) from None

    def read(self, keys: list[str]) -> dict[int, Any]:
        """The sound entries, by the place of their key."""
        entries = ((place, self._pickled(key)) for place, key in enumerate(keys))
        return {place: pickle.loads(pickled) for place, pickled in entries if pickled}

    def _pickled(self, key: str) -> bytes | None:
        try:
            entry = self._path(key).read_bytes()
        except OSError:
            return None
        pickled = entry[CHECKSUM_BYTES:]
        if entry[:CHECKSUM_BYTES] == _checksum(key, pickled):
            return pickled
        log.warning("%s is damaged, so its task is run again", self._path(key))
        return None

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.task"


def _checksum(key: str, pickled: bytes) -> bytes:
    return hashlib.sha256(key.encode() + pickled).digest()
