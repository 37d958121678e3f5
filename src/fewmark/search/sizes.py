"""How the default search sizes an imitation of its teacher, and weighs the features' penalties."""

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.outcomes.protocols import Objective
from fewmark.search.inquiry import Inquiry

# An imitation is also drawn to each feature's own part of the teacher, with this weight. Without it, a
# feature would stand in for whichever others it resembles by chance in these rows.
FAITHFULNESS = 0.5
_EVERY_SIZE_UP_TO = 30


def pool_size(max_size: int) -> int:
    """How many of the teacher's weightiest features a signature is chosen from. More gain nothing."""
    return max(4 * max_size, 80)


def best_size(objective: Objective, *, fits: Floats, metrics: Floats, fidelities: Floats) -> int:
    """The place on a path of imitations where the gain no longer pays the penalties.

    The training metric is jagged along the path and may saturate early. The one that the fidelity to the
    teacher implies does neither, and takes its place in the fit.
    """
    return int(np.argmax(fits - metrics + objective.implied_metrics(metrics.max(), fidelities)))


def shown_sizes(sizes: NDArray[np.integer]) -> Positions:
    """The places of every small size, every tenth beyond, and the largest."""
    return np.flatnonzero((sizes <= _EVERY_SIZE_UP_TO) | (sizes % 10 == 0) | (sizes == sizes.max(initial=0)))


def offers(inquiry: Inquiry) -> list[Flags]:
    """The sets of features to try: all and, where features have penalties, those with the lower ones."""
    penalties = inquiry.candidates.penalties * inquiry.settings.feature_penalty
    penalties[: inquiry.candidates.n_required] = penalties.min()
    levels = np.unique(penalties)
    tried = np.unique(levels[[0, (len(levels) - 1) // 2, -1]])
    return [penalties <= level for level in tried[::-1]]
