"""Which columns a training table had, in little space, so that a new column never enters a total."""

import base64
import zlib
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.feature_names import id_of
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags


def roster_of(names: pd.Index) -> str:
    """The CRC-32 of each name, sorted, as big-endian bytes in Base64."""
    return base64.b64encode(np.unique(_checksums(names)).astype(">u4").tobytes()).decode()


def is_on_roster(names: pd.Index, roster: str) -> Flags:
    return np.isin(_checksums(names), decoded(roster))


def decoded(roster: str) -> NDArray[np.uint32]:
    try:
        return np.frombuffer(base64.b64decode(roster, validate=True), dtype=">u4")
    except ValueError:
        raise FewmarkError("The roster of the training features is damaged") from None


def _checksums(names: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(id_of(name).encode(errors="replace")) for name in names], dtype=np.uint32)
