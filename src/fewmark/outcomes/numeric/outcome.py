"""`Numeric`: a measured number for each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from fewmark.cohort.splits import Strata, halves
from fewmark.errors import FewmarkError
from fewmark.metrics.correlation import spearman
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.ranktest import mid_ranks
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.numeric.link import value_link
from fewmark.outcomes.protocols import Objective
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature


@dataclass(frozen=True)
class Numeric:
    values: Floats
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

    @cached_property
    def strata(self) -> Strata:
        return halves(self.values, ("lower-valued", "higher-valued"))

    @property
    def views(self) -> list[Self]:
        return [self]

    def take(self, rows: Positions | Flags) -> Self:
        return type(self)(self.values[rows])

    def objective(self, subjects: Positions | None, settings: SignatureSettings) -> Objective:
        """The search follows the ranks, so a far value cannot steer it. The link restores the units."""
        from fewmark.outcomes.graded import GradedObjective

        return GradedObjective(mid_ranks(self.values[None])[0])

    def linked(self, card: Signature, training_scores: Floats, scored: Scored, n_subjects: int) -> Signature:
        return replace(card, link=value_link(training_scores, scored, self.values, n_subjects))

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        return spearman(self.values, np.reshape(scores, (len(scores), -1))[:, 0], folds)
