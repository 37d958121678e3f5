"""A results folder: written whole or not at all, and never over other results unasked."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd

from fewmark._files import Place, protect_inputs, spreadsheet_safe, write_atomically
from fewmark.errors import FewmarkError

Files = Mapping[str, str | bytes]

RESULTS = "results.json"
MANIFEST = ".fewmark-files.json"
TASKS = ".fewmark-tasks"

RESULT_FILES = (
    *(RESULTS, "report.html", "metrics.tsv", "predictions.tsv", "scoreboard.tsv"),
    *("signature.json", "signature.txt", "card.html"),
)
FIT_FILES = ("signature.json", "signature.txt", "card.html", "predictions.tsv", "family.tsv", "features.tsv")


class Folder:
    """No file of `inputs` is ever replaced or removed. Results with the same `key` may be written again."""

    def __init__(self, path: Place, *, overwrite: bool, inputs: Iterable[Place] = ()) -> None:
        self.path = Path(path)
        self.overwrite = overwrite
        self.inputs = [Path(source) for source in inputs]
        self.key: str | None = None

    @property
    def tasks(self) -> Path:
        return self.path / TASKS

    def check(self, names: Collection[str] = RESULT_FILES, *, same_key_will_do: bool = False) -> None:
        """Refuse now if files of these names could not be written later."""
        existing = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise FewmarkError(
                f"Results cannot be written to {self.path}: {existing} is not a writable folder"
            )
        replaced = [self.path / name for name in (*names, MANIFEST, *self._earlier_files())]
        protect_inputs([*replaced, *self.tasks.rglob("*")], self.inputs)
        if same_key_will_do and self.key is not None and self._manifest().get("key") == self.key:
            self.overwrite = True
        taken = [name for name in (*RESULT_FILES, *names) if (self.path / name).exists()]
        if taken and not self.overwrite:
            raise FewmarkError(
                f"{self.path} already holds results ({taken[0]}). Choose another --out, or add --overwrite"
            )

    def write(self, files: Files) -> None:
        """Write all aside, then swap them in. Files that fewmark did not write are left alone."""
        self.check(files)
        self.path.mkdir(parents=True, exist_ok=True)
        files = {**files, MANIFEST: json.dumps({"key": self.key, "files": list(files)}, indent=1)}
        staging = Path(mkdtemp(prefix=".fewmark-writing-", dir=self.path))
        try:
            for name, content in files.items():
                (staging / "new" / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(staging / "new" / name, content)
            self._swap(staging, list(files))
        except OSError as error:
            raise FewmarkError(f"{self.path}: the results could not be written ({error.strerror})") from None
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def forget_tasks(self) -> None:
        shutil.rmtree(self.tasks, ignore_errors=True)

    def _swap(self, staging: Path, names: list[str]) -> None:
        """results.json leaves first and comes last, so a folder that has one is whole."""
        old = [
            name
            for name in dict.fromkeys([RESULTS, *self._earlier_files(), *names])
            if (self.path / name).is_file()
        ]
        moves = [(self.path / name, staging / "old" / name) for name in old]
        moves += [
            (staging / "new" / name, self.path / name)
            for name in sorted(names, key=lambda name: name == RESULTS)
        ]
        done: list[tuple[Path, Path]] = []
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
                done.append((source, target))
        except BaseException:
            for source, target in reversed(done):
                target.replace(source)
            raise
        for folder in sorted({parent for name in old for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.path / folder).rmdir()

    def _earlier_files(self) -> Iterator[str]:
        for name in self._manifest().get("files", []):
            if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                yield name

    def _manifest(self) -> dict:
        try:
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}


def table_text(frame: pd.DataFrame, separator: str = "\t") -> str:
    """A table whose text cells stay text in a spreadsheet."""
    words = [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    safe = frame.astype(dict.fromkeys(words, object))
    safe[words] = safe[words].map(lambda cell: spreadsheet_safe(cell) if isinstance(cell, str) else cell)
    return safe.rename(columns=spreadsheet_safe).to_csv(sep=separator, index=False, lineterminator="\n")
