"""`evaluate`: the evaluation, from tables in memory."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from fewmark.api.results import Evaluation, OutcomeEvaluation, Scoreboard
from fewmark.cohort.arrays import Columns, as_frame, study_of
from fewmark.cohort.levels import as_numbers
from fewmark.cohort.table import TableLike
from fewmark.cohort.yes_no import as_yes_or_no
from fewmark.errors import FewmarkError
from fewmark.evaluation.assess import assess_features
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.features import evaluate_features
from fewmark.evaluation.scoreboard import evaluate_several
from fewmark.evaluation.scores import evaluate_given_scores
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.outcomes.classes.outcome import MOST_CLASSES
from fewmark.outcomes.reading import cohorts_of
from fewmark.outcomes.survival.reading import time_and_event
from fewmark.settings import Settings, usage

if TYPE_CHECKING:
    from distributed import Client


def _per_sample(options: dict[str, Any]) -> dict[str, Columns | None]:
    """Takes them out of the options."""
    return {name: options.pop(name, None) for name in usage.PER_SAMPLE}


@usage.takes(usage.PER_SAMPLE | usage.EVALUATE)
def evaluate(
    X: TableLike,
    y: Columns,
    *,
    outcome: Literal["auto", "classes", "number"] = "auto",
    client: "Client | None" = None,
    **options: Any,
) -> Evaluation | OutcomeEvaluation:
    """Cross-validate each model, then judge it on a holdout.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix or AnnData
        Samples in rows. Pandas arguments with one entry per sample are matched to it by index.
    y : array-like
        Classes, numbers, or two columns with the time and the event. A sample with a blank is scored but
        not trained on.
    outcome : {'auto', 'classes', 'number'}
        What one column of numbers is. By default whole numbers with at most 20 values are classes.
    client : distributed.Client, optional
        A Dask client to run the tasks on.
    {settings}

    Returns
    -------
    Evaluation or OutcomeEvaluation
        The first for two classes.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> evaluate(X, y, positive=0, models=["lr", ("bayes", GaussianNB())]).models.keys()
    dict_keys(['lr', 'bayes'])
    """
    if isinstance(X, Mapping):
        raise FewmarkError("X should be one table; evaluate_tables takes a dict of them")
    if outcome not in ("auto", "classes", "number"):
        raise FewmarkError(f"outcome should be 'auto', 'classes' or 'number'; got {outcome!r}")
    columns = _outcome_columns(y)
    is_number = len(columns) == 1 and (outcome == "number" or (outcome == "auto" and _is_measured(y)))
    study = study_of({"features": X}, columns | _per_sample(options), is_number=is_number)
    settings = Settings.from_options(**options)
    linked, cohorts = cohorts_of(study, settings.inputs)
    with Executor(settings.execution, client=client) as executor:
        if linked:
            return OutcomeEvaluation(**vars(assess_features(linked, settings, executor)))
        return Evaluation(**vars(evaluate_features(cohorts[0], settings, executor)))


def _outcome_columns(y: Columns) -> dict[str, Columns | None]:
    frame = as_frame(y, "y")
    if frame.shape[1] != 2:
        return {"y": y}
    time, event = time_and_event(frame if isinstance(y, pd.DataFrame | Mapping) else y)
    if isinstance(y, pd.DataFrame) or not isinstance(frame.index, pd.RangeIndex):
        return {"y": time, "event": event}
    return {"y": time.to_numpy(), "event": event.to_numpy()}


def _is_measured(y: Columns) -> bool:
    numbers = as_numbers(as_frame(y, "y").iloc[:, 0])
    if numbers is None or numbers.nunique() <= 2:
        return False
    return bool(numbers.nunique() > MOST_CLASSES or (numbers % 1 > 0).any())


@usage.takes(usage.PER_SAMPLE | usage.EVALUATE_TABLES)
def evaluate_tables(
    tables: Mapping[str, TableLike], y: Columns, *, client: "Client | None" = None, **options: Any
) -> Scoreboard:
    """`evaluate` for several tables of the same samples, on the same folds, with a stacked model.

    Parameters
    ----------
    tables : dict of str to table
        Each table by its name.
    y, client
        As in `evaluate`.
    {settings}

    Returns
    -------
    Scoreboard

    Examples
    --------
    >>> evaluate_tables({"arms": arms, "sites": sites}, y, models=["lr"]).table()  # doctest: +SKIP
    """
    study = study_of(tables, {"y": y, **_per_sample(options)})
    settings = Settings.from_options(**options)
    cohorts = binary_cohorts(study, settings.inputs)
    with Executor(settings.execution, client=client) as executor:
        return Scoreboard.of(evaluate_several(cohorts, settings, executor))


@usage.takes(usage.PER_SCORE | usage.EVALUATE_SCORES)
def evaluate_scores(scores: Columns, y: Columns, **options: Any) -> Evaluation:
    """`evaluate` for scores made elsewhere.

    Parameters
    ----------
    scores : array-like, DataFrame or dict
        One column or several, higher in cases. A column may hold yes and no.
    y : array-like
        Two classes.
    {settings}

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> evaluate_scores([4, 3, 2, 1], [0, 0, 1, 1]).models["score"].cv.auc.value
    0.0
    """
    table = as_frame(scores, "score").copy()
    for name, cells in table.select_dtypes(exclude="number").items():
        if (answers := as_yes_or_no(cells)) is not None:
            table[name] = answers
    is_indexed = isinstance(scores, pd.Series | pd.DataFrame) or not isinstance(table.index, pd.RangeIndex)
    study = study_of({"scores": table}, {"y": y, **_per_sample(options)}, is_indexed)
    settings = Settings.from_options(**options)
    (cohort,) = binary_cohorts(study, settings.inputs, are_scores=True)
    return Evaluation(**vars(evaluate_given_scores(cohort, settings)))
