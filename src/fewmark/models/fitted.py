"""A final model as users keep it: it takes their own tables."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.cohort.table import TableLike
from fewmark.metrics.estimate import Flags, Floats
from fewmark.models.record import Trained
from fewmark.settings.signature import Normalize
from fewmark.signature.rule import UNDECIDED, DecisionRule


@dataclass(frozen=True, kw_only=True, repr=False)
class FittedModel:
    """Fitted on the development set. It reads a new table as a `Signature` does, or refuses it."""

    name: str
    model: Trained
    scale: Scale
    threshold: float | None
    class_names: tuple[str, str]

    @property
    def features(self) -> list[str]:
        return self.model.features.tolist()

    @property
    def estimator(self) -> object:
        """The bare estimator, to inspect. It neither scales nor fills."""
        return self.model.estimator

    def predict_proba(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """(samples, 2): the probability of a control and of a case, at the training prevalence."""
        table = self.scale.read(X, self.features, normalize)
        case = self.model.probability(self.scale.without_codes(table))
        return np.column_stack([1 - case, case])

    def call(self, X: TableLike, *, normalize: Normalize = "auto") -> NDArray[np.int8]:
        """0 or 1 by the locked threshold, and 2 where it is undecided or a value is far out of range."""
        table = self.scale.read(X, self.features, normalize)
        calls = self._calls(table)
        calls[self.withheld(table)] = UNDECIDED
        return calls

    def withheld(self, table: ScaledTable) -> Flags:
        """The samples that get no call, of a table that `scale` has read."""
        is_withheld = self.scale.doubts(table) != ""
        # A model of many features tolerates a few far values, but they must not decide its call.
        rows = np.flatnonzero(self.scale.far_cells(table).any(axis=1) & ~is_withheld)
        if len(rows) and self.threshold is not None:
            some = table.take_rows(rows)
            is_withheld[rows] = self._calls(some) != self._calls(self.scale.without_far_values(some))
        return is_withheld

    def _calls(self, table: ScaledTable) -> NDArray[np.int8]:
        table = self.scale.without_codes(table)
        calls = self.model.own_calls(table)
        if calls is None:
            calls = DecisionRule(threshold=self.threshold).calls_of(self.model.probability(table))
        return calls.three_way()

    def __repr__(self) -> str:
        return f"<FittedModel {self.name} of {len(self.features)} features>"
