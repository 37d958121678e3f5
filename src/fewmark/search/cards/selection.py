"""Forward selection of a card's features, within its limits."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from fewmark.metrics.estimate import Floats, Positions
from fewmark.search.limits import Limits


class Pick(NamedTuple):
    """Some of a pool of features, and the multiple of its curve that each takes."""

    members: Positions
    multiples: Floats
    fidelity: float  # its correlation with what it stands for, or a number in proportion to that


class Growth(Protocol):
    """A panel that is being built."""

    def gains(self) -> Floats:
        """What each feature of the pool would add; negative for one that would have to be turned round."""

    def add(self, member: int) -> Pick: ...


def best_path(start: Callable[[], Growth], features: Positions, limits: Limits) -> list[Pick]:
    """A panel of each size. Under a budget, the best of choosing by gain and by gain for the cost."""
    costs = limits.costs[features]
    powers = (0,) if limits.budget == np.inf else (0, 0.5, 1)
    paths = [_forward(start(), costs, prices(costs, limits) ** power, limits) for power in powers]
    return max(paths, key=lambda panels: panels[-1].fidelity if len(panels) >= limits.min_size else -1)


def prices(costs: Floats, limits: Limits) -> Floats:
    """A free feature still takes one of the places."""
    if limits.budget == np.inf:
        return np.ones(len(costs))
    return costs + limits.budget / limits.max_size / 10


def _forward(growth: Growth, costs: Floats, prices: Floats, limits: Limits) -> list[Pick]:
    members: list[int] = []
    panels = []
    for size in range(limits.max_size):
        is_open = costs[members].sum() + costs <= limits.budget
        is_open[members] = False
        if not is_open.any():
            break
        if size < limits.n_required:
            members.append(size)
        else:
            members.append(int(np.argmax(np.where(is_open, growth.gains() / prices, -np.inf))))
        panels.append(growth.add(members[-1]))
    return panels
