"""What a kind of outcome gives to the code that trains. None of that code looks at a label itself."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, Self, TypeVar, runtime_checkable

from fewmark.cohort.design import Stratified
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.measures import Details, Metric
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature.calibration import Calibration, Unseen
from fewmark.signature.population import Population
from fewmark.signature.rule import Calls, DecisionRule, TrainingFit

if TYPE_CHECKING:  # as this imports Numba
    from fewmark.signature._score_kernels import NicheTables

Rule = TypeVar("Rule", bound=DecisionRule)

FIT, METRIC = 0, 1  # the first outputs of every fitness


class Loss(Protocol):
    """A NamedTuple of arrays, with one kernel."""

    def of_some(self, rows: Positions, factors: Floats) -> "Loss":
        """On these rows, with their weights multiplied by `factors`."""

    def gradient(self, scores: Any, residuals: Any, curvatures: Any, /) -> float:
        """Fill in each row's residual and curvature after a Newton step on the intercept, and return that."""


class Aim(Protocol):
    """A loss that cares most for one end of the ROC curve."""

    @property
    def weights(self) -> Floats:
        """What each row counts in it."""

    def loss(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """Its value, and each row's residual and curvature."""


class Fitness(Protocol):
    """What every search maximises."""

    @property
    def n_outputs(self) -> int: ...

    @property
    def effort(self) -> int:
        """To assess one candidate, in rows."""

    def assess(
        self, tables: "NicheTables", population: Population, rows: Positions, in_full: bool, out: Floats
    ) -> None:
        """Fill `out[i]` for the candidate `rows[i]`: its fit and metric or, `in_full`, every output."""

    def describe(self, outputs: Sequence[float]) -> tuple[DecisionRule, TrainingFit | None]: ...


class Objective(Protocol):
    """All that a search knows of the outcome of its rows, which are in order of stratum."""

    def screen(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Each column's effect, the strength that ranks it, and its p-value."""

    def contrast(self) -> Floats:
        """A weight for each row, adding up to 0, that a cut point should separate."""

    def loss(self, weights: Floats) -> Loss: ...

    def aim(self, weights: Floats) -> Aim | None:
        """None unless the settings name an operating point."""

    def fitness(self, seed: int) -> Fitness: ...

    def metrics(self, scores: Floats) -> Floats:
        """The metric of each row of `scores` (candidates, rows)."""

    def implied_metrics(self, best: float, fidelity: Floats) -> Floats:
        """Of scores with these correlations to a teacher, the closest of them reaching `best`."""

    def standard_error(self, metric: float) -> float: ...

    def nats(self, fits: Floats) -> Floats:
        """What the outcomes cost to describe, given a score with each of these fits."""


class Outcome(Stratified, Protocol):
    """What is to be predicted, for each labelled row."""

    @property
    def response(self) -> Floats:
        """What least squares is fitted to: a number for each row, or for each row and class."""

    def take(self, rows: Positions | Flags) -> Self: ...

    def objective(self, subjects: Positions | None, settings: SignatureSettings) -> Objective: ...

    @property
    def views(self) -> Sequence["Outcome"]:
        """What a card has a score for: the outcome itself, or each of its classes."""

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        """By default the headline figure. Higher is better; None where these rows cannot give it.

        With `folds`, it compares only rows of one fold.
        """

    @property
    def criterion(self) -> str:
        """The name of the metric that an ablation of these rows chooses by."""


@runtime_checkable
class Thresholded(Outcome, Protocol):
    """An outcome whose score gives a call by a threshold. Every search suits it."""

    def link(self, training_scores: Floats, unseen: Unseen | None, n_subjects: int) -> Calibration:
        """The curve from a score to a prediction."""

    def locked(
        self,
        rule: Rule,
        subjects: Positions,
        training_scores: Floats,
        unseen: Unseen | None,
        settings: SignatureSettings,
    ) -> Rule:
        """With the thresholds that should hold on new samples."""

    def training_fit(self, fit: TrainingFit, calls: Calls) -> TrainingFit:
        """With the figures of these calls, which are of its own rows."""


@runtime_checkable
class Linked(Outcome, Protocol):
    """An outcome whose card ends in a `Link`. Only the default search suits it."""

    kind: ClassVar[Literal["classes", "number", "survival"]]
    words: ClassVar[str]  # after "for"

    def linked(self, card: Signature, training_scores: Floats, scored: Scored, n_subjects: int) -> Signature:
        """The card with its link."""

    def curve(self, training_scores: Floats, scored: Scored, n_subjects: int) -> Callable[[Floats], Floats]:
        """From a rival's scores to predictions, which are (rows, columns) as the card's link gives them."""

    @property
    def as_predictions(self) -> Callable[[Floats], Floats] | None:
        """From what an estimator predicts of the target itself. None where that needs a `curve`."""

    @property
    def predicted(self) -> list[str]:
        """The names of the predictions' columns."""

    @property
    def observed(self) -> dict[str, Floats]: ...

    @property
    def measures(self) -> list[Metric]:
        """The first is the `metric`."""

    def measured(self, predictions: Floats, folds: Positions | None) -> dict[str, float | None]:
        """By each measure's key."""

    def details(self, predictions: Floats) -> Details: ...
