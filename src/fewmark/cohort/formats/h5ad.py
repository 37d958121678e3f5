"""AnnData: the values of X, and the annotations of obs."""

import math
from typing import Any

import numpy as np

from fewmark.cohort.formats.extra import as_annotations, library
from fewmark.cohort.formats.limits import check_size
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError


def read(file: Any) -> Sheet:
    """`file` is an open HDF5 file. Layers and embeddings, which may be far larger than X, are not read."""
    if "X" not in file:
        raise FewmarkError("It has no X; save the layer to analyse as X")
    check_size(cells=math.prod(file["X"].shape if hasattr(file["X"], "shape") else file["X/data"].shape))
    values, obs, var = (library("anndata").io.read_elem(file[part]) for part in ("X", "obs", "var"))
    if not isinstance(values, np.ndarray):
        values = library("scipy.sparse").csr_array(values)
    return Sheet.of(
        values.astype(np.float64),
        obs.index,
        var.index,
        format="AnnData",
        features_in="columns",
        annotations=as_annotations(obs),
    )
