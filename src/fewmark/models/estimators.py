"""How each rival is fitted, on one thread. Packages are imported late, as the report reads the records."""

import numpy as np

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Flags, Floats
from fewmark.models.learned import Estimator, Learned
from fewmark.models.penalised import PenalisedLinear
from fewmark.outcomes.protocols import Outcome
from fewmark.settings.foundation import FoundationSettings

N_TREES = 100
_INNER_TREES = 25
_CELLS_AT_ONCE = 2**24


def logistic(values: Floats, design: Design[Outcome], seed: int) -> Learned:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    for rows in np.array_split(values, values.size // _CELLS_AT_ONCE + 1):  # it would copy them all
        scaler.partial_fit(rows)
    regression = LogisticRegression(max_iter=1000, class_weight="balanced", random_state=seed)
    regression.fit(scaler.transform(values), design.outcome.target)
    return Learned(make_pipeline(scaler, regression))


def forest(values: Floats, design: Design[Outcome], seed: int) -> Learned:
    from fewmark.models.forest import Grower, TwoClassForest

    grower = Grower(values, seed)

    def grown(rows: Flags, n_trees: int) -> TwoClassForest:
        smallest_leaf = max(1, min(10, int(rows.sum()) // 10))
        return grower.balanced_forest(design.outcome.target, rows, n_trees, 5, smallest_leaf)

    whole = grown(np.ones(len(values), dtype=bool), N_TREES)
    return Learned(whole, lambda rows, fold: grown(rows, _INNER_TREES).predict(values))


def deep_forest(values: Floats, design: Design[Outcome], seed: int) -> Learned:
    """For several classes, whose probabilities it gives, or a number."""
    from fewmark.models.forest import Grower

    outcome = design.outcome
    targets = outcome.response if len(outcome.views) > 1 else outcome.target
    return Learned(Grower(values, seed).deep_forest(targets, N_TREES, max(2, len(values) // 1000)))


def foundation(
    name: str, settings: FoundationSettings | None, values: Floats, design: Design[Outcome], seed: int
) -> Learned:
    from fewmark.models.foundation import FoundationClassifier

    classifier = FoundationClassifier(name, settings, seed)
    return Learned(classifier.fit(values, design.outcome.target, design.groups))


def users_own(template: Estimator, values: Floats, design: Design[Outcome], seed: int) -> Learned:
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
    return Learned(estimator)


def scaled_coefficients(pipeline: Estimator) -> Floats:
    return pipeline[-1].coef_[0]


def penalised_weights(fitted: PenalisedLinear) -> Floats:
    return fitted.weights


def tree_importances(estimator: Estimator) -> Floats:
    return estimator.feature_importances_
