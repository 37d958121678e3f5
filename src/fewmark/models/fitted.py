"""A final model as users keep it: it takes their own tables."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.scale import BY_TOTAL, Scale, as_fractions, detect_scale
from fewmark.cohort.table import Table, as_table
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Floats
from fewmark.signature import Signature


@dataclass(frozen=True, kw_only=True, repr=False)
class FittedModel:
    """Fitted on the development set. `X` is on the user's own scale, and features are found by name."""

    model: Any  # a Baseline or a Formula
    features: list[str]
    scale: Scale
    n_table_features: int
    not_features: tuple[str, ...]
    threshold: float | None
    class_names: tuple[str, str]

    @property
    def estimator(self) -> Any:
        """The bare estimator, to inspect. It neither scales nor fills."""
        return self.model.estimator

    def predict_proba(self, X: Any) -> Floats:
        """(samples, 2): the probability of a control and of a case, at the training prevalence."""
        is_signature = self.model.name == "signature"
        case = self._signature().probability(X) if is_signature else self.model.probability(self._inputs(X))
        return np.column_stack([1 - case, case])

    def call(self, X: Any) -> NDArray[np.int8]:
        """0 or 1 by the locked threshold, and 2 where a signature or a jury is undecided."""
        if self.model.name == "signature":
            return self._signature().call(X)
        if self.model.name == "jury":
            return self.estimator.call(self._inputs(X))
        return (self.predict_proba(X)[:, 1] >= cast(float, self.threshold)).astype(np.int8)

    def __repr__(self) -> str:
        return f"<FittedModel {self.model.name} of {len(self.features)} features>"

    def _signature(self) -> Signature:
        return self.estimator.signature_.for_table(
            self.scale, self.n_table_features, self.class_names, self.not_features
        )

    def _inputs(self, X: Any) -> Table:
        table = as_table(X).without(self.not_features)
        columns = table.features.get_indexer(self.features)
        if (columns < 0).any():
            absent = np.array(self.features)[columns < 0]
            raise FewmarkError(f"The table lacks features that {self.model.name} needs: {listed(absent)}")
        if self.scale in BY_TOTAL and 2 * table.shape[1] < self.n_table_features:
            raise FewmarkError(
                f"{self.model.name} divides each sample by its total, so it needs the full table"
            )
        found = detect_scale(table) if self.scale in ("fractions", "percentages") else "other"
        return as_fractions(table, self.scale if found == "other" else found, columns)
