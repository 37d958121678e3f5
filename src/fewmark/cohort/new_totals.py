"""What a new abundance table's values are, and whether its totals are those of whole samples."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewmark.cohort import units
from fewmark.cohort.bookkeeping import is_remainder
from fewmark.cohort.mismatch import BATCH, OTHER_SCALE, log_ratios
from fewmark.cohort.profile import Profile
from fewmark.cohort.table import Table
from fewmark.cohort.units import BY_TOTAL, Unit, as_fractions, by_total, detect_unit, row_totals
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags

log = logging.getLogger(__name__)

LARGEST_SHARE_LOST = 0.1
_LARGEST_LOG = 30  # no count reaches 2 to this power


@dataclass(frozen=True)
class TrainingTotals:
    """What a `Scale` knows of the totals of its training table."""

    unit: Unit
    n_features: int
    low_total: float | None
    profiles: Mapping[str, Profile]  # of the model's features, and of the landmarks
    used: Collection[str]  # the model's features

    def unit_of(self, table: Table, is_known: Flags) -> tuple[Unit, bool]:
        """`is_known` marks the features that have a profile."""
        units.refuse_negative(table, "this is not an abundance table, which the model was trained on")
        unit = detect_unit(table, self.unit)
        is_transformed = self._is_transformed(table, unit)
        if self.unit == "amounts" or (self.unit == "counts" and unit in ("fractions", "percentages")):
            unit = by_total(table)
        if self._is_cut_down(table, unit, is_known):
            cause = "seems to hold only part of the features"
            is_transformed = False
        elif unit == "other" or is_transformed:
            cause = "holds neither counts, fractions nor percentages"
        else:
            if unit == "percentages" and len(table) < BATCH and self._falls_short(table):
                log.warning("The values add up to far less than 100. The rest is taken as unclassified.")
            return unit, True
        if unit not in BY_TOTAL and not is_transformed and self._needs_no_totals(table, is_known):
            return self.unit, False
        raise FewmarkError(
            f"The model needs fractions of the whole sample, and this table {cause}, so the totals cannot be "
            "known. Give all features, without logs; or use --normalize total to divide by the totals "
            "anyway, or --normalize none if these are such fractions already"
        )

    def _is_transformed(self, table: Table, unit: Unit) -> bool:
        """Logs and roots may pass for counts or percentages, but add up to far less than those did."""
        if self.low_total is None or unit == "fractions":
            return False
        totals = row_totals(table)
        total = np.median(totals)
        if units.near(total, 100) or not total:
            return False
        if unit == "percentages":
            is_complete = table.shape[1] >= 0.9 * self.n_features
            return len(table) >= BATCH and is_complete and self._falls_short(table)
        is_small = not table.exceeds(_LARGEST_LOG)
        return bool(is_small and self.unit in BY_TOTAL and total < self.low_total / 10)

    def _falls_short(self, percentages: Table) -> bool:
        if not self.low_total:
            return False
        whole = {"percentages": 100, "fractions": 1}.get(self.unit, self.low_total)
        return bool(np.median(row_totals(percentages)) / 100 < 0.6 * self.low_total / whole)

    def _is_cut_down(self, table: Table, unit: Unit, is_known: Flags) -> bool:
        """Whether the table lacks so much of the training table that its totals are no whole samples."""
        lost = sum(profile.fill for name, profile in self.profiles.items() if name not in table.features)
        n_others = np.count_nonzero(~table.features.isin(self.used))
        lacks_others = n_others < (self.n_features - len(self.used)) / 2
        if lacks_others and n_others < 5:
            return True
        if unit in BY_TOTAL and self._lacks_what_all_samples_have(table):
            return True
        # A profiler lists only what it found in these few samples, and they may well lack common taxa.
        lists_what_was_found = len(table) < BATCH and ((table.values != 0).sum(axis=0) > 0).all()
        if lists_what_was_found and self.low_total is not None and not self._lacks_remainder(table):
            return False
        if lost > LARGEST_SHARE_LOST:
            return True
        if unit == "other" or not (lacks_others or table.shape[1] < self.n_features / 2):
            return False
        # Totals that lack other features make every fraction too large, by more than samples vary.
        ratios = log_ratios(as_fractions(table, unit, is_known), self.profiles)
        return bool(len(ratios) and np.median(ratios) > np.log(2) + 4 / np.sqrt(len(ratios)))

    def _lacks_what_all_samples_have(self, table: Table) -> bool:
        """A count without its neighbours looks like any other, so only their absence shows the cut."""
        shares = np.array([profile.detected or 0 for profile in self.profiles.values()])
        is_lacked = ~pd.Index(list(self.profiles), dtype=object).isin(table.features)
        is_everywhere = shares >= 0.97
        n_lacked = np.count_nonzero(is_lacked & is_everywhere)
        if n_lacked >= max(3, 0.2 * is_everywhere.sum()):
            return True
        return bool(shares.sum() >= 10 and shares[is_lacked].sum() > 0.7 * shares.sum())

    def _lacks_remainder(self, table: Table) -> bool:
        lacked = pd.Index(list(self.profiles), dtype=object).difference(table.features)
        return bool(is_remainder(lacked).any())

    def _needs_no_totals(self, table: Table, is_known: Flags) -> bool:
        """Part of a table of fractions or percentages will do if it looks as it did and is not rescaled."""
        totals = row_totals(table)
        is_closed = any(np.allclose(totals[totals > 0], whole, rtol=1e-3) for whole in (1, 100))
        if self.unit in BY_TOTAL or not self.profiles:
            return False
        if is_closed and totals.any():
            return False
        fractions = as_fractions(table, self.unit, is_known, is_whole=False)
        ratios = log_ratios(fractions, self.profiles)
        is_alike = not len(ratios) or abs(np.median(ratios)) < np.log(OTHER_SCALE)
        # With the unknown columns left out, nothing may add up to more than a whole sample.
        whole = 100 if self.unit == "percentages" else 1
        largest = row_totals(fractions).max() if self.low_total is None else totals.max() / whole
        return bool(is_alike and largest <= units.SLACK)
