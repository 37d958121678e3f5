"""`Numeric`: a measured number for each row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np

from fewmark.cohort.splits import Strata, halves
from fewmark.errors import FewmarkError
from fewmark.metrics.correlation import spearman
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.ranktest import mid_ranks
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.measures import Details, Metric
from fewmark.outcomes.numeric import measures
from fewmark.outcomes.numeric.link import value_link
from fewmark.outcomes.protocols import Objective
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature.links import ValueLink


@dataclass(frozen=True)
class Numeric:
    values: Floats
    kind: ClassVar[Literal["classes", "number", "survival"]] = "number"
    words: ClassVar[str] = "a number"
    criterion: ClassVar[str] = "spearman"

    @classmethod
    def checked(cls, values: Floats, name: str) -> Self:
        """Of rows to train on."""
        if not len(values) or values.min() == values.max():
            found = f"it is {values[0]:g} in every sample" if len(values) else "no sample has one"
            raise FewmarkError(f"{name} should be a number that varies, but {found}")
        return cls(values)

    @property
    def target(self) -> Floats:
        return self.values

    @property
    def response(self) -> Floats:
        """The ranks, so that a far value cannot steer a fit. The link restores the units."""
        return mid_ranks(self.values[None])[0]

    @cached_property
    def strata(self) -> Strata:
        return halves(self.values, ("lower-valued", "higher-valued"))

    @property
    def views(self) -> list[Self]:
        return [self]

    def take(self, rows: Positions | Flags) -> Self:
        return type(self)(self.values[rows])

    def objective(self, subjects: Positions | None, settings: SignatureSettings) -> Objective:
        from fewmark.outcomes.graded import GradedObjective

        return GradedObjective(self.response)

    def linked(self, card: Signature, training_scores: Floats, scored: Scored, n_subjects: int) -> Signature:
        return replace(card, link=self.curve(training_scores, scored, n_subjects))

    def curve(self, training_scores: Floats, scored: Scored, n_subjects: int) -> ValueLink:
        return value_link(training_scores, scored, self.values, n_subjects)

    @property
    def as_predictions(self) -> Callable[[Floats], Floats]:
        return _without_interval

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        return spearman(self.values, np.reshape(scores, (len(scores), -1))[:, 0], folds)

    @property
    def predicted(self) -> list[str]:
        return ["value", "low", "high"]

    @property
    def observed(self) -> dict[str, Floats]:
        return {"value": self.values}

    @property
    def measures(self) -> list[Metric]:
        return measures.MEASURES

    def measured(self, predictions: Floats, folds: Positions | None) -> dict[str, float | None]:
        values = measures.measured(self.values, predictions, folds)
        return {measure.key: value for measure, value in zip(self.measures, values, strict=True)}

    def details(self, predictions: Floats) -> Details:
        return measures.details(self.values, predictions)


def _without_interval(values: Floats) -> Floats:
    return np.column_stack([values, np.full((len(values), 2), np.nan)])
