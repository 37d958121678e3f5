"""What training rows show of a table: its unit, its stray columns, its blanks and its ranges."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort import units
from fewmark.cohort.clinical import Clinical
from fewmark.cohort.fill import fill_values, floors_of
from fewmark.cohort.gaps import codes_in, meaning_of_blanks, measured_only, settled
from fewmark.cohort.profile import Blank, Profile, learn_profiles
from fewmark.cohort.roster import roster_of
from fewmark.cohort.splits import Strata
from fewmark.cohort.strays import stray_columns
from fewmark.cohort.table import Holds, Table
from fewmark.cohort.units import BY_TOTAL, Unit, as_fractions, row_totals
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats
from fewmark.settings.signature import Missing, Normalize

_LANDMARKS = 24
_ROWS_PROFILED = 300


@dataclass(frozen=True)
class ScaledTable(Table):
    """A table that is on a model's scale already. `empty` are the ids of the samples without any value."""

    empty: tuple[str, ...] = ()


@dataclass(frozen=True)
class LearnedScale:
    """The training half of `Scale`. Abundances become fractions of the sample; other values stay as given."""

    unit: Unit = "other"
    n_table_features: int = 0
    not_features: tuple[str, ...] = ()  # columns that are no markers, and stay out of a sample's total
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    missing: Missing = "unknown"  # what blanks mean; under "auto" each profile says
    codes: tuple[float, ...] = ()  # what the training table wrote for a blank, such as -999
    roster: str | None = field(default=None, repr=False)  # of the columns that make a sample's total
    low_total: float | None = None  # the 5th percentile of the markers' totals, as given
    # A few features from all over the table. Most are no markers, so they show the unit of any batch.
    landmarks: Mapping[str, Profile] = field(default_factory=dict, repr=False)
    clinical: Mapping[str, Clinical] = field(default_factory=dict)  # features that none of the above is about
    # Of every feature, while models are trained. A fitted model finds its own in the profiles.
    floors: Mapping[str, float] = field(default_factory=dict, repr=False, compare=False)
    is_signed: bool = field(default=False, repr=False, compare=False)  # likewise; the limits show it
    # Those of `not_features` that one class lacks. Only the run's list of what it did tells them apart.
    unmeasured: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def learn(
        cls,
        table: Table,
        normalize: Normalize,
        holds: Holds = "unknown",
        not_features: tuple[str, ...] = (),
        missing: Missing = "auto",
    ) -> Self:
        """`holds` is what the table's format says of its values. No label is looked at."""
        table = table.in_name_order()
        codes = codes_in(table)
        table = table.with_gaps_for(codes)
        strays = stray_columns(table, holds, is_divided=normalize == "total")
        table = table.without(strays)
        if not table.shape[1]:
            raise FewmarkError(f"The table holds no feature that could be a marker, only {listed(strays)}")
        unit = units.training_unit(table, normalize, holds)
        if missing == "auto":
            missing = meaning_of_blanks(table, unit != "other", holds)
        scale = cls(unit, table.shape[1], tuple(sorted(strays)), missing=missing, codes=codes)
        if scale.is_abundance:
            totals = row_totals(table) - row_totals(table.take_columns(~units.is_marker(table)))
            return replace(
                scale,
                not_features=tuple(sorted({*not_features, *strays})),
                roster=roster_of(table.features),
                landmarks=scale._abundant_landmarks(table.spaced_rows(_ROWS_PROFILED)),
                low_total=float(f"{np.percentile(totals, 5):.2g}"),
            )
        scale = replace(scale, is_signed=table.has_negatives)
        if missing == "low" or table.is_low is not None:
            floors = np.concatenate([floors_of(block) for block in measured_only(table).blocks()])
            scale = replace(scale, floors=dict(zip(table.features, floors.tolist(), strict=True)))
        return replace(scale, landmarks=scale.with_all_profiles(table.spaced_columns(_LANDMARKS)).profiles)

    def _abundant_landmarks(self, table: Table) -> dict[str, Profile]:
        """Features that most samples have, and any such as UNMAPPED that the totals depend on."""
        is_marker = units.is_marker(table)
        is_common = (table.values > 0).sum(axis=0) > len(table) / 2
        chosen = table.take_columns(is_marker & is_common).spaced_columns(
            min(_LANDMARKS, table.shape[1] // 4)
        )
        is_chosen = table.features.isin(chosen.features)
        if self.unit in BY_TOTAL:
            is_chosen |= ~is_marker & is_common
        fractions = settled(as_fractions(table, self.unit, is_chosen), table, self.missing, {}, True)
        values = fractions.dense()
        return self.profiles_of(fractions.features, values, fill_values(values))

    @property
    def is_abundance(self) -> bool:
        return self.unit != "other"

    def is_fraction(self, feature: str) -> bool:
        return self.is_abundance and feature not in self.clinical

    def markers(self, table: Table) -> ScaledTable:
        """What models see of the table that this was learned on: no strays, and no rows such as UNMAPPED."""
        table = table.without(self.not_features).with_gaps_for(self.codes)
        fractions = as_fractions(table, self.unit, units.is_marker(table))
        values = settled(fractions, table, self.missing, self.floors, self.is_abundance)
        empty = table.samples[units.has_no_values(table, zeros_too=self.is_abundance)]
        return replace(ScaledTable(**vars(values)), empty=tuple(empty))

    def gap_strata(self, strata: Strata) -> Strata | None:
        """For `fill_values`: the strata, where they may show that a feature's gaps lie below detection."""
        return strata if self.missing == "auto" else None

    def profiles_of(self, features: Collection[str], values: Floats, fills: Floats) -> dict[str, Profile]:
        """Of training rows of the `markers`. `fills` are what a model puts into the gaps that are left."""
        is_clinical = np.array([name in self.clinical for name in features], dtype=bool)
        if is_clinical.any():
            return self._with_clinical_profiles(
                np.array(list(features), dtype=object), is_clinical, values, fills
            )
        floors = np.array([self.floors[name] for name in features]) if self.floors else None
        if self.is_abundance:
            floors = np.zeros(len(features))
        blank: Blank = "unknown" if self.missing == "auto" else self.missing
        if blank == "absent":
            fills = np.zeros(len(features))
        elif blank == "low" and floors is not None:
            fills = floors
        profiles = learn_profiles(
            values, fills, blank, floors, is_abundance=self.is_abundance, is_signed=self.is_signed
        )
        return dict(zip(features, profiles, strict=True))

    def _with_clinical_profiles(
        self, names: NDArray[np.object_], is_clinical: Flags, values: Floats, fills: Floats
    ) -> dict[str, Profile]:
        profiles: dict[str, Profile] = {}
        for column in np.flatnonzero(is_clinical):
            own = values[:, [column]]
            plain = LearnedScale(is_signed=bool((own < 0).any()))
            profiles |= plain.profiles_of(names[[column]], own, fills[[column]])
        if not is_clinical.all():
            profiles |= self.profiles_of(names[~is_clinical], values[:, ~is_clinical], fills[~is_clinical])
        return {name: profiles[name] for name in names}

    def with_profiles(self, profiles: Mapping[str, Profile]) -> Self:
        """For a fitted model of these features."""
        clinical = {name: one for name, one in self.clinical.items() if name in profiles}
        return replace(self, profiles=profiles, floors={}, clinical=clinical)

    def with_all_profiles(self, training: Table) -> Self:
        """For models that may use any feature of the training rows."""
        markers = training if isinstance(training, ScaledTable) else self.markers(training)
        profiles: dict[str, Profile] = {}
        for block in markers.blocks():
            names = markers.features[len(profiles) : len(profiles) + block.shape[1]]
            if len(block) > _ROWS_PROFILED:  # a few hundred rows show a scale well; the limits need the ends
                ends = np.fmin.reduce(block), np.fmax.reduce(block)
                block = np.vstack([block[:: len(block) // _ROWS_PROFILED + 1], *ends])
            profiles |= self.profiles_of(names, block, fill_values(block))
        return self.with_profiles(profiles)
