"""Values that may be estimated counts or concentrations, where the difference decides the result."""

import numpy as np

from fewmark.cohort import depth
from fewmark.cohort.scale import Scale
from fewmark.cohort.splits import Strata
from fewmark.cohort.table import Holds, Table
from fewmark.cohort.units import row_totals
from fewmark.errors import FewmarkError
from fewmark.settings.signature import Normalize

_FEWEST_FEATURES = 20


def require_settled(training: Table, strata: Strata, normalize: Normalize, holds: Holds = "unknown") -> None:
    """Refuse a table whose depth may be the marker. The strata can only stop a run; they change no value."""
    if normalize != "auto" or holds != "unknown" or training.shape[1] < _FEWEST_FEATURES:
        return
    if not any(depth.size_separates(training, strata.codes == code) for code in np.unique(strata.codes)[1:]):
        return
    if depth.are_too_small_for_counts(training) or depth.are_intensities(training, row_totals(training)):
        return
    if not Scale.learn(training, normalize).is_abundance:
        raise FewmarkError(
            "Nearly every feature is higher in one class, and it is unclear whether the values are counts. "
            "If they follow the depth or the amount loaded, use --normalize total; if they are "
            "concentrations, use --normalize none"
        )
