"""Reading a tool's table with a row per feature, where only some columns hold samples."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet, as_names
from fewmark.cohort.table import Holds
from fewmark.errors import listed


@dataclass(frozen=True)
class Quantity:
    """Columns that hold one kind of value for each sample.

    `pattern` matches their whole names, and a space in it also stands for a dot or an underscore.
    Its group `sample`, if it has one, is the sample's name.
    """

    title: str
    pattern: str
    holds: Holds = "intensities"


@dataclass(frozen=True, kw_only=True)
class WideLayout:
    """Columns are given as `names.key` spells them."""

    format: str
    signs: tuple[str, ...] = ()  # columns that the table must have
    ids: tuple[str, ...]  # the first of these that it has names the features
    quantities: tuple[Quantity, ...]  # the first that has values is read
    after: str | None = None  # samples come after this column
    ending: str = ""  # a pattern that most samples' names must end in
    flags: Mapping[str, str] = field(
        default_factory=dict
    )  # column: how a decoy's or contaminant's cell starts
    gaps: tuple[str, ...] = ()  # the tool's own words for a missing value
    advice: str | None = None

    def matches(self, grid: Grid) -> bool:
        if not grid.has(*self.signs) or grid.first_of(self.ids) is None:
            return False
        samples = [name for quantity in self.quantities for name in self._samples(grid, quantity).values()]
        n_fitting = sum(bool(re.search(f"{self.ending}$", name, re.IGNORECASE)) for name in samples)
        return n_fitting > len(samples) / 2

    def read(self, grid: Grid, sample_ids: Collection[str]) -> Sheet:
        present = [quantity for quantity in self.quantities if self._samples(grid, quantity)]
        # A search that was run without a kind of quantification still writes its columns, as zeros.
        for quantity in present:
            sheet = self._read_quantity(grid, quantity, sample_ids)
            if sheet.words is not None or np.nan_to_num(sheet.values).any():
                return sheet
        return self._read_quantity(grid, present[0], sample_ids)

    def _samples(self, grid: Grid, quantity: Quantity) -> dict[int, str]:
        """The position and the name of each sample."""
        pattern = re.compile(quantity.pattern.replace(" ", "[ ._]"), re.IGNORECASE)
        start = grid.keys.index(self.after) + 1 if self.after else 0
        samples = {}
        for at in range(start, len(grid.header)):
            found = pattern.fullmatch(grid.header[at])
            if found and grid.keys[at] not in (*self.signs, *self.ids):
                samples[at] = found.groupdict().get("sample", found[0])
        return samples

    def _read_quantity(self, grid: Grid, quantity: Quantity, sample_ids: Collection[str]) -> Sheet:
        samples = self._samples(grid, quantity)
        ids_at = grid.first_of(self.ids) or 0
        is_flagged = np.zeros(grid.n_rows, dtype=bool)
        for column, start in self.flags.items():
            is_flagged |= grid.rows_where(column, start)
        sheet = to_sheet(grid.take([ids_at, *samples]).blanking(self.gaps), 0)
        is_flagged = is_flagged[sheet.row_at]
        flagged = sheet.rows[is_flagged]
        sheet = sheet.take_rows(~is_flagged)
        if not sheet.columns.isin(sample_ids).any():
            named = {grid.header[at]: name for at, name in samples.items()}
            sheet = replace(sheet, columns=as_names(named[name] for name in sheet.columns))
        sheet = sheet.noting(f"Read from the {self.format} table: {quantity.title}.")
        if len(flagged):
            sheet = sheet.noting(
                f"Left out, as {self.format} marks them as decoys or contaminants ({len(flagged)}): "
                f"{listed((name.partition(';')[0] for name in flagged), 20)}."
            )
        if self.advice:
            sheet = sheet.noting(self.advice)
        return sheet.known_as(self.format, "rows", quantity.holds)
