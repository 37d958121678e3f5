"""Checking what the estimator is given, with scikit-learn's own messages where it has them."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, column_or_1d

from fewmark.cohort.arrays import Columns, SampleOrder, taken_out
from fewmark.cohort.clinical import Clinical, beside, clinical_features, clinical_table, columns_among
from fewmark.cohort.copies import copies_in
from fewmark.cohort.design import Design, design_of
from fewmark.cohort.given import as_table, has_ids, matching_rows
from fewmark.cohort.names import subject_key
from fewmark.cohort.origin import origin_of
from fewmark.cohort.roles import subjects_of
from fewmark.cohort.table import Holds, Table, TableLike
from fewmark.cohort.units import empty_samples
from fewmark.errors import FewmarkError, listed
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.protocols import Linked, Outcome
from fewmark.search.anneal import Anneal
from fewmark.search.auto import Auto
from fewmark.search.beam import Beam
from fewmark.search.discovery import Searcher
from fewmark.search.genetic import Genetic
from fewmark.search.strategy import Strategy
from fewmark.settings.declare import validated, values_of
from fewmark.settings.signature import JurySettings, SignatureSettings, check_signature_settings
from fewmark.settings.targets import Rate

log = logging.getLogger(__name__)

STRATEGIES: dict[str, type[Strategy]] = {"auto": Auto, "genetic": Genetic, "beam": Beam, "anneal": Anneal}


def checked_search(settings: object, search: object, jury: object = None) -> Searcher:
    """From whatever holds the settings of the signature and of any jury, and a strategy or its name."""
    values = values_of(SignatureSettings, settings)
    values |= {rate: [values[rate]] for rate in get_args(Rate) if isinstance(values[rate], Real)}
    checked = validated(SignatureSettings, **values)
    check_signature_settings(checked)
    strategy = STRATEGIES[search]() if isinstance(search, str) else search
    if not isinstance(strategy, Strategy):
        raise FewmarkError(f"search should be a name or a strategy, such as Genetic(); got {search!r}")
    parameters: object = validated(strategy.declaration, **values_of(strategy.declaration, strategy))
    seats = validated(JurySettings, **values_of(JurySettings, jury)) if jury else None
    return Searcher(checked, type(strategy)(**vars(parameters)), seats)


def search_seed(random_state: object) -> int:
    return int(check_random_state(random_state).randint(2**31))


class TrainingData(NamedTuple):
    table: Table
    holds: Holds
    design: Design[Outcome]
    clinical: dict[str, Clinical]
    clinical_values: Table


def training_data(
    estimator: Any,
    X: TableLike,
    y: ArrayLike,
    read_outcome: Callable[[Any], Outcome],
    groups: ArrayLike | None,
    adjust: Columns | None = None,
    matched: ArrayLike | None = None,
    clinical: Sequence[str] = (),
) -> TrainingData:
    """Sets `n_features_in_` and `feature_names_in_`."""
    if y is None:
        raise FewmarkError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    all_names = getattr(X, "columns", ())
    whole, holds = origin_of(X)
    X, columns = taken_out(X, clinical or None)
    if columns is not None and not isinstance(columns, pd.DataFrame):
        raise FewmarkError(f"clinical should name columns of the DataFrame X; got {clinical!r}")
    table = _checked_table(estimator, X)
    outcome = read_outcome(_aligned(y, X, table, "y"))
    subjects = None if groups is None else _subjects(column_or_1d(_aligned(groups, X, table, "groups")))
    for name, values in (("y", outcome.target), ("groups", subjects)):
        if values is not None and len(values) != len(table):
            raise FewmarkError(f"X has {len(table)} samples, but {name} has {len(values)}")
    columns = pd.DataFrame(index=table.samples) if columns is None else columns
    estimator.n_features_in_ = table.shape[1] + columns.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    if table.has_names:
        estimator.feature_names_in_ = np.array(
            list(map(str, all_names if columns.shape[1] else table.features)), dtype=object
        )
    design = design_of(outcome, subjects, copies_in(table, subjects))
    rows = SampleOrder(table, has_ids(X))
    if adjust is not None:
        design = design.adjusted(rows.frame(adjust, "adjust"))
    if matched is not None:
        if isinstance(outcome, Linked):
            raise FewmarkError(
                f"matched cannot be used for {outcome.words}, only for two classes; try adjust"
            )
        sets = rows.frame(matched, "matched")
        design = design.matched(subjects_of(sets, sets.columns[0]))
    features = clinical_features(columns, outcome.strata)
    variables = clinical_table(columns, features)
    is_kept = ~table.samples.isin(empty_samples(table, "unknown"))
    if is_kept.all() or not design.take(is_kept).most_folds:
        is_kept[:] = True
    else:
        log.warning("Not trained on, as they have no values: %s", listed(table.samples[~is_kept]))
    if isinstance(whole, pd.DataFrame) and whole.shape[1] > estimator.n_features_in_:
        table = as_table(whole.drop(columns=columns.columns))  # with what read_table kept aside
    kept = np.flatnonzero(is_kept)
    return TrainingData(table.take_rows(kept), holds, design.take(kept), features, variables.take_rows(kept))


def new_data(
    estimator: Any, X: TableLike, offered: Mapping[str, Clinical], used: Mapping[str, Clinical]
) -> Table:
    """Rows to score. Features go by name where both tables have names, and otherwise by position.

    Of the clinical variables that were `offered`, only those that are `used` must be there.
    """
    if offered:
        if not isinstance(X, pd.DataFrame):
            raise FewmarkError("X should be a DataFrame, as the model was fitted with clinical columns")
        columns = X[columns_among(X.columns.astype(str), offered)]
        rest = as_table(origin_of(X).whole.drop(columns=columns.columns))
        return beside(rest, clinical_table(columns, used))
    table = _checked_table(estimator, X)
    trained_on = getattr(estimator, "feature_names_in_", None)
    if table.has_names and trained_on is not None:
        whole = origin_of(X).whole
        return table if whole is X else as_table(whole)
    if table.shape[1] != estimator.n_features_in_:
        raise FewmarkError(
            f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )
    if trained_on is not None:
        return replace(table, features=pd.Index(trained_on, dtype=object))
    return replace(as_table(table.values), samples=table.samples) if table.has_names else table


def known_outcome(estimator: Any, X: TableLike, table: Table, y: ArrayLike) -> Binary:
    if len(estimator.classes_) > 2:
        raise FewmarkError("permutation_importance cannot be used for several classes, only for two")
    labels = column_or_1d(_aligned(y, X, table, "y"))
    if set(labels) != set(estimator.classes_):
        raise FewmarkError(
            f"y should hold both of {listed(estimator.classes_)}; got {listed(np.unique(labels))}"
        )
    return Binary.of(labels == estimator.classes_[1])


def _aligned(values: Any, X: TableLike, table: Table, name: str) -> Any:
    is_indexed = has_ids(X) and isinstance(values, pd.Series | pd.DataFrame)
    return values.iloc[matching_rows(values.index, table.samples, name)] if is_indexed else values


def _checked_table(estimator: Any, X: TableLike) -> Table:
    if not (has_ids(X) or hasattr(X, "columns")) or 0 in X.shape:
        X = check_array(
            X, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan", estimator=estimator
        )
    return as_table(X)


def _subjects(groups: NDArray[Any]) -> NDArray[Any]:
    if pd.isna(groups).any():
        raise FewmarkError(f"groups is missing for {pd.isna(groups).sum()} samples")
    return np.array([subject_key(group) or str(group) for group in groups], dtype=object)
