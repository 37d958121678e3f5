"""How long work has left, in words."""

from dataclasses import dataclass, field
from math import ceil
from time import monotonic

WORTH_TELLING = 5  # seconds


@dataclass
class Clock:
    """Started when it is made. Work done by then, as in a resumed run, does not count for the pace."""

    share_at_start: float = 0.0
    started: float = field(default_factory=lambda: monotonic())

    @property
    def elapsed(self) -> float:
        return monotonic() - self.started

    def left(self, share_done: float) -> str:
        """At the pace so far. It is empty where that is unknown, or the rest is short."""
        gained = share_done - self.share_at_start
        seconds = self.elapsed * (1 - share_done) / gained if gained > 0 else 0
        seconds = round(seconds)
        return f"up to about {duration(seconds)} left" if seconds >= WORTH_TELLING else ""


def duration(seconds: float) -> str:
    """
    >>> [duration(seconds) for seconds in (7, 61, 200, 9000)]
    ['10 s', '65 s', '4 min', '2.5 hours']
    """
    if seconds <= 90:
        return f"{5 * ceil(seconds / 5)} s"
    if seconds <= 90 * 60:
        return f"{ceil(seconds / 60)} min"
    return f"{seconds / 3600:.1f} hours"
