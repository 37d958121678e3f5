"""Settings from a YAML file: fewmark's own options, or a gpredomics param.yaml."""

import logging
import re
import reprlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fewmark._files import Place
from fewmark.api import gpredomics
from fewmark.errors import FewmarkError, about
from fewmark.settings import Settings

log = logging.getLogger(__name__)

_LARGEST_BYTES = 100_000
_DEEPEST = 4  # as in feature_annotations: {penalty: {feature: 1}}
_TOO_DEEP = "It is nested more deeply than any setting is"


class ConfigFile(NamedTuple):
    options: dict[str, Any]
    keys: dict[str, str]  # what the file calls an option, where that is another name


def read_config(path: Place, usable: Collection[str], *, has_features: bool = False) -> ConfigFile:
    """The file's `usable` options, and its `features` if it names them. Whatever is not used is logged."""
    with about(path):
        document = _document(Path(path))
        if gpredomics.is_param_file(document):
            options, keys, remarks = gpredomics.translate(
                document, {*usable, "features"}, has_features=has_features
            )
        else:
            options = {key.replace("-", "_"): value for key, value in document.items()}
            keys, remarks = {}, {}
        with in_words_of(keys):
            _check(options)
    if idle := [name for name in options if name not in (*usable, "features")]:
        remarks["Not used by this command"] = idle
    for remark, names in remarks.items():
        log.warning("%s. %s: %s", path, remark, ", ".join(names))
    return ConfigFile({name: value for name, value in options.items() if name not in idle}, keys)


@contextmanager
def in_words_of(keys: Mapping[str, str]) -> Iterator[None]:
    """Let a refusal call each option what the config file calls it."""
    try:
        yield
    except FewmarkError as error:
        # An option of one word, such as folds, is plain English too, except as the subject of a complaint.
        option = r"^[a-z]+(?= should| Tuple)|(?<![\w'./-])[a-z]+(_[a-z]+)+(?![\w'./])"
        raise FewmarkError(re.sub(option, lambda found: keys.get(found[0], found[0]), str(error))) from None


def _check(options: dict[str, Any]) -> None:
    if "out" in options:
        raise FewmarkError("out is given on the command line, as --out")
    features = options.get("features", "")
    if not all(isinstance(path, str) for path in (features if isinstance(features, list) else [features])):
        raise FewmarkError(f"features should be a file or a list of files; got {reprlib.repr(features)}")
    Settings.from_options(**{name: value for name, value in options.items() if name != "features"})


def _document(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_BYTES + 1)
        if len(content) > _LARGEST_BYTES:
            raise FewmarkError(f"It is too large for a config file, which has at most {_LARGEST_BYTES} bytes")
        # Values stay text for the settings to convert: YAML alone would read the label `no` as false.
        document = yaml.load(content, Loader=yaml.BaseLoader)
    except OSError as error:
        raise FewmarkError(str(error.strerror)) from None
    except yaml.YAMLError as error:
        raise FewmarkError(f"It is not valid YAML: {' '.join(str(error).split())[:400]}") from None
    except RecursionError:
        raise FewmarkError(_TOO_DEEP) from None
    if not isinstance(document, dict):
        raise FewmarkError("It should hold lines such as `folds: 10`")
    _require_small(document)
    return {key: value for key, value in document.items() if value not in gpredomics.BLANKS}


def _require_small(document: dict[str, Any]) -> None:
    """Aliases cost nothing to load, but whatever walks the values meets each one in full."""
    size = 0
    waiting: list[tuple[object, int]] = [(document, 1)]
    while waiting:
        value, depth = waiting.pop()
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        size += len(parts) if isinstance(parts, str | list) else 1
        if size > 2 * _LARGEST_BYTES:
            raise FewmarkError("Its aliases (*name) repeat more values than a config file can hold")
        if depth > _DEEPEST:
            raise FewmarkError(_TOO_DEEP)
        if isinstance(parts, list):
            waiting += [(part, depth + 1) for part in parts]
