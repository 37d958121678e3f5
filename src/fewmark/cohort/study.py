"""What the user gave, from files or from arrays, before anything is made of it."""

from dataclasses import dataclass, field

import pandas as pd

from fewmark.cohort.roles import Roles
from fewmark.cohort.table import Holds, Table


@dataclass(frozen=True, kw_only=True)
class Source:
    """A file that was read. `name` has no folder."""

    role: str
    name: str
    format: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class Assay:
    """One feature table, with the values as they were given, gaps and rows such as UNMAPPED included."""

    name: str
    table: Table
    holds: Holds = "unknown"
    not_features: tuple[str, ...] = ()  # every other column of the files
    notes: tuple[str, ...] = ()  # how it was understood; these hold no sample or subject id
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Study:
    """Every table has the samples of `annotations`, in any order. Results list them in the order of these."""

    assays: list[Assay]
    annotations: pd.DataFrame
    roles: Roles
    place: str | None = None  # the file that the annotations come from, for messages
    left_out: dict[str, tuple[str, ...]] = field(default_factory=dict)  # reason: sample ids
