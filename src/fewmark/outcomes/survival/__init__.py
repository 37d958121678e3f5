"""The time to an event, which follow-up may end before."""

from fewmark.outcomes.survival.outcome import Survival

__all__ = ["Survival"]
