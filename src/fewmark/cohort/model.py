"""A validated cohort: what every evaluation starts from."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.table import Table


@dataclass(frozen=True, kw_only=True)
class Source:
    """A file that was read. `name` has no folder."""

    role: str
    name: str
    format: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """Labelled samples. Every array and frame has one entry per row of `table`, in its order.

    `table` holds the values as in the file, gaps and rows such as UNMAPPED included.
    """

    table: Table
    labels: NDArray[np.int8]
    name: str = "features"
    is_abundance: bool = False  # the file's format says so, whatever the values add up to
    class_names: tuple[str, str] = ("0", "1")  # control, case
    subjects: NDArray[np.object_] | None = None  # None unless a subject repeats
    is_test: NDArray[np.bool_] | None = None  # a split that the user gave
    healthy: NDArray[np.bool_] | None = None
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)  # without label, subject and split
    subgroups: tuple[str, ...] = ()  # this and the next four name columns of `annotations`
    cancer_type: str | None = None
    assay: str | None = None
    leave_out: str | None = None
    covariates: tuple[str, ...] = ()
    not_features: tuple[str, ...] = ()  # every column of the files that is not a feature
    unlabelled: Table | None = None  # scored, never trained on
    left_out: dict[str, tuple[str, ...]] = field(default_factory=dict)  # reason: sample ids
    notes: tuple[str, ...] = ()  # how the files were understood; these hold no sample or subject id
    sources: tuple[Source, ...] = ()
