"""What every kind of model is, and what it gives once trained."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol, Self

import pandas as pd

from fewmark.cohort.design import Design
from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.metrics.estimate import Floats
from fewmark.models.contributions import Contributions
from fewmark.outcomes.protocols import Linked, Outcome
from fewmark.settings import Settings
from fewmark.signature.rule import Calls


@dataclass(frozen=True)
class TrainingSet:
    """All that a model may learn from."""

    table: ScaledTable
    design: Design[Outcome]
    scale: Scale
    seed: int
    n_threads: int = 1
    only_ranks: bool = False  # its scores need not be probabilities
    has_inner_fits: bool = True  # else its probabilities are not calibrated
    is_final: bool = True  # else the model is only judged, and not delivered


class Trained(Protocol):
    """Its methods take any table on its scale that has its `features`."""

    @property
    def features(self) -> pd.Index: ...

    @property
    def estimator(self) -> object: ...

    def probability(self, table: ScaledTable) -> Floats: ...

    def own_calls(self, table: ScaledTable) -> Calls | None:
        """None for a model that has no rule of its own."""

    def importances(self) -> pd.Series | None:
        """By feature. Coefficients keep their signs."""

    def contributions(self, table: ScaledTable, training: TrainingSet, is_final: bool) -> Contributions: ...


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    name: str
    title: str
    phrase: str  # inside a sentence
    description: str  # in the methods text
    pen: int  # of the report, so that it has one colour in all of them
    packages: tuple[str, ...] = ()  # whose versions are recorded
    imports: tuple[str, ...] = ()  # the modules that its tasks need
    cost: int = 0  # the costliest are started first
    is_formula: bool = False  # else a black box, which gets any feature selection
    is_foundation: bool = False
    is_balanced: bool = False  # it weighs the classes equally
    is_calibrated: bool = False  # its output is turned into a risk on inner folds, though it is no formula
    is_linear: bool = False
    is_optional: bool = False  # if it cannot run, it is skipped and has not failed
    is_explained: bool = True
    is_thread_safe: bool = True
    importance_title: str | None = None

    @abstractmethod
    def suited(self, outcome: Linked) -> Self | None:
        """This model for another outcome than two classes; None if it has no such form."""

    @abstractmethod
    def configured(self, settings: Settings, is_local: bool) -> Self:
        """With the settings that concern it, or a refusal with the remedy if it cannot run."""

    @abstractmethod
    def train(self, training: TrainingSet) -> Trained: ...
