"""`SignatureRegressor` and `SignatureSurvival`: the scikit-learn estimators for a number and for a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import assert_all_finite, column_or_1d

from fewmark.cohort.table import TableLike
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Floats
from fewmark.outcomes.numeric import Numeric
from fewmark.outcomes.numeric.reading import numbers_in
from fewmark.outcomes.survival import Survival
from fewmark.outcomes.survival.reading import read_times, time_and_event
from fewmark.search.estimator import SignatureEstimator
from fewmark.settings.signature import Normalize
from fewmark.settings.usage import documents, options_of


@documents(options_of("signature"))
@dataclass(kw_only=True, eq=False, repr=False)
class SignatureRegressor(RegressorMixin, SignatureEstimator):
    """Finds a points card, and a short table from its score to a number.

    The settings of thresholds and of the classic searches suit only two classes, and are refused.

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
        The card.

    Examples
    --------
    >>> X = pd.DataFrame({"marker": np.arange(40.0)})
    >>> model = SignatureRegressor().fit(X, 100 + 2 * X["marker"])
    >>> model.predict(pd.DataFrame({"marker": [20]})).round(-1)
    array([140.])
    """

    def predict(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """A value for each row, in the outcome's units."""
        return self._predictions(X, normalize)[:, 0]

    def predict_interval(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """(samples, 2): bounds that hold the true value at the level `signature_.link.level`."""
        bounds = self._predictions(X, normalize)[:, 1:]
        if np.isnan(bounds).any():
            raise FewmarkError("An interval needs calibration_folds above 0, and at least six subjects")
        return bounds

    def _outcome(self, y: Any) -> Numeric:
        given = column_or_1d(y, warn=True)
        if len(given) == 1:
            raise FewmarkError("A signature cannot be learned from 1 sample")
        assert_all_finite(given, input_name="y")
        values = numbers_in(pd.Series(given), "y")
        assert_all_finite(values, input_name="y")
        return Numeric.checked(values, "y")


@documents(options_of("signature"))
@dataclass(kw_only=True, eq=False, repr=False)
class SignatureSurvival(SignatureEstimator):
    """Finds a points card for the time to an event, with risk groups and the risk by each horizon.

    `y` is a frame of the time and the event, or a structured array as scikit-survival has them. The
    settings of thresholds and of the classic searches suit only two classes, and are refused.

    Parameters
    ----------
    {settings}
    horizon : float or list of float, optional
        The times by which risks are given. By default a round time near the median event.
    random_state : int, RandomState or None, default=42
        Seed of every random choice.
    n_jobs : int or None, default=-1
        Threads; -1 for every core.

    Attributes
    ----------
    signature_ : Signature
        The card. Its `predict` gives each sample's risk group too.

    Examples
    --------
    >>> X = pd.DataFrame({"marker": np.arange(40.0)})
    >>> y = pd.DataFrame({"time": 50 - X["marker"], "event": [1, 1, 1, 0] * 10})
    >>> SignatureSurvival(horizon=30).fit(X, y).signature_.predict(X[::19])["group"].tolist()
    ['low', 'middle', 'high']
    """

    horizon: float | Sequence[float] | None = None

    def predict(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """Each row's log hazard ratio. Higher means an earlier event."""
        return self._predictions(X, normalize)[:, 0]

    def predict_risk(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """(samples, horizons): the chance of the event by each of `signature_.link.horizons`."""
        return self._predictions(X, normalize)[:, 2:]

    def score(self, X: TableLike, y: Any) -> float:
        """Harrell's C."""
        if isinstance(X, pd.DataFrame) and isinstance(y, pd.DataFrame) and {*X.index} == {*y.index}:
            y = y if y.index.equals(X.index) else y.loc[X.index]
        found = self._outcome(y, is_new=True).metric(self.predict(X))
        if found is None:
            raise FewmarkError("Harrell's C needs an event that came before another sample's time")
        return found

    def _outcome(self, y: Any, *, is_new: bool = False) -> Survival:
        horizons = () if self.horizon is None else np.ravel(self.horizon).astype(float).tolist()
        is_known, outcome, _ = read_times(*time_and_event(y), horizons, is_new=is_new)
        if not is_known.all():
            raise FewmarkError(f"y contains NaN: {np.sum(~is_known)} samples lack a time or an event")
        return outcome
