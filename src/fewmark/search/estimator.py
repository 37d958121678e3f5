"""What the scikit-learn estimators of all outcomes share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fewmark.cohort.arrays import Columns
from fewmark.cohort.clinical import beside
from fewmark.cohort.given import as_table
from fewmark.cohort.scale import ScaledTable
from fewmark.cohort.table import Table, TableLike
from fewmark.cohort.unsettled import settled_scale
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.outcomes.protocols import Outcome
from fewmark.search import estimator_checks as checks
from fewmark.settings.signature import JurySettings, Normalize, SignatureSettings


@dataclass(kw_only=True, eq=False, repr=False)
class SignatureEstimator(SignatureSettings, BaseEstimator):
    random_state: Any = 42
    n_jobs: int | None = -1

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        adjust: Columns | None = None,
        matched: ArrayLike | None = None,
        clinical: Sequence[str] = (),
    ) -> Self:
        """Search on these rows.

        Ctrl-C is passed on, but first the estimator is fitted with the best signature so far.

        Parameters
        ----------
        X, y
            The features, with samples in rows, and the outcome.
        groups : array-like, optional
            Each row's subject. Copies of a row count as one subject.
        adjust : array-like or DataFrame, optional
            Columns that the signature must tell the outcome apart beyond. New samples do not need them.
        matched : array-like, optional
            Each row's pair or matched set, for two classes.
        clinical : list of str, optional
            Columns of the DataFrame `X` that are clinical variables: numbers or categories.
        """
        jury = self if isinstance(self, JurySettings) else None
        searcher = checks.checked_search(self, self.search or "auto", jury)
        self.__dict__.pop("signature_", None)
        given = checks.training_data(self, X, y, self._outcome, groups, adjust, matched, clinical)
        asked = searcher.settings
        scale = settled_scale(
            given.table, given.design.outcome.strata, asked.normalize, asked.missing, given.holds
        )
        table = beside(scale.markers(given.table), given.clinical_values)
        scale = replace(scale, clinical=given.clinical)
        self._clinical = given.clinical
        seed = checks.search_seed(self.random_state)
        self._found = found = searcher.discover(table, given.design, scale, seed, self.n_jobs)
        self.signature_ = found.signature
        self.family_ = found.family
        self.by_size_ = found.by_size
        self.preselection_ = found.preselection
        self.n_evaluated_ = found.n_evaluated
        self.mean_size_evaluated_ = found.mean_size_evaluated
        if found.jury:
            self.jury_ = found.jury
        if found.is_interrupted:
            raise KeyboardInterrupt
        return self

    def get_support(self, indices: bool = False) -> Flags | Positions:
        """Which of the training columns the prediction uses: a mask or, with `indices`, their positions."""
        check_is_fitted(self)
        unnamed = as_table(np.empty((0, self.n_features_in_))).features
        scale = self._found.scale
        used = [*scale.profiles, *(one.column for one in scale.clinical.values())]
        is_used = pd.Index(getattr(self, "feature_names_in_", unnamed)).isin(used)
        return np.flatnonzero(is_used) if indices else is_used

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "signature_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _table(self, X: TableLike, *, of_family: bool = False) -> Table:
        check_is_fitted(self)
        return checks.new_data(
            self,
            X,
            self._clinical,
            self.family_.scale().clinical if of_family else self._found.scale.clinical,
        )

    def _on_scale(self, X: TableLike, normalize: Normalize) -> ScaledTable:
        table = self._table(X)
        scale = self._found.scale
        return scale.read(table, list(scale.profiles), normalize)

    def _outcome(self, y: Any) -> Outcome:
        raise NotImplementedError

    def _predictions(self, X: TableLike, normalize: Normalize) -> Floats:
        """What the calibration or the link gives."""
        table = self._on_scale(X, normalize)
        return self._found.probability(table)
