"""`Scale`: what a table's values are, and how a new table is put on that scale or refused.

Every fitted model holds one, and every way of scoring reads the user's table through it.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from fewmark.cohort import units
from fewmark.cohort.fill import fill_values, filled
from fewmark.cohort.table import Holds, Table, TableLike, as_table
from fewmark.cohort.units import BY_TOTAL, Unit, as_fractions, by_total, detect_unit, row_totals
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats
from fewmark.settings.signature import Normalize

log = logging.getLogger(__name__)

_OTHER_SCALE = 10.0  # half of the way, in ratio, from fractions to percentages
_BATCH = 10
_ROWS_PROFILED = 300
_LARGEST_SHARE_LOST = 0.1


class ScaledTable(Table):
    """A table that is on a model's scale already."""


@dataclass(frozen=True)
class Profile:
    """A feature in the training rows. `typical` is the median size of its values other than 0 and `fill`."""

    fill: float
    lowest: float
    highest: float
    typical: float


def learn_profiles(values: Floats) -> list[Profile]:
    """One profile for each column of the training rows."""
    fills = fill_values(values)
    values = filled(values, fills)
    sizes = np.sort(np.where(values == fills, 0, np.abs(values)), axis=0)
    middle = len(values) - 1 - np.count_nonzero(sizes, axis=0) // 2
    typical = sizes[middle, np.arange(len(middle))]
    columns = fills, values.min(axis=0), values.max(axis=0), np.where(typical > 0, typical, np.abs(fills))
    return [Profile(*row) for row in np.column_stack(columns).tolist()]


