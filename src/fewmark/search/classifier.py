"""`SignatureClassifier` and `JuryClassifier`: the scikit-learn face of the search."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d

from fewmark.cohort.table import TableLike
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Floats
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.labels import encode_labels
from fewmark.outcomes.classes import Classes
from fewmark.outcomes.protocols import Outcome
from fewmark.search import estimator_checks as checks
from fewmark.search.estimator import SignatureEstimator
from fewmark.settings.signature import JurySettings, Normalize
from fewmark.settings.usage import documents, options_of

log = logging.getLogger(__name__)


@documents(options_of("signature"))
@dataclass(kw_only=True, eq=False, repr=False)
class SignatureClassifier(ClassifierMixin, SignatureEstimator):
    """Finds a signature of a few features. Of two labels, the greater, `classes_[1]`, is the case.

    `X` may have gaps. `predict` follows the signature's threshold, which is not probability 0.5. New tables
    are put on the training scale or refused, and the methods take `normalize`, as those of `Signature` do.
    With 3 to 20 classes, the card has a column of points for each, and `predict` gives the likeliest.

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

    def decision_function(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """The score less the threshold or, with several classes, the log of each one's probability."""
        check_is_fitted(self)
        if len(self.classes_) > 2:
            return np.log(np.maximum(self._predictions(X, normalize), 1e-300))
        table = self._on_scale(X, normalize)
        return self._found.margin(table)

    def predict(self, X: TableLike, *, normalize: Normalize = "auto") -> NDArray[Any]:
        """A label for each row, even where `call` is undecided."""
        margins = self.decision_function(X, normalize=normalize)
        return self.classes_[margins.argmax(axis=1) if margins.ndim > 1 else (margins >= 0).astype(int)]

    def predict_proba(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """(samples, classes): the probability of each of `classes_`, at the training prevalence."""
        probability = self._predictions(X, normalize)
        return probability if probability.ndim > 1 else np.column_stack([1 - probability, probability])

    def call(self, X: TableLike, *, normalize: Normalize = "auto") -> NDArray[np.int8]:
        """The three-way call: 0 for `classes_[0]`, 1 for `classes_[1]`, and 2 for undecided."""
        table = self._on_scale(X, normalize)
        if self.signature_.link:
            raise FewmarkError("call is for two classes; for several, use predict or signature_.predict")
        return self._found.call(table)

    def permutation_importance(self, X: TableLike, y: ArrayLike, n_permutations: int = 100) -> pd.Series:
        """The mean loss of AUC on these rows when a feature is shuffled, over the family."""
        table = self._table(X, of_family=True)
        outcome = checks.known_outcome(self, X, table, y)
        seed = checks.search_seed(self.random_state)
        return self.family_.permutation_importance(table, outcome, n_permutations, seed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.search in ("auto", None) and not isinstance(
            self, JurySettings
        )
        return tags

    def _outcome(self, y: Any) -> Outcome:
        given = column_or_1d(y, warn=True)
        if pd.isna(given).any():
            raise FewmarkError(
                f"y contains NaN: {pd.isna(given).sum()} samples have no label; leave them out"
            )
        assert_all_finite(given, input_name="y")
        check_classification_targets(given)
        classes, codes = np.unique(given, return_inverse=True)
        if len(classes) == 1:
            raise FewmarkError(
                f"Both cases and controls are needed, but y has only one class: {listed(classes)}"
            )
        if len(classes) > 2 and not self.__sklearn_tags__().classifier_tags.multi_class:
            raise FewmarkError(
                f"Only binary classification is supported by a jury and by other searches than auto. "
                f"y has the classes {listed(classes)}"
            )
        self.classes_ = classes
        if len(classes) > 2:
            return Classes(codes, tuple(map(str, classes)))
        _warn_if_reversed(classes)
        return Binary.of(codes, (str(classes[0]), str(classes[1])))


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


def _warn_if_reversed(classes: NDArray[Any]) -> None:
    with suppress(FewmarkError):
        if encode_labels(classes).codes[0] == 1:
            log.warning(
                "As in scikit-learn, the later label ('%s') is the case. For '%s', pass y == '%s'.",
                *classes[[1, 0, 0]],
            )
