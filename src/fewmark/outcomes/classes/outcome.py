"""`Classes`: which of three or more classes each row is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np

from fewmark.cohort.splits import Strata
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.classes import measures
from fewmark.outcomes.classes.link import softmax_line
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.measures import Details, Metric
from fewmark.outcomes.protocols import Objective
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature.links import ClassLink

MOST_CLASSES = 20


@dataclass(frozen=True)
class Classes:
    codes: Positions
    names: tuple[str, ...]
    kind: ClassVar[Literal["classes", "number", "survival"]] = "classes"
    words: ClassVar[str] = "several classes"
    criterion: ClassVar[str] = "macro_auc"

    def __post_init__(self) -> None:
        if len(self.names) > MOST_CLASSES:
            raise FewmarkError(
                f"There are {len(self.names)} labels, and at most {MOST_CLASSES} classes are possible: "
                f"{listed(self.names)}. For a measured number, use --value or SignatureRegressor"
            )

    @property
    def target(self) -> Positions:
        return self.codes

    @property
    def strata(self) -> Strata:
        return Strata(self.codes, self.names)

    @property
    def views(self) -> list[Binary]:
        """Each class against the rest."""
        return [Binary.of(self.codes == code) for code in range(len(self.names))]

    def take(self, rows: Positions | Flags) -> Self:
        return replace(self, codes=self.codes[rows])

    def objective(self, subjects: Positions | None, settings: SignatureSettings) -> Objective:
        """A search works on the views. This one only sizes the card."""
        from fewmark.outcomes.graded import GradedObjective

        return GradedObjective(self.codes.astype(float))

    @property
    def response(self) -> Floats:
        return np.eye(len(self.names))[self.codes]

    def linked(self, card: Signature, training_scores: Floats, scored: Scored, n_subjects: int) -> Signature:
        link, starts = self._link(scored, n_subjects)
        return replace(card, link=link, class_starts=starts)

    def curve(self, training_scores: Floats, scored: Scored, n_subjects: int) -> Callable[[Floats], Floats]:
        return partial(_from_starts, *self._link(scored, n_subjects))

    @property
    def as_predictions(self) -> Callable[[Floats], Floats]:
        return np.asarray

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        return measures.macro(measures.class_aucs(self.codes, scores, folds))

    @property
    def predicted(self) -> list[str]:
        return [f"probability_{name}" for name in self.names]

    @property
    def observed(self) -> dict[str, Floats]:
        return {"label": self.codes.astype(float)}

    @property
    def measures(self) -> list[Metric]:
        return measures.measures_of(self.names)

    def measured(self, predictions: Floats, folds: Positions | None) -> dict[str, float | None]:
        values = measures.measured(self.codes, predictions, folds)
        return {measure.key: value for measure, value in zip(self.measures, values, strict=True)}

    def details(self, predictions: Floats) -> Details:
        return measures.details(self.codes, predictions)

    def _link(self, scored: Scored, n_subjects: int) -> tuple[ClassLink, tuple[int, ...]]:
        slope, intercepts = softmax_line(scored, self.codes, n_subjects)
        starts = np.rint((intercepts - intercepts.max()) / slope).astype(int)
        return ClassLink(classes=self.names, slope=slope, validated=scored.is_validated), tuple(
            starts.tolist()
        )


def _from_starts(link: ClassLink, starts: tuple[int, ...], scores: Floats) -> Floats:
    return link(scores + starts)
