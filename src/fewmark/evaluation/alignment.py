"""Out-of-fold probabilities on the scale of one model, so that a threshold can pass from fold to fold."""

from collections.abc import Sequence

from fewmark.cohort.plan import Split
from fewmark.evaluation.dispatch import by_row
from fewmark.evaluation.tasks import Fit
from fewmark.metrics.alignment import aligned_probabilities
from fewmark.metrics.estimate import Floats
from fewmark.outcomes.protocols import Outcome


def aligned_by_row(
    splits: Sequence[Split[Outcome]], fits: Sequence[Fit], whole: Split[Outcome], reference: Fit, n_rows: int
) -> Floats:
    """`reference` was fitted on the training rows of `whole`, of which `splits` are the folds.

    The rows that `whole` tests get the reference's own probabilities.
    """
    parts = [fit.scores for fit in fits]
    if reference.training_scores is not None:
        for place, (split, fit) in enumerate(zip(splits, fits, strict=True)):
            assert fit.training_scores is not None
            shared = reference.training_scores[whole.train.searchsorted(split.train)]
            parts[place] = aligned_probabilities(fit.scores, fit.training_scores, shared)
    return by_row([*splits, whole], [*parts, reference.scores], n_rows)
