"""How each rival is fitted, on one thread. Packages are imported late, as the report reads the records."""

from functools import partial

import numpy as np

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Floats
from fewmark.models.penalised import PenalisedLinear
from fewmark.models.rival import Estimator, Fitter
from fewmark.outcomes.protocols import Outcome
from fewmark.settings.foundation import FoundationSettings


def logistic(values: Floats, design: Design[Outcome], seed: int) -> Estimator:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    regression = LogisticRegression(max_iter=1000, class_weight="balanced", random_state=seed)
    return make_pipeline(StandardScaler(), regression).fit(values, design.outcome.target)


def forest(values: Floats, design: Design[Outcome], seed: int, n_trees: int = 100) -> Estimator:
    from fewmark.models.forest import BalancedForest

    leaf = max(1, min(10, len(values) // 10))
    estimator = BalancedForest(n_estimators=n_trees, max_depth=5, min_samples_leaf=leaf, random_state=seed)
    return estimator.fit(values, design.outcome.target)


def smaller_forest(fitted: Estimator) -> Fitter:
    return partial(forest, n_trees=25)


def boosted(values: Floats, design: Design[Outcome], seed: int, **changes: float) -> Estimator:
    from xgboost import XGBClassifier

    labels = design.outcome.target
    estimator = XGBClassifier(
        **({"n_estimators": 100, "max_depth": 5, "learning_rate": 0.1} | changes),
        scale_pos_weight=float(np.sum(labels == 0) / np.sum(labels == 1)),
        eval_metric="logloss",
        n_jobs=1,
        random_state=seed,
    )
    return estimator.fit(values, labels)


def coarser_boosting(fitted: Estimator) -> Fitter:
    """As far in fewer, longer steps."""
    return partial(boosted, n_estimators=25, learning_rate=0.4, max_bin=32)


def same_penalty(fitted: PenalisedLinear) -> Fitter:
    return fitted.refitted


def foundation(
    name: str, settings: FoundationSettings | None, values: Floats, design: Design[Outcome], seed: int
) -> Estimator:
    from fewmark.models.foundation import FoundationClassifier

    return FoundationClassifier(name, settings, seed).fit(values, design.outcome.target, design.groups)


def users_own(template: Estimator, values: Floats, design: Design[Outcome], seed: int) -> Estimator:
    """A fresh copy. It gets the run's seed where it has none, and the subjects if it asks for them."""
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    estimator = clone(template)
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    groups = {"groups": design.subjects} if has_fit_parameter(estimator, "groups") else {}
    estimator.fit(values, design.outcome.target, **groups)
    return estimator


def scaled_coefficients(pipeline: Estimator) -> Floats:
    return pipeline[-1].coef_[0]


def penalised_weights(fitted: PenalisedLinear) -> Floats:
    return fitted.weights


def tree_importances(estimator: Estimator) -> Floats:
    return estimator.feature_importances_
