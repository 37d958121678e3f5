"""What fitting a rival gives."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Flags, Floats
from fewmark.outcomes.protocols import Outcome

Estimator = Any  # scikit-learn's interface has no type
# Of the training rows of an inner fold, and its number: every row's output from a fit to those rows alone.
InnerOutput = Callable[[Flags, int], Floats]


class Learned(NamedTuple):
    """`inner_output` reuses parts of the fit, such as its bins. Without one, the model is fitted anew."""

    estimator: Estimator
    inner_output: InnerOutput | None = None
    # Subjects of each class, after which further inner fits are not worth their time.
    enough_unseen: float = inf


# Of values without gaps, their design and a seed.
Fitter = Callable[[Floats, Design[Outcome], int], Learned]
