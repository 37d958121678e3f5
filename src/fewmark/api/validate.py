"""`validate`: a stored signature on a new labelled cohort, beside existing tests."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewmark._files import Place, checksum
from fewmark.api.folder import Folder
from fewmark.api.notes import log_notes
from fewmark.api.predict import at_asked_point
from fewmark.api.results import Evaluation, OutcomeEvaluation
from fewmark.api.storage import result_files, signature_files
from fewmark.cohort import names
from fewmark.cohort.arrays import as_frame
from fewmark.cohort.cohort import Cohort
from fewmark.cohort.design import Known
from fewmark.cohort.files import read_new_samples, table_names
from fewmark.cohort.levels import as_measurements
from fewmark.cohort.roles import sides_of, unused_name
from fewmark.cohort.scale import ScaledTable
from fewmark.cohort.study import Source, Study
from fewmark.cohort.yes_no import as_yes_or_no
from fewmark.errors import FewmarkError, about, listed
from fewmark.evaluation.assess import assess_stored
from fewmark.evaluation.results.cohort import Caution
from fewmark.evaluation.validation import evaluate_stored, stored_predictions
from fewmark.metrics.estimate import Floats
from fewmark.models.catalogue import SIGNATURE
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.outcomes.reading import linked_cohort
from fewmark.settings import Settings, usage
from fewmark.settings.usage import refuse_two_class_settings
from fewmark.signature import Signature
from fewmark.signature.links import Link

log = logging.getLogger(__name__)

AT_PREVALENCE = "signature_at_prevalence"


@usage.takes(usage.VALIDATE)
def validate(
    signature: Signature | Place,
    features: Place | pd.DataFrame,
    out: Place | None = None,
    *,
    compare: Sequence[str | Place] | str = (),
    overwrite: bool = False,
    **options: Any,
) -> Evaluation | OutcomeEvaluation:
    """Judge a stored signature on a new labelled cohort, as `fewmark validate` does.

    Nothing is refitted, and no threshold is set.

    Parameters
    ----------
    signature : Signature, str or Path
        A signature, or its signature.json.
    features : str, Path or DataFrame
        The feature table. A DataFrame has samples in rows, their ids as its index, and may hold the label.
    out : str or Path, optional
        A folder for the results and the report.
    compare : list of str or Path
        Existing tests: columns of numbers that are higher in cases, columns of yes and no, or other
        signature.json files. Each is compared on the samples that have both.
    overwrite : bool
        Whether to replace earlier results.
    {settings}

    Returns
    -------
    Evaluation or OutcomeEvaluation
        Every figure is under `holdout`.

    Examples
    --------
    >>> new = pd.DataFrame({"A": [1, 3, 4, 5], "label": [0, 0, 1, 1]})
    >>> validate(Signature({"A": 1}, threshold=2), new).to_dict()["holdout_signature_locked_specificity"]
    0.5
    """
    settings = Settings.from_options(**options)
    tests = list(dict.fromkeys(map(str, [compare] if isinstance(compare, str | PathLike) else compare)))
    paths = [Path(test) for test in tests if test.lower().endswith(".json")]
    files = [Path(given) for given in (signature, features, *paths) if isinstance(given, str | PathLike)]
    folder = Folder(out, overwrite=overwrite, inputs=[*files, *settings.files()]) if out else None
    if folder:
        folder.check()
    stored = signature if isinstance(signature, Signature) else Signature.load(signature)
    if stored.link:
        settings = _for_link(settings, stored.link, tests)
    elif settings.inputs.value or settings.inputs.time:
        raise FewmarkError("This signature is for two classes, so it is judged against --label")
    locked = at_asked_point(stored, settings)
    rivals = dict(zip(_names_of(paths), map(Signature.load, paths), strict=True))
    source = Path(features) if isinstance(features, str | PathLike) else as_frame(features, "x")
    wanted = [name for one in (locked, *rivals.values()) for name in one.coefficients]
    clinical = {name: one for each in (locked, *rivals.values()) for name, one in each.scale.clinical.items()}
    study = read_new_samples(source, settings.inputs, wanted, clinical, in_full=True)
    columns = dict(_column(study, test) for test in tests if Path(test) not in paths)
    suspicions = _of_training_rows(study)
    # An existing test, or a part of the rule, is meant to follow the label, so it is no confounder.
    meant = {*columns, *(one.column for one in clinical.values())} - {*study.roles.subgroups}
    described = tuple(name for name in study.roles.described if name not in meant)
    study = replace(study, roles=replace(study.roles, split=None, described=described))
    sources = [_source(path) for path in files if path.suffix.lower() == ".json"]

    def named(cohort: Cohort[Known]) -> Cohort[Known]:
        log_notes(cohort.notes, study.left_out)
        name = table_names([source])[0] if isinstance(source, Path) else "features"
        return replace(cohort, name=name, sources=(*sources, *cohort.sources))

    def inputs_of(one: Signature, ids: pd.Index) -> ScaledTable:
        (assay,) = study.assays
        with about(assay.name):
            inputs = one.scale.read(assay.table, list(one.coefficients), settings.signature.normalize)
        return inputs.take_rows(inputs.samples.get_indexer(ids))

    if locked.link and (linked := linked_cohort(study, settings.inputs, locked.link)):
        inputs = inputs_of(locked, linked.table.samples)
        assessed = OutcomeEvaluation(
            **vars(assess_stored(named(linked), locked, inputs, settings, suspicions))
        )
        if folder:
            folder.write(result_files(assessed, settings.report))
        return assessed
    if any(rival.link for rival in rivals.values()):
        raise FewmarkError("--compare needs signatures for two classes")
    cohort = named(binary_cohorts(study, settings.inputs, like=locked.class_names)[0])
    ids = cohort.table.samples
    others: dict[str, Predictions] = {}
    for name, cells in columns.items():
        others[unused_name(name, [SIGNATURE.name])] = Predictions.given(_scores(name, cells[ids]))
    for name, rival in rivals.items():
        others[unused_name(name, [SIGNATURE.name, *others])] = stored_predictions(
            rival, inputs_of(rival, ids)
        )
    found = evaluate_stored(cohort, locked, inputs_of(locked, ids), others, settings, suspicions)
    evaluation = Evaluation(**vars(found))
    if folder:
        folder.write(
            result_files(evaluation, settings.report) | _restated(locked, settings.evaluation.prevalence)
        )
    return evaluation


def _for_link(settings: Settings, link: Link, tests: list[str]) -> Settings:
    """Where no outcome is named, it is in the columns `value`, or `time` and `event`."""
    refuse_two_class_settings(settings, "this signature")
    if tests:
        raise FewmarkError("'compare' cannot be used for this signature, only for two classes")
    inputs = settings.inputs
    if inputs.label or inputs.value or inputs.time or link.kind == "classes":
        return settings
    if link.kind == "number":
        return replace(settings, inputs=replace(inputs, value="value"))
    return replace(settings, inputs=replace(inputs, time="time", event="event"))


def _names_of(paths: list[Path]) -> list[str]:
    """Every signature.json goes by its folder."""
    return table_names([Path(SIGNATURE.name), *(path.absolute().with_suffix("") for path in paths)])[1:]


def _source(path: Path) -> Source:
    return Source(role="signature", name=path.name, format="signature.json", sha256=checksum(path))


def _column(study: Study, name: str) -> tuple[str, pd.Series]:
    """An annotation or else a feature, by sample id."""
    if found := names.find(name, study.annotations.columns):
        if found == study.roles.label:
            raise FewmarkError(f"{found!r} is the label, so it cannot be compared with it")
        return found, study.annotations[found]
    table = study.assays[0].table
    if found := names.find(name, table.features):
        return found, pd.Series(table.select([found]).dense()[:, 0], table.samples)
    raise FewmarkError(
        f"There is no column {name!r} for --compare; the annotations are {listed(study.annotations, 12)}"
    )


def _scores(name: str, cells: pd.Series) -> Floats:
    if cells.isna().all():
        raise FewmarkError(f"--compare {name!r}: it is blank for every sample")
    if (answers := as_yes_or_no(cells)) is not None:
        return answers
    numbers = as_measurements(cells)
    if numbers is None:
        found = listed(sorted(map(str, cells.dropna().unique())), 6)
        raise FewmarkError(f"--compare {name!r} should hold numbers, or yes and no; it has {found}")
    return numbers.to_numpy(dtype=np.float64)


def _of_training_rows(study: Study) -> list[Caution]:
    with about(study.place):
        n_training = int((sides_of(study.annotations, study.roles) == "train").sum())
    if not n_training:
        return []
    text = (
        f"Column {study.roles.split!r} marks {n_training} of these samples as training samples. All are "
        "judged, so if the signature was fitted to them, every figure flatters it."
    )
    return [Caution("trained_on", text)]


def _restated(signature: Signature, prevalence: float | None) -> dict[str, str | bytes]:
    """The same scores and calls, with the risks of another population."""
    if prevalence is None:
        return {}
    if signature.calibration is None or signature.calibration.prevalence is None:
        log.warning("The risks are not restated, as the signature does not record its training prevalence.")
        return {}
    files = signature_files(
        replace(signature, calibration=signature.calibration.at_prevalence(prevalence)), {}
    )
    return {name.replace("signature", AT_PREVALENCE): content for name, content in files.items()}
