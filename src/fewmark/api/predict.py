"""Applying a stored signature to new samples."""

import logging
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewmark._files import Place, protect_inputs, write_atomically
from fewmark.api.folder import table_text
from fewmark.api.notes import log_notes
from fewmark.cohort import names
from fewmark.cohort.arrays import as_frame
from fewmark.cohort.cohort import Cohort
from fewmark.cohort.files import read_new_samples
from fewmark.cohort.plan import make_plan
from fewmark.cohort.study import Study
from fewmark.errors import FewmarkError, about
from fewmark.metrics.estimate import Flags, Floats
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.settings import Settings, usage
from fewmark.settings.inputs import InputSettings
from fewmark.settings.targets import delivered_target
from fewmark.signature import Signature

if TYPE_CHECKING:
    from fewmark.outcomes.binary.results import Performance

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prediction:
    table: pd.DataFrame  # sample_id, score, probability, call; and flag, if any sample has one
    validation: "Performance | None"  # at the stored threshold; None without labels
    inputs: tuple[Path, ...] = ()  # the files that were read, which `save` never replaces

    def text(self, separator: str = "\t") -> str:
        return table_text(self.table, separator)

    def save(self, path: Place, *, overwrite: bool = False) -> None:
        """Write TSV, or CSV for a name that ends in .csv. Only earlier predictions are replaced unasked."""
        target = Path(path)
        separator = "," if target.suffix.lower() == ".csv" else "\t"
        protect_inputs([target], self.inputs)
        if target.suffix.lower() in (".xlsx", ".xls", ".parquet", ".json", ".gz"):
            raise FewmarkError(f"Predictions are written as text; end {target.name} in .tsv or .csv")
        if target.exists() and not overwrite:
            with target.open("rb") as file:
                header = file.readline(10_000).strip().removesuffix(f"{separator}flag".encode())
                own = table_text(self.table[:0].drop(columns="flag", errors="ignore"), separator)
                if header not in (b"", own.strip().encode()):
                    raise FewmarkError(
                        f"{target} holds something else. Choose another --out, or add --overwrite"
                    )
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, self.text(separator))


@usage.takes(usage.PREDICT)
def predict(signature: Signature | Place, features: Place | pd.DataFrame, **options: Any) -> Prediction:
    """Score new samples with a stored signature, as `fewmark predict` does.

    Parameters
    ----------
    signature : Signature, str or Path
        A signature, or its signature.json.
    features : str, Path or DataFrame
        The feature table. A DataFrame has samples in rows, and their ids as its index.
    {settings}

    Returns
    -------
    Prediction
        Its `table` has each sample's score, probability and call or, for another outcome, the columns of
        `Signature.predict`. If any sample has a value far outside
        the training range, or none, a column `flag` says so. With labels, its `validation` has the
        performance.

    Examples
    --------
    >>> predict(Signature({"A": 1}, threshold=2), pd.DataFrame({"A": [1, 3]})).table["call"].tolist()
    ['0', '1']
    """
    settings = Settings.from_options(**options)
    files = [Path(given) for given in (signature, features) if isinstance(given, str | PathLike)]
    if not isinstance(signature, Signature):
        signature = Signature.load(signature)
    signature = at_asked_point(signature, settings)
    source = Path(features) if isinstance(features, str | PathLike) else as_frame(features, "x")
    study = read_new_samples(source, settings.inputs, list(signature.coefficients), signature.scale.clinical)
    (assay,) = study.assays
    cohort = None if signature.link else _labelled(study, signature, settings.inputs)
    if signature.link and (settings.inputs.label or settings.inputs.samples):
        log.info("These samples are only scored. `fewmark validate` judges this signature on them.")
    log_notes((cohort or assay).notes, study.left_out)
    with about(assay.name):
        inputs = signature.scale.read(assay.table, list(signature.coefficients), settings.signature.normalize)
        scores = signature.score(inputs)
    curve = signature.link or signature.calibration
    if curve and not curve.validated:
        log.warning("The probabilities were not calibrated on unseen rows; use them only to order samples.")
    is_doubted = signature.scale.doubts(inputs) != ""
    table = signature.predict(inputs).reset_index()
    validation = None
    if cohort and len(cohort.design):
        rows = inputs.samples.get_indexer(cohort.table.samples)
        validation = _validation(cohort, signature, scores[rows], is_doubted[rows], settings.execution.seed)
    return Prediction(table, validation, tuple(file.absolute() for file in (*files, *settings.files())))


def at_asked_point(signature: Signature, settings: Settings) -> Signature:
    """With the locked threshold that `specificity` or `sensitivity` picks."""
    asked = settings.signature
    if len(asked.specificity or asked.sensitivity or ()) > 1:
        raise FewmarkError("Give one specificity or one sensitivity, to pick a locked threshold")
    target = delivered_target(asked)
    if target and signature.link:
        raise FewmarkError(f"{target.rate!r} cannot be used for this signature, only for two classes")
    return signature.at(**{target.rate: target.level}) if target else signature


def _labelled(study: Study, signature: Signature, settings: InputSettings) -> Cohort[Binary] | None:
    """Labels that nobody asked for, and that do not fit, do not stop a prediction."""
    clinical = [one.column for one in signature.scale.clinical.values()]
    is_clinical = study.roles.label is not None and names.find(study.roles.label, clinical)
    if is_clinical or (study.roles.label is None and (clinical or not settings.samples)):
        return None
    try:
        return binary_cohorts(study, settings, like=signature.class_names)[0]
    except FewmarkError as error:
        if settings.samples or settings.label or settings.positive or settings.negative:
            raise
        log.info("Column %r is not used. %s.", study.roles.label, error)
        return None


def _validation(
    cohort: Cohort[Binary], signature: Signature, scores: Floats, is_doubted: Flags, seed: int
) -> "Performance":
    """Every labelled sample is judged as a holdout is. Without labels these imports are spared."""
    from fewmark.outcomes.binary.judge import Judge
    from fewmark.outcomes.binary.performance import Predictions

    held_out = replace(cohort, is_test=np.ones(len(cohort.design), dtype=bool))
    judge = Judge(make_plan(held_out, holdout=0, n_folds=0, seed=seed))
    return judge.performance("holdout", Predictions.of_signature(signature, scores, is_doubted))
