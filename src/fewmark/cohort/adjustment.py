"""The columns that an analysis is adjusted for."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.levels import is_quantity
from fewmark.cohort.splits import Strata
from fewmark.cohort.variables import as_variable, is_category, require_usable
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.ranktest import mid_ranks

_ROWS_FOR_A_CURVE = 100
_SUBJECTS_FOR_A_CODE = 4
_BY_CHANCE = 1e-3  # that a quantity is taken for codes, which only costs precision


@dataclass(frozen=True)
class Adjustment:
    names: tuple[str, ...]
    categories: Positions  # (rows, columns); a blank is a level of its own
    numeric: Floats  # (rows, columns), with NaN for a blank
    numeric_names: tuple[str, ...]
    are_codes: Flags  # the numeric columns that are taken as categories

    @classmethod
    def of(cls, columns: pd.DataFrame, strata: Strata) -> Self:
        """Every number is a quantity, until `with_codes_found`."""
        numeric = {}
        categories = []
        for name in sorted(columns):
            variable = as_variable(columns[name])
            require_usable(variable, strata, "--adjust", most_levels=max(len(columns) // 4, 2))
            if not is_category(variable) and is_quantity(variable):
                numeric[name] = variable.to_numpy()
            else:
                categories.append(_levels_of(variable))
        shape = (-1, len(columns))
        return cls(
            names=tuple(sorted(columns)),
            categories=np.reshape(categories, shape).T.astype(np.intp),
            numeric=np.reshape([*numeric.values()], shape).T,
            numeric_names=tuple(numeric),
            are_codes=np.zeros(len(numeric), dtype=bool),
        )

    def with_codes_found(self, strata: Strata, rows: Positions) -> Self:
        """By the outcomes of these rows alone."""
        found = [_act_as_codes(column[rows], strata.codes[rows]) for column in self.numeric.T]
        return replace(self, are_codes=np.array(found, dtype=bool))

    def take(self, rows: Positions | Flags) -> Self:
        return replace(self, categories=self.categories[rows], numeric=self.numeric[rows])

    @property
    def quantities(self) -> tuple[str, ...]:
        return tuple(compress(self.numeric_names, ~self.are_codes))

    @property
    def numbers(self) -> Floats:
        """(rows, quantities)."""
        return self.numeric[:, ~self.are_codes]

    @property
    def levels(self) -> Positions:
        """(rows, columns), of the categories and the codes."""
        return np.column_stack([self.categories, *map(_levels_of, self.numeric.T[self.are_codes])])

    @property
    def cells(self) -> Positions:
        """Equal for the rows that agree in every category."""
        return np.unique(self.levels, axis=0, return_inverse=True)[1].ravel()

    def slopes(self) -> Floats:
        """(rows, terms): each number standardised, and whether it is blank where any is."""
        terms = []
        for column in self.numbers.T:
            is_blank = np.isnan(column)
            values = np.where(is_blank, 0 if is_blank.all() else np.nanmedian(column), column)
            terms.append((values - values.mean()) / (values.std() or 1))
            if is_blank.any():
                terms.append(is_blank)
        return np.reshape(terms, (-1, len(self.numbers))).T.astype(float)

    def indicators(self) -> Floats:
        """(rows, terms): one for each level."""
        terms = [column == level for column in self.levels.T for level in np.unique(column)]
        return np.reshape(terms, (-1, len(self.levels))).T.astype(float)

    def basis(self) -> Floats:
        """(rows, terms) of a regression on all the columns. With enough rows, an effect may curve."""
        slopes = self.slopes()
        ranks = mid_ranks(slopes.T).T - 0.5 if slopes.size else slopes
        powers = (1, 2, 3) if len(slopes) >= _ROWS_FOR_A_CURVE else (1,)
        return np.hstack([slopes, *(ranks**power for power in powers), self.indicators()])


def _levels_of(column: Floats | pd.Series) -> Positions:
    return pd.factorize(column, sort=True)[0] + 1


def _act_as_codes(numbers: Floats, strata: NDArray[np.integer]) -> bool:
    """Whether the outcome jumps from value to value as no smooth curve does: an F test of lack of fit."""
    from scipy.special import fdtrc

    is_known = ~np.isnan(numbers)
    numbers = numbers[is_known]
    values, codes, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    n_terms = 4
    if (values % 1).any() or not n_terms < len(values) <= len(numbers) / _SUBJECTS_FOR_A_CODE:
        return False
    curve = np.vander(mid_ranks(numbers[None])[0] - 0.5, n_terms)
    freedoms = len(values) - n_terms, len(numbers) - len(values)
    kinds = np.unique(strata)
    for kind in kinds:
        is_inside = (strata[is_known] == kind).astype(float)
        means = (np.bincount(codes, is_inside) / sizes)[codes]
        between = np.sum((means - curve @ np.linalg.lstsq(curve, is_inside, rcond=None)[0]) ** 2)
        within = np.sum((is_inside - means) ** 2) + 1e-9
        if fdtrc(*freedoms, between / freedoms[0] / (within / freedoms[1])) * len(kinds) < _BY_CHANCE:
            return True
    return False
