"""Finding a network's weights: a file that the user names, or a published version on the Hugging Face hub."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from fewmark.errors import FewmarkError

log = logging.getLogger(__name__)


class Release(NamedTuple):
    repository: str
    file: str
    non_commercial: bool = False


RELEASES = {
    "tabpfn": {
        "v2": Release("Prior-Labs/TabPFN-v2-clf", "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"),
        "v2.5": Release("Prior-Labs/tabpfn_2_5", "tabpfn-v2.5-classifier-v2.5_default.ckpt", True),
        "v2.6": Release("Prior-Labs/tabpfn_2_6", "tabpfn-v2.6-classifier-v2.6_default.ckpt", True),
        "v3": Release("Prior-Labs/tabpfn_3", "tabpfn-v3-classifier-v3_default.ckpt", True),
        "v3.5": Release("Prior-Labs/tabpfn_3_5", "tabpfn-v3.5-20260909.safetensors", True),
        "v3.5-fast": Release("Prior-Labs/tabpfn_3_5", "tabpfn-v3.5-fast-20260909.safetensors", True),
    },
    "tabicl": {
        "v2": Release("jingang/TabICL", "tabicl-classifier-v2-20260212.ckpt"),
        "v1.1": Release("jingang/TabICL", "tabicl-classifier-v1.1-20250506.ckpt"),
        "v1": Release("jingang/TabICL", "tabicl-classifier-v1-20250208.ckpt"),
    },
}


@dataclass(frozen=True)
class Checkpoint:
    """A weights file in memory. It keeps its name, from which TabPFN reads the version and the format."""

    name: str
    content: bytes = field(repr=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path.name, path.read_bytes())

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="fewmark-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, self.name)
            path.write_bytes(self.content)
            yield path


def find_weights(family: str, weights: str) -> Path:
    """An existing file, so that neither package falls back on its own downloader, login or browser."""
    if weights in RELEASES[family]:
        return _fetch(family, RELEASES[family][weights])
    path = Path(weights).expanduser()
    if not path.is_file():
        versions = ", ".join(RELEASES[family])
        raise FewmarkError(f"--{family}-weights {weights!r} is neither a file nor a version ({versions})")
    return path


@cache
def _announce_licence(release: Release) -> None:
    log.warning(
        "%s is under Prior Labs' non-commercial licence: see https://huggingface.co/%s",
        release.file,
        release.repository,
    )


def _require_accepted_licence(release: Release) -> None:
    """The check that TabPFN makes before its own downloads. A run may be unattended, so no browser opens."""
    from tabpfn.browser_auth import ensure_license_accepted
    from tabpfn.errors import TabPFNError

    os.environ.setdefault("TABPFN_NO_BROWSER", "1")
    try:
        ensure_license_accepted(release.repository.partition("/")[2])
    except (TabPFNError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise FewmarkError(
            f"{release.file} needs its licence accepted at https://ux.priorlabs.ai, and your API key from "
            f"there in TABPFN_TOKEN. TabPFN says: {cause}"
        ) from error


def _fetch(family: str, release: Release) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if release.non_commercial:
        _announce_licence(release)
    if isinstance(cached := try_to_load_from_cache(release.repository, release.file), str):
        return Path(cached)
    if release.non_commercial:
        _require_accepted_licence(release)
    log.info("Downloading %s from the Hugging Face hub", release.file)
    try:
        return Path(hf_hub_download(release.repository, release.file))
    except OSError as error:
        access = "accept its terms there too and run `hf auth login`; or " if release.non_commercial else ""
        raise FewmarkError(
            f"Cannot get {release.file} from https://huggingface.co/{release.repository} "
            f"({type(error).__name__}). Check the connection; or {access}download the file elsewhere "
            f"and give it to --{family}-weights"
        ) from error


def switch_off_telemetry() -> None:
    """The hub's client reads this once, when it is imported."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
