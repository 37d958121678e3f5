"""The trees for other outcomes than two classes, and what leads from any rival's output to a prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Flags, Floats
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.protocols import Linked, Outcome
from fewmark.signature.calibration import unseen_scores

_SPREAD = 100  # of the scores that a link is fitted to, which it rounds to whole numbers
_N_TREES = 100


@dataclass(frozen=True)
class MeanOfTrees:
    """Regression trees. On the indicators of classes, they split as Gini's do and give probabilities."""

    trees: list[Any]

    def predict(self, values: Floats) -> Floats:
        singles = np.asarray(values, dtype=np.float32)
        return np.mean([tree.predict(singles, check_input=False) for tree in self.trees], axis=0)


@dataclass(frozen=True)
class CoxBoosting:
    booster: Any

    def decision_function(self, values: Floats) -> Floats:
        return self.booster.predict(values, output_margin=True)


@dataclass(frozen=True)
class InOwnUnits:
    """Trees stop at small absolute gains, so they are fitted to a standardised number."""

    estimator: Any
    centre: float
    spread: float

    @classmethod
    def fitted(cls, fit: Callable[[Floats], Any], target: Floats) -> "InOwnUnits":
        centre = float(target.mean())
        spread = float(target.std()) or 1.0
        return cls(fit((target - centre) / spread), centre, spread)

    def predict(self, values: Floats) -> Floats:
        return self.centre + self.spread * self.estimator.predict(values).astype(np.float64)


def forest(values: Floats, design: Design[Outcome], seed: int) -> MeanOfTrees | InOwnUnits:
    grow = partial(_grown, values, seed)
    outcome = design.outcome
    return grow(outcome.response) if len(outcome.views) > 1 else InOwnUnits.fitted(grow, outcome.target)


def _grown(values: Floats, seed: int, target: Floats) -> MeanOfTrees:
    """Grown here for the reason that `BalancedForest` gives."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    singles = np.asarray(values, dtype=np.float32, order="F")
    random = np.random.RandomState(seed)
    trees = []
    with config_context(skip_parameter_validation=True):
        for _ in range(_N_TREES):
            weights = np.bincount(random.randint(len(values), size=len(values)), minlength=len(values))
            tree = DecisionTreeRegressor(
                max_features="sqrt", min_samples_leaf=max(2, len(values) // 1000), random_state=random
            )
            trees.append(tree.fit(singles, target, weights, check_input=False))
    return MeanOfTrees(trees)


def boosted(values: Floats, design: Design[Outcome], seed: int, n_rounds: int = _N_TREES) -> Any:
    from xgboost import XGBClassifier, XGBRegressor

    options = {
        "n_estimators": n_rounds,
        "learning_rate": 7 / n_rounds,
        "max_depth": 3,
        "max_bin": 32,
        "subsample": 0.8,
        "colsample_bytree": min(1.0, max(0.1, 50 / values.shape[1])),
        "n_jobs": 1,
        "random_state": seed,
    }
    target = design.outcome.target
    if len(design.outcome.views) > 1:
        return XGBClassifier(**options).fit(values, target)
    if not target.dtype.names:
        return InOwnUnits.fitted(partial(XGBRegressor(**options).fit, values), target)
    # A negative label is censored. Ranks keep a time of 0 apart, and a censoring after an event at its time.
    ranks = 2 * np.unique(target["time"], return_inverse=True)[1] + 1 + ~target["event"]
    labels = np.where(target["event"], ranks, -ranks)
    return CoxBoosting(XGBRegressor(objective="survival:cox", **options).fit(values, labels))


def fewer_rounds(fitted: Any) -> Callable[..., Any]:
    return partial(boosted, n_rounds=_N_TREES // 4)


def output_of(estimator: Any, values: Floats) -> Floats:
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(estimator, method):
            return np.asarray(getattr(estimator, method)(values), dtype=np.float64)
    raise TypeError(f"{estimator!r} cannot predict")


def link_of(
    estimator: Any, refit: Callable[..., Any], values: Floats, design: Design[Linked], seed: int, n_folds: int
) -> Callable[[Floats], Floats]:
    """A probability or a value stays as it is. A score gets the card's kind of link, from unseen rows."""
    outcome = design.outcome
    is_score = hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")
    if not is_score and (as_given := outcome.as_predictions):
        return as_given
    scores = output_of(estimator, values)
    factor = _SPREAD / (scores.std() or 1)

    def score_all(is_training: Flags, fold: int) -> Floats:
        return output_of(refit(values[is_training], design.take(is_training), seed), values)

    scored = Scored.of(factor * scores, unseen_scores(design, n_folds, seed, score_all))
    return partial(_through, outcome.curve(factor * scores, scored, design.n_subjects), factor)


def _through(curve: Callable[[Floats], Floats], factor: float, scores: Floats) -> Floats:
    return curve(factor * scores)
