"""Checking what the estimator is given, with scikit-learn's own messages where it has them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from fewmark.cohort.table import Table, aligned, as_table
from fewmark.errors import FewmarkError, listed
from fewmark.search.anneal import Anneal
from fewmark.search.auto import Auto
from fewmark.search.beam import Beam
from fewmark.search.genetic import Genetic
from fewmark.search.strategy import Strategy
from fewmark.settings.declare import validated, values_of
from fewmark.settings.signature import SignatureSettings, check_signature_settings

STRATEGIES: dict[str, Any] = {"auto": Auto, "genetic": Genetic, "beam": Beam, "anneal": Anneal}


def checked_settings(estimator: Any) -> tuple[SignatureSettings, Strategy]:
    settings = validated(SignatureSettings, **values_of(SignatureSettings, estimator))
    check_signature_settings(settings)
    search = settings.search or "auto"
    strategy = STRATEGIES[search]() if isinstance(search, str) and search in STRATEGIES else search
    if not isinstance(strategy, Strategy):
        raise FewmarkError(f"search should be one of {listed(STRATEGIES)}, or a strategy; got {search!r}")
    checked = validated(strategy.declaration, **values_of(strategy.declaration, strategy))
    return settings, type(strategy)(**vars(checked))


def training_data(estimator: Any, X: Any, y: Any, groups: Any) -> tuple[Table, NDArray[np.int8], Any]:
    """The table, 0/1 labels and subjects. Sets `classes_`, `n_features_in_` and `feature_names_in_`."""
    if y is None:
        raise FewmarkError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    table = _checked_table(estimator, X)
    y = column_or_1d(aligned(y, X, "y"), warn=True)
    if pd.isna(y).any():
        raise FewmarkError(f"y contains NaN: {pd.isna(y).sum()} samples have no label; leave them out")
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) == 1:
        raise FewmarkError(f"Both cases and controls are needed, but y has only one class: {listed(classes)}")
    if len(classes) > 2:
        raise FewmarkError(f"Only binary classification is supported. y has the classes {listed(classes)}")
    subjects = None if groups is None else _subjects(column_or_1d(aligned(groups, X, "groups")))
    for name, values in (("y", labels), ("groups", subjects)):
        if values is not None and len(values) != len(table):
            raise FewmarkError(f"X has {len(table)} samples, but {name} has {len(values)}")
    estimator.classes_, estimator.n_features_in_ = classes, table.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    if table.has_names:
        estimator.feature_names_in_ = table.features.to_numpy(dtype=object)
    return table, labels.astype(np.int8), subjects


def new_data(estimator: Any, X: Any) -> Table:
    """Rows to score. Features go by name where both tables have names, and otherwise by position."""
    table = _checked_table(estimator, X)
    trained_on = getattr(estimator, "feature_names_in_", None)
    if table.has_names and trained_on is not None:
        return table
    if table.shape[1] != estimator.n_features_in_:
        raise FewmarkError(
            f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )
    if trained_on is not None:
        return replace(table, features=pd.Index(trained_on, dtype=object))
    return replace(as_table(table.values), samples=table.samples) if table.has_names else table


def known_labels(estimator: Any, X: Any, y: Any) -> NDArray[np.int8]:
    y = column_or_1d(aligned(y, X, "y"))
    if set(y) != set(estimator.classes_):
        raise FewmarkError(f"y should hold both of {listed(estimator.classes_)}; got {listed(np.unique(y))}")
    return (y == estimator.classes_[1]).astype(np.int8)


def _checked_table(estimator: Any, X: Any) -> Table:
    has_names = isinstance(X, Table) or hasattr(X, "columns") or hasattr(X, "obs_names")
    if not has_names or 0 in X.shape:
        X = check_array(
            X, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan", estimator=estimator
        )
    return as_table(X)


def _subjects(groups: NDArray[Any]) -> NDArray[Any]:
    if pd.isna(groups).any():
        raise FewmarkError(f"groups is missing for {pd.isna(groups).sum()} samples")
    return groups.astype(str)
