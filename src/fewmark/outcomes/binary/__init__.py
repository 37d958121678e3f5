"""Cases against controls: labels, screening, loss, fitness, link, and how predictions are judged."""

from fewmark.outcomes.binary.outcome import Binary

__all__ = ["Binary"]
