"""The operating points that thresholds are locked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fewmark.settings.signature import SignatureSettings

Rate = Literal["specificity", "sensitivity"]


@dataclass(frozen=True)
class Target:
    rate: Rate
    level: float

    def __str__(self) -> str:
        return f"{100 * self.level:.10g}% {self.rate}"

    @property
    def key(self) -> str:
        """
        >>> Target("specificity", 0.995).key, Target("sensitivity", 0.9).key
        ('99.5spec', '90sens')
        """
        return f"{100 * self.level:.10g}{self.rate[:4]}"

    @property
    def guarded(self) -> str:
        """The class that sets its threshold."""
        return "controls" if self.rate == "specificity" else "cases"


USUAL_TARGETS = (Target("specificity", 0.95), Target("specificity", 0.99))


def delivered_target(settings: SignatureSettings) -> Target | None:
    """None where the rule is Youden's."""
    return locked_targets(settings)[0] if settings.specificity or settings.sensitivity else None


def locked_targets(settings: SignatureSettings) -> tuple[Target, ...]:
    return targets_of(settings.specificity, settings.sensitivity)


def targets_of(
    specificity: Sequence[float] | None, sensitivity: Sequence[float] | None
) -> tuple[Target, ...]:
    if specificity:
        return tuple(Target("specificity", level) for level in dict.fromkeys(specificity))
    asked = [Target("sensitivity", level) for level in dict.fromkeys(sensitivity or ())]
    return (*asked, *USUAL_TARGETS)
