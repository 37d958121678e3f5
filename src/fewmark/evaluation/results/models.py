"""How one model did. Per-sample lists follow `Evaluation.samples`."""

from dataclasses import dataclass
from typing import Literal

from fewmark.cohort.plan import Stage
from fewmark.outcomes.binary.results import Judgement

Direction = Literal["positive", "negative"]


@dataclass(frozen=True, kw_only=True)
class FeatureEffect:
    """One feature over the explained samples: a row of the beeswarm, and a dependence plot."""

    feature: str
    mean_abs: float
    values: list[float | None]
    contributions: list[float]
    interacts_with: str | None  # another of the explanation's features


@dataclass(frozen=True, kw_only=True)
class WaterfallStep:
    feature: str
    value: float | None
    contribution: float


@dataclass(frozen=True, kw_only=True)
class Waterfall:
    """base + the steps + rest = output."""

    kind: Literal["true positive", "false positive"]
    sample: int  # position in `Evaluation.samples`
    probability: float
    base: float
    steps: list[WaterfallStep]
    rest: float
    n_rest: int
    output: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Each sample is explained by a model that was not trained on it: its fold's, or the final one."""

    unit: str
    stage: Stage
    samples: list[int]  # positions in `Evaluation.samples`
    effects: list[FeatureEffect]  # the leading features, by falling mean |contribution|
    mean_abs: dict[str, float]  # of more features than `effects` holds
    waterfalls: list[Waterfall]


@dataclass(frozen=True, kw_only=True)
class Repeats:
    """The cross-validated AUC on each partition, the first being the headline one."""

    aucs: list[float]
    mean: float
    std: float


@dataclass(frozen=True, kw_only=True)
class PermutationTest:
    null_aucs: list[float]
    p_value: float


@dataclass(frozen=True, kw_only=True)
class ModelResult(Judgement):
    """With what the model's fits tell beyond its predictions."""

    training_time_sec: float | None = None
    n_features: int | None = None  # that the final model uses
    importances: dict[str, float] | None = None  # of the final model, falling
    stability: dict[str, float] | None = None  # share of folds with the feature in their top ten
    coefficient_direction: Direction | None = None
    refit_features: list[str] | None = None
    explanation: Explanation | None = None
    repeats: Repeats | None = None
    permutation: PermutationTest | None = None
