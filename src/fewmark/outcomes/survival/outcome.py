"""`Survival`: how long each row was followed, and whether that ended in the event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.splits import Strata, halves
from fewmark.errors import FewmarkError
from fewmark.metrics.concordance import concordance
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.hazards import RiskSets
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.measures import Details, Metric
from fewmark.outcomes.protocols import Objective
from fewmark.outcomes.survival import measures
from fewmark.outcomes.survival.link import hazard_link
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature.links import HazardLink
from fewmark.signature.transforms import in_decimals

_FEWEST_CENSORED = 10  # with fewer, the splits balance early and late times instead


@dataclass(frozen=True)
class Survival:
    time: Floats
    event: Flags
    horizons: tuple[float, ...]
    kind: ClassVar[Literal["classes", "number", "survival"]] = "survival"
    words: ClassVar[str] = "survival"
    criterion: ClassVar[str] = "c_index"

    @classmethod
    def checked(cls, time: Floats, event: Flags, horizons: Sequence[float] = ()) -> Self:
        """Of rows to train on. Without horizons it takes a round time by which half of the events came."""
        if not event.any():
            raise FewmarkError("No sample has the event, so nothing can be learned")
        if concordance(time, event, time) is None:
            raise FewmarkError(
                "No sample was followed for longer than an event took, so nothing can be learned"
            )
        first = time[event].min()
        for horizon in horizons:
            if not first <= horizon < time.max():
                raise FewmarkError(
                    f"The horizon {horizon:g} should be from the first event, at {first:g}, to under the "
                    f"longest follow-up, {time.max():g}. It is in the unit of the times"
                )
        return cls(time, event, tuple(sorted(set(horizons))) or (_round_horizon(time, event),))

    @property
    def target(self) -> NDArray[Any]:
        """As scikit-survival has it."""
        target = np.empty(len(self.time), dtype=[("event", bool), ("time", float)])
        target["event"] = self.event
        target["time"] = self.time
        return target

    @cached_property
    def followed(self) -> RiskSets:
        return RiskSets(self.time, self.event)

    @cached_property
    def strata(self) -> Strata:
        if np.sum(~self.event) < min(_FEWEST_CENSORED, len(self.time) / 4):
            return halves(self.time, ("early", "late"))
        return Strata(self.event.astype(np.int8), ("censored", "event"))

    @property
    def response(self) -> Floats:
        return self.followed.deviance_residuals()

    @property
    def views(self) -> list[Self]:
        return [self]

    def take(self, rows: Positions | Flags) -> Self:
        return replace(self, time=self.time[rows], event=self.event[rows])

    def objective(self, subjects: Positions | None, settings: SignatureSettings) -> Objective:
        from fewmark.outcomes.graded import GradedObjective

        return GradedObjective(self.response)

    def linked(self, card: Signature, training_scores: Floats, scored: Scored, n_subjects: int) -> Signature:
        return replace(card, link=self.curve(training_scores, scored, n_subjects))

    def curve(self, training_scores: Floats, scored: Scored, n_subjects: int) -> HazardLink:
        return hazard_link(scored, self.followed, self.horizons, n_subjects)

    @property
    def as_predictions(self) -> None:
        return None

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        return concordance(self.time, self.event, np.reshape(scores, (len(scores), -1))[:, 0], folds)

    @property
    def predicted(self) -> list[str]:
        return ["log_hazard_ratio", "group", *(f"risk_by_{in_decimals(by)}" for by in self.horizons)]

    @property
    def observed(self) -> dict[str, Floats]:
        return {"time": self.time, "event": self.event.astype(float)}

    @property
    def measures(self) -> list[Metric]:
        return measures.measures_of(self.horizons)

    def measured(self, predictions: Floats, folds: Positions | None) -> dict[str, float | None]:
        values = measures.measured(self.followed, self.horizons, predictions, folds)
        return {measure.key: value for measure, value in zip(self.measures, values, strict=True)}

    def details(self, predictions: Floats) -> Details:
        return measures.details(self.followed, self.horizons, predictions)


def _round_horizon(time: Floats, event: Flags) -> float:
    middle = float(np.median(time[event & (time < time.max())])) if time[event].min() < time.max() else 0
    first = float(time[event].min())
    options = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((one for one in options if first <= one < time.max()), first)
