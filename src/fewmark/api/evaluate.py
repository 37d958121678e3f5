"""`evaluate`: the evaluation, from tables in memory."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fewmark.api import notebook
from fewmark.api._in_memory import PER_SAMPLE, as_frame, understood
from fewmark.errors import FewmarkError
from fewmark.evaluation import Evaluation, Scoreboard, evaluate_cohort, evaluate_cohorts
from fewmark.evaluation import evaluate_scores as evaluate_cohort_scores
from fewmark.evaluation.execution import Executor

notebook.enable()


def evaluate(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    split: Any = None,
    healthy: Any = None,
    subgroups: Any = None,
    covariates: Any = None,
    leave_out: Any = None,
    annotations: Any = None,
    client: Any = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate each model, then judge it on a holdout.

    `X` has samples in rows. The other arguments have one entry per sample; pandas ones are matched by index.

    y: two classes; a blank is scored but not trained on. `positive=` names the case where that is unclear.
    groups: each sample's subject. A subject stays on one side of every split.
    split: "train", "test" or "exclude", or True for test, in place of a drawn holdout.
    healthy: True for the healthy among the controls.
    subgroups, covariates: one column, or a frame or dict of columns.
    leave_out: each sample's study, to be left out in turn.
    annotations: further columns, such as batch, which are checked for predicting the label.
    client: a Dask client to run the tasks on.
    options: any setting, such as `models`, `folds`, `holdout`, `seed`, `explain` or `feature_qc`.

    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> evaluate(X, y, positive=0, models=["lr"]).models["lr"].cv.auc.value > 0.98
    True
    """
    if isinstance(X, Mapping):
        raise FewmarkError("X should be one table; evaluate_tables takes a dict of them")
    given = (groups, split, healthy, subgroups, covariates, leave_out, annotations)
    cohorts, settings = understood({"features": X}, y, dict(zip(PER_SAMPLE, given, strict=True)) | options)
    with Executor(settings.execution, client=client) as executor:
        return evaluate_cohort(cohorts[0], settings, executor)


def evaluate_tables(tables: Mapping[str, Any], y: Any, *, client: Any = None, **options: Any) -> Scoreboard:
    """`evaluate` for several named tables of the same samples, on the same folds, with a stacked model."""
    cohorts, settings = understood(tables, y, options)
    with Executor(settings.execution, client=client) as executor:
        return evaluate_cohorts(cohorts, settings, executor)


def evaluate_scores(scores: Any, y: Any, **options: Any) -> Evaluation:
    """`evaluate` for scores made elsewhere: one column, or a frame or dict of columns, higher in cases.

    >>> evaluate_scores([4, 3, 2, 1], [0, 0, 1, 1]).models["score"].cv.auc.value
    0.0
    """
    table = as_frame(scores, "score")
    is_indexed = isinstance(scores, pd.Series | pd.DataFrame) or not isinstance(table.index, pd.RangeIndex)
    cohorts, settings = understood({"scores": table}, y, options, is_indexed)
    return evaluate_cohort_scores(cohorts[0], settings)
