"""XGBoost, on one thread. The table is put into bins once, for the model and for its inner fits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Flags, Floats
from fewmark.models.learned import Learned
from fewmark.outcomes.protocols import Outcome

if TYPE_CHECKING:
    from xgboost import Booster, QuantileDMatrix

N_ROUNDS = 100
_INNER_SPEED = 4  # an inner fit goes as far in so many times fewer, longer steps
_ENOUGH_UNSEEN = 200
_ROWS_FOR_QUANTILES = 2000
_FEWEST_BINS, _MOST_BINS = 16, 256
# Among many features, offering each level of a tree only some makes it hold up better on new samples.
_OFFERED, _LEAST_SHARE_OFFERED = 100, 0.3


@dataclass(frozen=True)
class Boosted:
    booster: "Booster"

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's mean gain, as a share."""
        gains = np.zeros(self.booster.num_features())
        for name, gain in self.booster.get_score(importance_type="gain").items():
            gains[int(name.removeprefix("f"))] = gain
        return gains / (gains.sum() or 1)

    def _output(self, values: Floats, kind: str = "value") -> Floats:
        return self.booster.inplace_predict(values, predict_type=kind).astype(np.float64)


class BoostedClasses(Boosted):
    def predict_proba(self, values: Floats) -> Floats:
        shares = self._output(values)
        return np.column_stack([1 - shares, shares]) if shares.ndim == 1 else shares


class BoostedHazard(Boosted):
    def decision_function(self, values: Floats) -> Floats:
        return self._output(values, "margin")


@dataclass(frozen=True)
class BoostedNumber(Boosted):
    """Trees stop at small absolute gains, so they are fitted to a standardised number."""

    centre: float
    spread: float

    def predict(self, values: Floats) -> Floats:
        return self.centre + self.spread * self._output(values)


class _Trainer:
    def __init__(
        self, values: Floats, labels: NDArray[Any], weights: Floats, seed: int, n_bins: int, **options: Any
    ) -> None:
        """The bins are quantiles under the `weights`, so a rare class has its share of them."""
        self.values = values
        self.labels = labels
        self.weights = weights
        self.options = {"seed": seed, "nthread": 1, "max_bin": n_bins, **options}
        self.edges: QuantileDMatrix | None = None
        if len(values) > 2 * _ROWS_FOR_QUANTILES:
            chances = np.minimum(_ROWS_FOR_QUANTILES * weights / weights.sum(), 1)
            is_drawn = np.random.default_rng(seed).random(len(values)) < chances
            self.edges = self._binned(is_drawn, weights / chances)

    def whole(self) -> "Booster":
        import xgboost

        table = self._binned(slice(None), self.weights)
        self.edges = self.edges or table
        booster = xgboost.train(self.options, table, N_ROUNDS)
        booster.set_param("nthread", "1")
        return booster

    def inner(self, rows: Flags) -> "Booster":
        import xgboost

        options = self.options | {"eta": _INNER_SPEED * self.options["eta"]}
        return xgboost.train(options, self._binned(rows, self.weights), N_ROUNDS // _INNER_SPEED)

    def _binned(self, rows: Flags | slice, weights: Floats) -> "QuantileDMatrix":
        from xgboost import QuantileDMatrix

        return QuantileDMatrix(
            self.values[rows],
            self.labels[rows],
            weight=weights[rows],
            max_bin=self.options["max_bin"],
            ref=self.edges,
            nthread=1,
        )


def n_bins_for(n_rows: int, n_features: int) -> int:
    """A node costs a step for each bin of each feature, and one for each of its rows."""
    by_width = 12_800 // n_features
    by_height = min(n_rows // 100, 64)
    return min(max(by_width, by_height, _FEWEST_BINS), _MOST_BINS)


def of_two_classes(values: Floats, design: Design[Outcome], seed: int) -> Learned:
    labels = design.outcome.target
    case_weight = np.sum(labels == 0) / np.sum(labels == 1)  # as `scale_pos_weight` would give them
    trainer = _Trainer(
        values,
        labels,
        np.where(labels == 1, case_weight, 1.0),
        seed,
        n_bins_for(*values.shape),
        objective="binary:logistic",
        max_depth=5,
        eta=0.1,
        colsample_bylevel=min(max(_OFFERED / values.shape[1], _LEAST_SHARE_OFFERED), 1),
    )

    def inner_output(rows: Flags, fold: int) -> Floats:
        return BoostedClasses(trainer.inner(rows)).predict_proba(values)[:, 1]

    return Learned(BoostedClasses(trainer.whole()), inner_output, _ENOUGH_UNSEEN)


def of_other_outcomes(values: Floats, design: Design[Outcome], seed: int) -> Learned:
    def trainer_of(labels: NDArray[Any], **objective: Any) -> _Trainer:
        return _Trainer(
            values,
            labels,
            np.ones(len(labels)),
            seed,
            n_bins=32,
            max_depth=3,
            eta=0.07,
            subsample=0.8,
            colsample_bytree=min(max(50 / values.shape[1], 0.1), 1),
            **objective,
        )

    target = design.outcome.target
    if (n_classes := len(design.outcome.views)) > 1:
        return Learned(
            BoostedClasses(trainer_of(target, objective="multi:softprob", num_class=n_classes).whole())
        )
    if not target.dtype.names:
        centre = float(target.mean())
        spread = float(target.std()) or 1.0
        return Learned(BoostedNumber(trainer_of((target - centre) / spread).whole(), centre, spread))
    # A negative label is censored. Ranks keep a time of 0 apart, and a censoring after an event at its time.
    ranks = 2 * np.unique(target["time"], return_inverse=True)[1] + 1 + ~target["event"]
    trainer = trainer_of(np.where(target["event"], ranks, -ranks), objective="survival:cox")

    def inner_output(rows: Flags, fold: int) -> Floats:
        return BoostedHazard(trainer.inner(rows)).decision_function(values)

    return Learned(BoostedHazard(trainer.whole()), inner_output)