@dataclass(frozen=True)
class Scale:
    """Learned from training rows. Abundances become fractions of the sample; other values stay as given."""

    unit: Unit = "other"
    n_table_features: int = 0
    not_features: tuple[str, ...] = ()  # columns that must stay out of a sample's total
    profiles: Mapping[str, Profile] = field(default_factory=dict)

    @classmethod
    def learn(
        cls,
        table: Table,
        normalize: Normalize,
        holds: Holds = "unknown",
        not_features: tuple[str, ...] = (),
    ) -> Self:
        """`holds` is what the table's format says of its values."""
        unit = detect_unit(table) if normalize == "auto" else "other"
        is_in_unknown_unit = normalize == "auto" and holds == "abundances" and unit == "other"
        if normalize == "total" or (is_in_unknown_unit and not (table.stored < 0).any()):
            unit = by_total(table)
        return cls(unit, table.shape[1], () if unit == "other" else not_features)

    @property
    def is_abundance(self) -> bool:
        return self.unit != "other"

    def markers(self, table: Table) -> ScaledTable:
        """What models see of the table that this was learned on: no rows such as UNMAPPED."""
        return ScaledTable(**vars(as_fractions(table, self.unit, units.is_marker(table))))

    def with_all_profiles(self, training: Table) -> Self:
        """For models that may use any feature of the training rows. A few hundred rows show a scale well."""
        training = training.take_rows(slice(None, None, len(training) // _ROWS_PROFILED + 1))
        fractions = as_fractions(training, self.unit, np.ones(training.shape[1], dtype=bool))
        profiles = [profile for block in fractions.blocks() for profile in learn_profiles(block)]
        return replace(self, profiles=dict(zip(training.features, profiles, strict=True)))

    def read(self, data: TableLike, features: Collection[str], normalize: Normalize = "auto") -> ScaledTable:
        """These features of any table, found by name and put on this scale. Gaps stay.

        "none" takes the values as they are, and "total" divides them by their sample's total, unchecked.
        """
        if isinstance(data, ScaledTable):
            return data.select(features)
        known = list(self.profiles or features)
        if isinstance(data, pd.DataFrame):  # its other columns need not be numbers
            names = data.columns.astype(str)
            needs_totals = self.is_abundance or normalize == "total"
            data = data.loc[:, ~names.isin(self.not_features) if needs_totals else names.isin(known)]
        table = as_table(data).without(self.not_features)
        self._check_absent([name for name in features if name not in table.features], len(features))
        is_known = table.features.isin(known)
        unit, is_whole = self._unit_of(table, is_known, len(known), normalize)
        log.info(units.ACTIONS[unit])
        fractions = as_fractions(table, unit, is_known, is_whole=is_whole)
        if normalize == "auto" and self.profiles and (mismatch := self._mismatch(fractions)):
            remedy = "total" if unit in BY_TOTAL else "none"
            raise FewmarkError(
                f"The table seems to be on another scale: {mismatch}. Convert it to the units of the "
                f"training table or, if the values are right, use --normalize {remedy}"
            )
        values = fractions.to_frame().reindex(columns=list(features), fill_value=0.0)
        if (gaps := values.isna().to_numpy()).any():
            counts = gaps.sum(), gaps.any(axis=1).sum()
            log.info("Filled with training medians: %d missing values, in %d samples.", *counts)
        return ScaledTable(values.to_numpy(), table.samples, values.columns)

    def filled(self, table: ScaledTable) -> Floats:
        """Its values, with each gap at the training median."""
        values = table.dense()
        if self.profiles:
            return filled(values, np.array([self.profiles[name].fill for name in table.features]))
        if len(gappy := table.features[np.isnan(values).any(axis=0)]):
            raise FewmarkError(
                f"This signature has no values to fill gaps with, and there are gaps in {listed(gappy)}"
            )
        return values

    def _check_absent(self, absent: list[str], n_needed: int) -> None:
        if len(absent) == n_needed:
            raise FewmarkError(f"The table has none of the model's features, which are {listed(absent)}")
        if absent and not self.is_abundance:
            raise FewmarkError(f"The table lacks features that the model needs: {listed(absent, 20)}")
        if absent:
            log.warning("Not in this abundance table, and so taken as 0: %s", listed(absent, 20))

    def _unit_of(
        self, table: Table, is_known: Flags, n_known: int, normalize: Normalize
    ) -> tuple[Unit, bool]:
        """What a new table's values are, and whether its totals are those of whole samples."""
        if normalize == "total":
            return by_total(table), True
        if normalize == "none" or not self.is_abundance:
            return "other", True
        units.refuse_negative(table, "this is not an abundance table, which the model was trained on")
        unit = detect_unit(table, self.unit)
        if self.unit == "amounts" or (self.unit == "counts" and unit in ("fractions", "percentages")):
            unit = by_total(table)
        if self._is_cut_down(table, unit, is_known, n_known):
            cause = "seems to hold only part of the features"
        elif unit == "other":
            cause = "holds neither counts, fractions nor percentages"
        else:
            return unit, True
        if unit not in BY_TOTAL and self._needs_no_totals(table, is_known):
            return self.unit, False
        raise FewmarkError(
            f"The model needs fractions of the whole sample, and this table {cause}, so the totals cannot be "
            "known. Give all features and nothing else; or use --normalize total to divide by the totals "
            "anyway, or --normalize none if these are such fractions already"
        )

    def _is_cut_down(self, table: Table, unit: Unit, is_known: Flags, n_known: int) -> bool:
        """Whether the table lacks so much of the training table that its totals are no whole samples."""
        lost = sum(profile.fill for name, profile in self.profiles.items() if name not in table.features)
        n_others = np.count_nonzero(~is_known)
        lacks_others = n_others < (self.n_table_features - n_known) / 2
        if lost > _LARGEST_SHARE_LOST or (lacks_others and n_others < 5):
            return True
        if unit == "other" or not (lacks_others or table.shape[1] < self.n_table_features / 2):
            return False
        # Totals that lack other features make every fraction too large, by more than samples vary.
        ratios = self._log_ratios(as_fractions(table, unit, is_known))
        return bool(len(ratios) and np.median(ratios) > np.log(2) + 4 / np.sqrt(len(ratios)))

    def _needs_no_totals(self, table: Table, is_known: Flags) -> bool:
        """Part of a table of fractions or percentages will do if it looks as it did and is not rescaled."""
        totals = row_totals(table)
        is_closed = any(np.allclose(totals[totals > 0], whole, rtol=1e-3) for whole in (1, 100))
        if self.unit in BY_TOTAL or not self.profiles or (is_closed and totals.any()):
            return False
        fractions = as_fractions(table, self.unit, is_known, is_whole=False)
        ratios = self._log_ratios(fractions)
        is_alike = not len(ratios) or abs(np.median(ratios)) < np.log(_OTHER_SCALE)
        return bool(is_alike and row_totals(fractions).max() <= units.SLACK)

    def _log_ratios(self, table: Table) -> Floats:
        """Of each measured value to its feature's typical one."""
        if not self.profiles:
            return np.empty(0)
        values = np.abs(table.dense())
        fills, _, _, typical = self._profile_columns(table)
        rows, columns = np.nonzero((values > 0) & (values != np.abs(fills)) & (typical > 0))
        return np.log(values[rows, columns] / typical[columns])

    def _mismatch(self, table: Table) -> str | None:
        """Why these values cannot be on the scale of the training rows, if they cannot."""
        ratios = self._log_ratios(table)
        if not len(ratios):
            return None
        values = table.dense()
        _, lowest, highest, _ = self._profile_columns(table)
        is_outside = (values != 0) & (lowest < highest) & ((values < lowest) | (values > highest))
        outside = is_outside.sum() / len(ratios)
        factor = float(np.exp(np.median(ratios)))
        is_far = not 1 / _OTHER_SCALE < factor < _OTHER_SCALE
        # One sample may really be extreme in every marker; a whole batch is not.
        is_batch = len(values) >= _BATCH and len(ratios) >= _BATCH
        if is_far and ((is_batch and outside > 0.1) or (outside > 0.75 and len(ratios) >= 5)):
            return f"its values are about {factor:.2g} times those that the model was trained on"
        if is_batch and outside > 0.75:
            return f"{min(outside, 1):.0%} of its values lie outside the range that the model was trained on"
        if (values[:, lowest >= 0] < 0).sum() > 0.2 * len(ratios):
            return "it has many negative values, and the training rows had none"
        return None

    def _profile_columns(self, table: Table) -> Floats:
        profiles = (self.profiles[name] for name in table.features)
        return np.array([(one.fill, one.lowest, one.highest, one.typical) for one in profiles]).T
