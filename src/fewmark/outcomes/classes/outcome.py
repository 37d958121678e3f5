"""`Classes`: which of three or more classes each row is."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from fewmark.cohort.splits import Strata
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.pairs import Pairs
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.classes.link import softmax_line
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.protocols import Objective
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature.links import ClassLink

MOST_CLASSES = 20


@dataclass(frozen=True)
class Classes:
    codes: Positions
    names: tuple[str, ...]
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

    def linked(self, card: Signature, training_scores: Floats, scored: Scored, n_subjects: int) -> Signature:
        slope, intercepts = softmax_line(scored, self.codes, n_subjects)
        starts = np.rint((intercepts - intercepts.max()) / slope).astype(int)
        link = ClassLink(classes=self.names, slope=slope, validated=scored.is_validated)
        return replace(card, link=link, class_starts=tuple(starts.tolist()))

    def aucs(self, probabilities: Floats, folds: Positions | None = None) -> list[float | None]:
        """Of each class against the rest."""
        return [Pairs.of(self.codes == code, one, folds).auc for code, one in enumerate(probabilities.T)]

    def metric(self, scores: Floats, name: str | None = None, folds: Positions | None = None) -> float | None:
        """The mean over the classes that these rows have."""
        aucs = [auc for auc in self.aucs(scores, folds) if auc is not None]
        return float(np.mean(aucs)) if aucs else None
