"""Applying a stored signature to new samples."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark._files import protect_inputs, write_atomically
from fewmark.api.folder import table_text
from fewmark.api.telling import tell
from fewmark.cohort.labels import UNLABELLED
from fewmark.cohort.loading import load_new_samples
from fewmark.cohort.scale import ACTIONS, BY_TOTAL
from fewmark.cohort.splits import subject_codes
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.bootstrap import Samples, auc_estimate
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint, operating_point
from fewmark.settings import Settings
from fewmark.signature import UNDECIDED, Signature
from fewmark.signature.matching import match, scale_mismatch

Place = str | os.PathLike[str]
log = logging.getLogger(__name__)

COLUMNS = ("sample_id", "score", "probability", "call")


@dataclass(frozen=True)
class Validation:
    """How labelled samples fare at the stored threshold. `point` leaves out the undecided."""

    n_samples: int
    auc: Estimate
    point: OperatingPoint
    n_undecided: int


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame  # sample_id, score, probability, call
    validation: Validation | None  # None without labels
    inputs: tuple[Path, ...] = ()  # the files that were read, which `save` never replaces

    def text(self, separator: str = "\t") -> str:
        return table_text(self.table, separator)

    def save(self, path: Place, *, overwrite: bool = False) -> None:
        """Write TSV, or CSV for a name that ends in .csv. Only earlier predictions are replaced unasked."""
        target, separator = Path(path), "," if Path(path).suffix.lower() == ".csv" else "\t"
        protect_inputs([target], self.inputs)
        if target.suffix.lower() in (".xlsx", ".xls", ".parquet", ".json", ".gz"):
            raise FewmarkError(f"Predictions are written as text; end {target.name} in .tsv or .csv")
        if target.exists() and not overwrite:
            with target.open("rb") as file:
                if file.readline(100).strip() not in (b"", separator.join(COLUMNS).encode()):
                    raise FewmarkError(
                        f"{target} holds something else. Choose another --out, or add --overwrite"
                    )
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, self.text(separator))


def predict(signature: Signature | Place, features: Place, **options: Any) -> Prediction:
    """What `fewmark predict` does. `options` say how to read the files, and may hold `normalize`."""
    settings = Settings.from_options(**options)
    model = signature if isinstance(signature, Signature) else Signature.load(signature)
    new = load_new_samples(
        features, settings.inputs, features=list(model.coefficients), class_names=model.class_names
    )
    tell(new.notes, new.left_out)
    try:
        scores = model.score(_checked_inputs(model, new.table, settings), normalize="none")
    except FewmarkError as error:
        raise FewmarkError(f"{features}: {error}") from None
    files = [Path(features), *settings.files()]
    if not isinstance(signature, Signature):
        files.append(Path(signature))
    prediction = prediction_of(model, new.table.samples, scores, new.labels, new.subjects)
    return replace(prediction, inputs=tuple(file.absolute() for file in files))


def prediction_of(
    signature: Signature,
    ids: pd.Index,
    scores: NDArray[np.float64],
    labels: NDArray[np.int8] | None,
    subjects: Any,
) -> Prediction:
    calls = signature.call_of(scores)
    probabilities = signature.probability_of(scores) if signature.calibration else np.nan
    if signature.calibration and not signature.calibration.validated:
        log.warning("The probabilities were not calibrated on unseen rows; use them only to order samples.")
    words = np.array(["0", "1", "undecided"], dtype=object)[calls]
    table = pd.DataFrame(dict(zip(COLUMNS, (ids, scores, probabilities, words), strict=True)))
    if labels is None or not (labels != UNLABELLED).any():
        return Prediction(table, None)
    # By id, so that the order of the file cannot move a bootstrap bound.
    rows = np.array([row for row in ids.argsort() if labels[row] != UNLABELLED])
    codes = subject_codes(None if subjects is None else subjects[rows], len(rows))
    samples = Samples(labels[rows] == 1, codes, np.zeros(len(rows), dtype=bool), Settings().execution.seed)
    is_decided = calls[rows] != UNDECIDED
    point = operating_point(samples.take(is_decided), calls[rows][is_decided] == 1, signature.threshold)
    auc = auc_estimate(samples, scores[rows])[0]
    return Prediction(table, Validation(len(rows), auc, point, int((~is_decided).sum())))


def _checked_inputs(signature: Signature, table: Table, settings: Settings) -> Table:
    normalize, names = settings.signature.normalize, pd.Index(list(signature.coefficients))
    inputs, scale = match(signature, table, normalize)
    log.info(ACTIONS[scale])
    if normalize == "auto" and (mismatch := scale_mismatch(signature, inputs)):
        remedy = "total" if scale in BY_TOTAL else "none"
        raise FewmarkError(
            f"The table seems to be on another scale: {mismatch}. Convert it to the units of the training "
            f"table or, if the values are right, use --normalize {remedy}"
        )
    gaps = np.isnan(table.take_columns(table.features.isin(names)).dense())
    if gaps.any():
        counts = gaps.sum(), gaps.any(axis=1).sum()
        log.warning("Filled with training medians: %d missing values, in %d samples.", *counts)
    is_empty = abs(table.without(signature.not_features).zero_filled()).sum(axis=1) == 0
    if (is_empty := is_empty | gaps.all(axis=1)).any():
        log.warning(
            "Nothing was measured, so the score means nothing, for: %s", listed(table.samples[is_empty])
        )
    return Table(inputs, table.samples, names)
