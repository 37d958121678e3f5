"""`SignatureClassifier` and `JuryClassifier`: the scikit-learn face of the search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fewmark.cohort.arrays import Columns
from fewmark.cohort.clinical import beside
from fewmark.cohort.scale import ScaledTable
from fewmark.cohort.table import Table, TableLike, as_table
from fewmark.cohort.unsettled import settled_scale
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.search import estimator_checks as checks
from fewmark.settings.signature import JurySettings, Normalize, SignatureSettings
from fewmark.settings.usage import documents, options_of


@documents(options_of("signature"))
@dataclass(kw_only=True, eq=False, repr=False)
class SignatureClassifier(SignatureSettings, ClassifierMixin, BaseEstimator):
    """Finds a signature of a few features. The greater of the two labels, `classes_[1]`, is the case.

    `X` may have gaps. `predict` follows the signature's threshold, which is not probability 0.5. New tables
    are put on the training scale or refused, and the methods take `normalize`, as those of `Signature` do.

    Parameters
    ----------
    {settings}
    random_state : int, RandomState or None, default=42
        Seed of every random choice.
    n_jobs : int or None, default=-1
        Threads; -1 for every core.

    Attributes
    ----------
    signature_ : Signature
        The chosen one.
    family_ : Family
        The near-best signatures, the chosen one first.
    by_size_ : dict of int to Signature
        The signature of each size up to 30, and of every tenth size beyond.
    preselection_ : DataFrame
        The features that passed preselection, with direction and significance.
    n_evaluated_, mean_size_evaluated_ : int, float
        The candidates really scored by the search on all rows, and their mean number of features.

    Examples
    --------
    >>> X = pd.DataFrame({"marker": [1, 2, 3, 7, 8, 9], "noise": [5, 1, 4, 2, 6, 3]})
    >>> model = SignatureClassifier(max_features=1).fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.signature_
    Signature({'marker': 1}, language='ter', data_type='points')
    >>> model.predict(X)
    array([0, 0, 0, 1, 1, 1])
    """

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
            The features, with samples in rows, and the two classes.
        groups : array-like, optional
            Each row's subject. Copies of a row count as one subject.
        adjust : array-like or DataFrame, optional
            Columns that the signature must tell the classes apart beyond. New samples do not need them.
        matched : array-like, optional
            Each row's pair or matched set.
        clinical : list of str, optional
            Columns of the DataFrame `X` that are clinical variables: numbers or categories.
        """
        jury = self if isinstance(self, JurySettings) else None
        searcher = checks.checked_search(self, self.search or "auto", jury)
        self.__dict__.pop("signature_", None)
        given = checks.training_data(self, X, y, groups, adjust, matched, clinical)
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

    def decision_function(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """The score less the threshold."""
        table = self._on_scale(X, normalize)
        return self._found.margin(table)

    def predict(self, X: TableLike, *, normalize: Normalize = "auto") -> NDArray[Any]:
        """One of the two labels for each row, even where `call` is undecided."""
        is_case = self.decision_function(X, normalize=normalize) >= 0
        return self.classes_[is_case.astype(int)]

    def predict_proba(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """(samples, 2): the probability of each of `classes_`, at the training prevalence."""
        table = self._on_scale(X, normalize)
        probability = self._found.probability(table)
        return np.column_stack([1 - probability, probability])

    def call(self, X: TableLike, *, normalize: Normalize = "auto") -> NDArray[np.int8]:
        """The three-way call: 0 for `classes_[0]`, 1 for `classes_[1]`, and 2 for undecided."""
        table = self._on_scale(X, normalize)
        return self._found.call(table)

    def get_support(self, indices: bool = False) -> Flags | Positions:
        """Which of the training columns the prediction uses: a mask or, with `indices`, their positions."""
        check_is_fitted(self)
        unnamed = as_table(np.empty((0, self.n_features_in_))).features
        scale = self._found.scale
        used = [*scale.profiles, *(one.column for one in scale.clinical.values())]
        is_used = pd.Index(getattr(self, "feature_names_in_", unnamed)).isin(used)
        return np.flatnonzero(is_used) if indices else is_used

    def permutation_importance(self, X: TableLike, y: ArrayLike, n_permutations: int = 100) -> pd.Series:
        """The mean loss of AUC on these rows when a feature is shuffled, over the family."""
        table = self._table(X, of_family=True)
        outcome = checks.known_outcome(self, X, table, y)
        seed = checks.search_seed(self.random_state)
        return self.family_.permutation_importance(table, outcome, n_permutations, seed)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "signature_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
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


@documents(options_of("signature", "jury"))
@dataclass(kw_only=True, eq=False, repr=False)
class JuryClassifier(JurySettings, SignatureClassifier):
    """A `SignatureClassifier` whose predictions are those of a jury of its family, `jury_`.

    Its score is the share of case votes, and `call` gives 2 where it abstains.

    Parameters
    ----------
    {settings}
    random_state : int, RandomState or None, default=42
        Seed of every random choice.
    n_jobs : int or None, default=-1
        Threads; -1 for every core.

    Examples
    --------
    >>> X = pd.DataFrame({"marker": [1, 2, 3, 7, 8, 9], "noise": [5, 1, 4, 2, 6, 3]})
    >>> JuryClassifier().fit(X, [0, 0, 0, 1, 1, 1]).predict(X)
    array([0, 0, 0, 1, 1, 1])
    """
