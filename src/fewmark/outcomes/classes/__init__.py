"""Three or more classes, such as the tissue of origin."""

from fewmark.outcomes.classes.outcome import Classes

__all__ = ["Classes"]
