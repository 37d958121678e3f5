"""Finding a signature without evaluating it."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fewmark.api.folder import FIT_FILES, Folder, table_text
from fewmark.api.predict import Place, Validation, prediction_of
from fewmark.api.results import signature_files
from fewmark.api.telling import tell_about, tell_of_idle_options
from fewmark.cohort.gathering import Paths, table_paths
from fewmark.cohort.inspection import perfect_features
from fewmark.cohort.loading import load_cohorts
from fewmark.cohort.model import Cohort
from fewmark.cohort.scale import ACTIONS, choose_scale, markers_on_scale
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError, listed
from fewmark.search import Family, SignatureClassifier, classifier_from
from fewmark.settings import Settings
from fewmark.signature import Signature

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitted:
    signature: Signature
    family: Family
    n_evaluated: int
    test: Validation | None  # on the rows that a given split kept out
    interrupted: bool


def fit(features: Paths, out: Place, *, overwrite: bool = False, **options: Any) -> Fitted:
    """What `fewmark fit` does. It trains on every labelled row that a given split does not keep for testing.

    After Ctrl-C the best signature so far is written.
    """
    settings = Settings.from_options(**options)
    tables = table_paths(features)
    folder = Folder(out, overwrite=overwrite, inputs=[*tables, *settings.files()])
    folder.check(FIT_FILES)
    cohort, *others = load_cohorts(tables, settings.inputs)
    if others:
        raise FewmarkError(f"fit takes one feature table; got {1 + len(others)}")
    tell_about([cohort])
    tell_of_idle_options(settings)
    is_test = np.zeros(len(cohort.labels), dtype=bool) if cohort.is_test is None else cohort.is_test
    training, labels = (
        cohort.table.take_rows(~is_test) if is_test.any() else cohort.table,
        cohort.labels[~is_test],
    )
    scale = choose_scale(training, settings.signature.normalize, cohort.is_abundance)
    log.info(ACTIONS[scale])
    training = markers_on_scale(training, scale)
    if perfect := perfect_features(training, labels):
        log.warning(
            "The classes are perfectly separated by %s, which may be the label in disguise.", listed(perfect)
        )
    classifier = classifier_from(settings, normalize="none", abundances=scale != "other")
    interrupted = _search(
        classifier, training, labels, None if cohort.subjects is None else cohort.subjects[~is_test]
    )
    family = Family(
        member.for_table(scale, cohort.table.shape[1], cohort.class_names, cohort.not_features)
        for member in classifier.family_
    )
    predictions, test = _predictions(classifier.signature_, cohort, scale, is_test)
    folder.write(
        {
            **signature_files(family[0]),
            "family.tsv": table_text(_members(family)),
            "features.tsv": table_text(_features(classifier, training, labels)),
            "predictions.tsv": table_text(predictions),
        }
    )
    return Fitted(family[0], family, classifier.n_evaluated_, test, interrupted)


def _search(classifier: SignatureClassifier, table: Table, labels: Any, subjects: Any) -> bool:
    """Whether the search was interrupted. An interruption before it had found anything is passed on."""
    log.info("Searching on %d samples. Ctrl-C stops and keeps the best signature so far.", len(labels))
    with suppress(KeyboardInterrupt):
        classifier.fit(table, labels, groups=subjects)
        return False
    if not hasattr(classifier, "signature_"):
        raise KeyboardInterrupt
    return True


def _predictions(
    signature: Signature, cohort: Cohort, scale: Any, is_test: Any
) -> tuple[pd.DataFrame, Validation | None]:
    scores = signature.score(markers_on_scale(cohort.table, scale))
    found = prediction_of(
        signature, cohort.table.samples, scores, np.where(is_test, cohort.labels, -1), cohort.subjects
    )
    tables = [
        found.table.assign(set=np.where(is_test, "test", "training"), label=pd.array(cohort.labels, "Int64"))
    ]
    if cohort.unlabelled:
        scores = signature.score(markers_on_scale(cohort.unlabelled, scale))
        tables.append(
            prediction_of(signature, cohort.unlabelled.samples, scores, None, None).table.assign(
                set="unlabelled"
            )
        )
    return pd.concat(tables), found.validation


def _members(family: Family) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "language": member.language,
            "data_type": member.data_type,
            "n_features": len(member),
            "training_fit": member.fit,
            "threshold": member.threshold,
            "formula": f"score = {member.formula()}",
        }
        for member in family
    )


def _features(classifier: SignatureClassifier, table: Table, labels: Any) -> pd.DataFrame:
    coefficients = pd.Series(classifier.signature_.coefficients, name="coefficient", dtype="Int64")
    importance = classifier.permutation_importance(table, labels)
    return (
        classifier.family_.frequencies().join([coefficients, importance]).rename_axis("feature").reset_index()
    )
