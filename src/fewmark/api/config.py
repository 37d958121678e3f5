"""Settings from a YAML file: fewmark's own options, or a gpredomics param.yaml."""

import logging
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from fewmark.api import gpredomics
from fewmark.errors import FewmarkError
from fewmark.settings import Settings

log = logging.getLogger(__name__)

_LARGEST_BYTES = 1_000_000


def read_config(
    path: str | os.PathLike[str], usable: Collection[str], *, has_features: bool = False
) -> dict[str, Any]:
    """The file's `usable` options, and its `features` if it names them. Whatever is not used is logged."""
    document = _document(Path(path))
    if gpredomics.is_param_file(document):
        options, unused = gpredomics.translate(document, {*usable, "features"}, has_features=has_features)
    else:
        options, unused = {str(key).replace("-", "_"): value for key, value in document.items()}, {}
    try:
        if "out" in options:
            raise FewmarkError("out is given on the command line, as --out")
        _check_features(options.get("features", ""))
        Settings.from_options(**{name: value for name, value in options.items() if name != "features"})
    except FewmarkError as error:
        raise FewmarkError(f"{path}: {error}") from None
    if idle := [name for name in options if name not in (*usable, "features")]:
        unused["Not used by this command"] = idle
    for reason, keys in unused.items():
        log.warning("%s. %s: %s", path, reason, ", ".join(keys))
    return {name: value for name, value in options.items() if name not in idle}


def _check_features(features: Any) -> None:
    if not all(isinstance(path, str) for path in (features if isinstance(features, list) else [features])):
        raise FewmarkError(f"features should be a file or a list of files; got {features!r}")


def _document(path: Path) -> dict[Any, Any]:
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise FewmarkError(
                f"{path} is too large for a config file, which has at most {_LARGEST_BYTES} bytes"
            )
        # Values stay text for the settings to convert: YAML alone would read the label `no` as false.
        document = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader)
    except OSError as error:
        raise FewmarkError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise FewmarkError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise FewmarkError(f"{path} should hold lines such as `folds: 10`")
    return {key: value for key, value in document.items() if value not in ("", "~", "null")}
