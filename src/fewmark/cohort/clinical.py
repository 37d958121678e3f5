"""Clinical variables as features. They keep their units, and enter no total."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from fewmark.cohort import names
from fewmark.cohort.excerpt import Excerpt
from fewmark.cohort.levels import as_measurements
from fewmark.cohort.one_sided import one_sided_features
from fewmark.cohort.splits import Strata
from fewmark.cohort.table import Table
from fewmark.cohort.variables import as_variable, is_category, require_usable
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Floats

AnyTable = TypeVar("AnyTable", bound=Table)

MOST_LEVELS = 20


@dataclass(frozen=True)
class Clinical:
    """A column of numbers or, with a `level`, whether a column of categories has that level."""

    column: str
    level: str | None = None
    levels: tuple[str, ...] = ()  # all that the column may hold

    def values_of(self, cells: pd.Series) -> Floats:
        if cells.isna().all():
            return np.full(len(cells), np.nan)
        if self.level is None:
            numbers = as_measurements(cells)
            if numbers is None:
                words = cells[cells.notna() & pd.to_numeric(cells, errors="coerce").isna()].unique()
                raise FewmarkError(f"Column {self.column!r} should hold numbers; it has {listed(words, 3)}")
            return numbers.to_numpy(dtype=np.float64)
        keys = np.array(["" if pd.isna(cell) else names.label_key(cell) for cell in cells])
        if unknown := sorted({*keys} - {*self.levels, ""}):
            raise FewmarkError(
                f"Column {self.column!r} has {listed(unknown)}, but the model knows {listed(self.levels)}"
            )
        return np.where(keys == "", np.nan, keys == self.level)


def clinical_features(columns: pd.DataFrame, strata: Strata) -> dict[str, Clinical]:
    """`strata` cover the first rows, which are the labelled ones. They can only stop the run."""
    features = {}
    for name in sorted(columns):
        variable = as_variable(columns[name])
        require_usable(variable.iloc[: len(strata.codes)], strata, "--clinical", MOST_LEVELS)
        if not is_category(variable):
            features[name] = Clinical(name)
            continue
        levels = tuple(sorted(variable.dropna().unique()))
        for level in levels[1:] if len(levels) == 2 else levels:
            features[f"{name}={level}"] = Clinical(name, level, levels)
    labelled = clinical_table(columns.iloc[: len(strata.codes)], features)
    if gappy := {features[one.feature].column for one in one_sided_features(labelled, strata)}:
        raise FewmarkError(
            f"--clinical {listed(sorted(gappy))}: blank mostly in one class, which gives the outcome away"
        )
    return features


def clinical_table(columns: pd.DataFrame, features: Mapping[str, Clinical]) -> Table:
    """From the columns that the features are made of, or from those that are features already."""
    values = np.empty((len(columns), len(features)))
    for place, (name, feature) in enumerate(features.items()):
        if feature.level is not None and name in columns:
            values[:, place] = Clinical(name).values_of(columns[name])
        elif found := names.find(feature.column, columns.columns):
            values[:, place] = feature.values_of(columns[found])
        else:
            raise FewmarkError(
                f"The model needs the clinical column {feature.column!r}. Put it in the feature table, or "
                "in a table given with --samples"
            )
    return Table(values, columns.index.astype(str), pd.Index(list(features), dtype=object))


def columns_among(given: pd.Index, features: Mapping[str, Clinical]) -> list[str]:
    """Those of `given` that are these features, or that they are made of."""
    found = [names.find(feature.column, given) for feature in features.values()]
    return [name for name in given if name in features or name in found]


def beside(table: AnyTable, clinical: Table) -> AnyTable:
    """The columns of both, which have the same rows."""
    if taken := sorted({*table.features} & {*clinical.features}):
        raise FewmarkError(f"{listed(taken)} is both a feature and a clinical column; rename one")
    if not clinical.shape[1]:
        return table
    if table.is_sparse:
        from scipy.sparse import csr_array, hstack

        values = csr_array(hstack([table.values, csr_array(clinical.values)]))
    else:
        values = np.empty((len(table), table.shape[1] + clinical.shape[1]))
        Excerpt.of(table.cells).by_row(out=values[:, : table.shape[1]])
        values[:, table.shape[1] :] = clinical.values
    is_low = None if table.is_low is None else np.pad(table.is_low, ((0, 0), (0, clinical.shape[1])))
    return replace(table, cells=values, features=table.features.append(clinical.features), is_low=is_low)
