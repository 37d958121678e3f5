"""Finished tasks on disk, so that a killed run can go on."""

import hashlib
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fewmark._files import write_atomically
from fewmark.errors import FewmarkError
from fewmark.evaluation.execution.fingerprint import fingerprint, library_versions, source_fingerprint

CHECKSUM_BYTES = hashlib.sha256().digest_size
log = logging.getLogger(__name__)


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
