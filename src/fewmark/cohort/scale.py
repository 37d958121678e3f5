"""`Scale`: what a table's values are, and how a new table is put on that scale or refused.

Every fitted model holds one, and every way of scoring reads the user's table through it.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort import absent, units
from fewmark.cohort.bookkeeping import is_remainder
from fewmark.cohort.clinical import beside, clinical_table, columns_among
from fewmark.cohort.feature_names import as_wanted
from fewmark.cohort.fill import filled
from fewmark.cohort.gaps import CODES, settled
from fewmark.cohort.given import as_table
from fewmark.cohort.learned_scale import LearnedScale, ScaledTable
from fewmark.cohort.mismatch import BATCH, mismatch, mismatch_of_markers, mismatch_of_some
from fewmark.cohort.new_totals import TrainingTotals
from fewmark.cohort.origin import origin_of
from fewmark.cohort.profile import Blank, Profile
from fewmark.cohort.roster import is_on_roster
from fewmark.cohort.table import Table, TableLike
from fewmark.cohort.units import BY_TOTAL, Unit, as_fractions, by_total, row_totals
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats
from fewmark.settings.signature import Normalize

AnyTable = TypeVar("AnyTable", bound=Table)
log = logging.getLogger(__name__)

MANY_FEATURES = 500  # among so many, a sound sample may well have one value far out of range
_FILLED_AS: dict[Blank, str] = {
    "absent": "as absent",
    "low": "as below detection",
    "unknown": "with training medians",
}


@dataclass(frozen=True)
class Scale(LearnedScale):
    """Learned from training rows, and then the one way in for every table that is scored."""

    def read(self, data: TableLike, features: Collection[str], normalize: Normalize = "auto") -> ScaledTable:
        """These features of any table, found by name and put on this scale. Gaps of unknown meaning stay.

        "none" takes the values as they are, and "total" divides them by their sample's total, unchecked.
        """
        if isinstance(data, ScaledTable):
            return data.select(features)
        if self.clinical:
            return self._read_with_clinical(origin_of(data).whole, features, normalize)
        profiles = {**self.landmarks, **self.profiles}
        known = [*profiles, *features]
        table, others = self._assay_columns(_by_known_names(origin_of(data).whole, known), known, normalize)
        self._check_absent(table, features, others)
        is_known = table.features.isin(known)
        unit, is_whole = self._unit_of(table, is_known, list(self.profiles or features), normalize)
        log.info(units.ACTIONS[unit])
        fractions = as_fractions(table, unit, is_known, is_whole=is_whole)
        if normalize == "auto" and self.profiles:
            self._check_scale(fractions, profiles, unit)
        floors = {name: profile.floor for name, profile in profiles.items()}
        values = settled(fractions, table, self.missing, floors, self.is_abundance).to_frame()
        lacked = {name: self._if_absent(name) for name in features if name not in values.columns}
        values = pd.concat([values, pd.DataFrame(lacked, index=values.index)], axis=1)[list(features)]
        empty = table.samples[units.has_no_values(table, zeros_too=self.is_abundance)]
        scaled = ScaledTable(values.to_numpy(dtype=float), table.samples, values.columns, empty=tuple(empty))
        self._log_gaps(fractions.take_columns(fractions.features.isin(features)), scaled)
        self._log_doubts(scaled)
        return scaled

    def _read_with_clinical(
        self, data: TableLike, features: Collection[str], normalize: Normalize
    ) -> ScaledTable:
        rest = data if isinstance(data, pd.DataFrame) else as_table(data)
        if isinstance(rest, pd.DataFrame):
            columns = rest[
                columns_among(rest.columns[[isinstance(name, str) for name in rest]], self.clinical)
            ]
            rest = rest.drop(columns=columns.columns)
        else:
            columns = rest.select(columns_among(rest.features, self.clinical)).to_frame()
            rest = rest.without(columns.columns)
        clinical = clinical_table(
            columns, {name: self.clinical[name] for name in features if name in self.clinical}
        )
        numbers = clinical.without([name for name, one in self.clinical.items() if one.level is not None])
        is_checked = normalize == "auto" and self.profiles and numbers.shape[1]
        if is_checked and (
            cause := mismatch_of_markers(_without_codes(numbers, self.profiles), self.profiles)
        ):
            raise FewmarkError(f"A clinical column seems to be in other units: {cause}")
        read = ScaledTable(np.empty((len(clinical), 0)), clinical.samples, pd.Index([], dtype=object))
        if others := [name for name in features if name not in self.clinical]:
            profiles = {name: one for name, one in self.profiles.items() if name not in self.clinical}
            read = replace(self, profiles=profiles, clinical={}).read(rest, others, normalize)
        if self.profiles:
            scaled = ScaledTable(**vars(clinical))
            self._log_gaps(clinical, scaled)
            self._log_doubts(scaled.take_rows(~np.isnan(clinical.values).all(axis=1)))
        return beside(read, clinical).select(features)

    def without_codes(self, table: ScaledTable) -> ScaledTable:
        """With a gap for each value such as -999, which would otherwise decide a score."""
        return _without_codes(table, self.profiles)

    def filled(self, table: ScaledTable) -> Floats:
        """Its values, with each gap as the training rows were filled."""
        if self.profiles:
            fills = np.array([self.profiles[name].fill for name in table.features])
            return filled(self.without_codes(table).dense(), fills)
        values = table.dense()
        if len(gappy := table.features[np.isnan(values).any(axis=0)]):
            raise FewmarkError(
                f"This signature has no values to fill gaps with, and there are gaps in {listed(gappy)}"
            )
        return values

    def doubts(self, table: ScaledTable) -> NDArray[np.object_]:
        """For each sample, why it should get no call; empty where nothing speaks against one."""
        doubts = np.full(len(table), "", dtype=object)
        values = table.dense()
        is_far = self.far_cells(table)
        for row in np.flatnonzero(is_far.sum(axis=1) > table.shape[1] // MANY_FEATURES):
            doubts[row] = f"far outside the training range: {listed(table.features[is_far[row]], 3)}"
        doubts[np.isnan(values).all(axis=1) | table.samples.isin(table.empty)] = "nothing was measured"
        return doubts

    def without_far_values(self, table: ScaledTable) -> ScaledTable:
        return replace(table, cells=np.where(self.far_cells(table), np.nan, table.dense()))

    def far_cells(self, table: Table) -> Flags:
        is_far = np.zeros(table.shape, dtype=bool)
        if self.profiles and (self.clinical or not self.is_abundance):
            for column, (name, values) in enumerate(zip(table.features, table.dense().T, strict=True)):
                is_far[:, column] = self.profiles[name].is_far(values)
        return is_far

    def _assay_columns(
        self, data: Table | pd.DataFrame, known: list[str], normalize: Normalize
    ) -> tuple[Table, pd.Index]:
        """The columns that a score may depend on, and the names of the others, which need not be numbers."""
        names = data.features if isinstance(data, Table) else data.columns.astype(str)
        is_used = names.isin(known)
        if normalize == "total" or (self.is_abundance and self.roster is None):
            is_used |= ~names.isin(self.not_features)
        elif self.roster is not None:
            is_used |= is_on_roster(names, self.roster)
        others = names[~is_used & ~names.isin(self.not_features)]
        if self.roster is not None and self.unit not in BY_TOTAL and not _holds_counts(data, is_used):
            is_used |= is_remainder(names)  # they tell percentages from fractions
        if self.is_abundance and len(others):
            log.info("Not in the training table, and so in no total: %s", listed(others))
        if isinstance(data, Table):
            table = data if is_used.all() else data.take_columns(is_used)
        else:
            table = as_table(data.loc[:, is_used])
        if self.roster is not None:  # so that a total rounds alike, however the table was laid out
            table = table.in_name_order().tidied()
        return table.with_gaps_for(self.codes), others

    def _check_absent(self, table: Table, features: Collection[str], others: pd.Index) -> None:
        lacked = [name for name in features if name not in table.features]
        if not lacked:
            return
        if len(lacked) == len(features) and not self._is_same_assay(table, others):
            offers = absent.near_matches(lacked, others)
            raise FewmarkError(
                f"The table has none of the model's features, which are {listed(lacked)}{offers}"
            )
        may_lack = self.is_abundance or self.missing in ("absent", "low")
        if not may_lack or not (self.is_abundance or self._has_undetected(lacked)):
            raise absent.lacking(lacked, others)
        shares = {name: self.profiles[name].detected if self.profiles else None for name in lacked}
        absent.require_plausible(shares, len(table), others)
        taken_as = "below detection" if self.missing == "low" and not self.is_abundance else "0"
        log.warning("Not in this table, and so taken as %s: %s", taken_as, listed(lacked, 20))

    def _is_same_assay(self, table: Table, others: pd.Index) -> bool:
        """One sample's own profile may lack every marker, but its other features are familiar."""
        return self.roster is not None and table.shape[1] >= max(5, len(others))

    def _has_undetected(self, features: list[str]) -> bool:
        return all((self.profiles[name].detected or 0) < 1 for name in features)

    def _if_absent(self, name: str) -> float:
        return self.profiles[name].floor if self.missing == "low" else 0.0

    def _unit_of(
        self, table: Table, is_known: Flags, used: list[str], normalize: Normalize
    ) -> tuple[Unit, bool]:
        """What a new table's values are, and whether its totals are those of whole samples."""
        if normalize == "total":
            return by_total(table), True
        if normalize == "none" or not self.is_abundance:
            return "other", True
        profiles = {**self.landmarks, **self.profiles}
        training = TrainingTotals(self.unit, self.n_table_features, self.low_total, profiles, used)
        return training.unit_of(table, is_known)

    def _check_scale(self, table: Table, profiles: Mapping[str, Profile], unit: Unit) -> None:
        table = _without_codes(table, profiles)
        cause = mismatch(table, profiles, self.is_abundance)
        used = table.take_columns(table.features.isin(list(self.profiles)))
        if not cause and not self.is_abundance and 0 < used.shape[1] < MANY_FEATURES:
            cause = mismatch_of_markers(used, profiles)
        if not cause and not self.is_abundance:
            cause = mismatch_of_some(table, profiles)
        if cause:
            remedy = "total" if unit in BY_TOTAL else "none"
            raise FewmarkError(
                f"The table seems to be on another scale: {cause}. Convert it to the units of the "
                f"training table or, if the values are right, use --normalize {remedy}"
            )

    def _log_gaps(self, given: Table, scaled: ScaledTable) -> None:
        if not self.profiles or not given.has_gaps:
            return
        gaps = np.isnan(given.dense())
        if len(given) >= BATCH and len(empty := given.features[gaps.all(axis=0)]):
            log.warning("Blank in every sample, so this is not the test that was judged: %s", listed(empty))
        blanks = np.array([self.profiles[name].blank for name in given.features])
        is_settled = ~np.isnan(scaled.select(given.features).values)
        meanings = np.where(is_settled & (blanks == "unknown"), "absent", blanks)
        for blank, how in _FILLED_AS.items():
            if (part := gaps & (meanings == blank)).any():
                counts = part.sum(), part.any(axis=1).sum()
                log.info("Filled %s: %d missing values, in %d samples.", how, *counts)

    def _log_doubts(self, table: ScaledTable) -> None:
        doubts = self.doubts(table)
        for doubt in list(dict.fromkeys(doubts[doubts != ""]))[:10]:
            log.warning(
                "The score means nothing, for: %s (%s)", listed(table.samples[doubts == doubt]), doubt
            )


def _by_known_names(data: TableLike, known: list[str]) -> Table | pd.DataFrame:
    """A table may have only the ids of features that were trained with names."""
    if isinstance(data, pd.DataFrame):
        given = data.columns.astype(str)
        names = as_wanted(given, known)
        return data if names is given else data.set_axis(names, axis=1)
    table = as_table(data)
    return replace(table, features=as_wanted(table.features, known))


def _holds_counts(data: Table | pd.DataFrame, is_used: Flags) -> bool:
    used = data.take_columns(is_used) if isinstance(data, Table) else as_table(data.loc[:, is_used])
    return bool(row_totals(used).max(initial=0) > 100 * units.SLACK)


def _without_codes(table: AnyTable, profiles: Mapping[str, Profile]) -> AnyTable:
    if not profiles or not table.has(lambda cells: np.isin(cells, CODES)):
        return table
    values = table.dense_copy()
    for name, column in zip(table.features, values.T, strict=True):
        column[profiles[name].is_code(column)] = np.nan
    return replace(table, cells=values)
