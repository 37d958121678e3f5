"""`fit`: a run without folds, of the signature alone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fewmark._files import Place
from fewmark.api.folder import FIT_FILES, Folder, table_text
from fewmark.api.run import load_cohorts
from fewmark.api.storage import CARD, signature_files
from fewmark.cohort.cohort import Cohort
from fewmark.cohort.files import Paths, table_paths
from fewmark.cohort.plan import make_plan
from fewmark.errors import FewmarkError
from fewmark.evaluation.analyses import cautions, linked_cautions
from fewmark.evaluation.analyses.signature import discovery_of, family_importance
from fewmark.evaluation.cross_validate import AnyOutcome, TrainedTable, cross_validate
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.results.tables import predictions_table
from fewmark.evaluation.summary import sample_list
from fewmark.models.catalogue import SIGNATURE
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.results import Performance
from fewmark.outcomes.protocols import Linked
from fewmark.search.family import Family
from fewmark.settings import Settings, usage
from fewmark.signature import Signature

log = logging.getLogger(__name__)

_NOT_JUDGED = (
    "This card has not been judged on unseen samples. “fewmark run” or “fewmark validate” does that."
)


@dataclass(frozen=True)
class Fitted:
    signature: Signature
    family: Family
    n_evaluated: int
    test: Performance | None  # on the rows that a given split kept out
    interrupted: bool


@usage.takes(usage.FIT)
def fit(features: Paths, out: Place, *, overwrite: bool = False, **options: Any) -> Fitted:
    """Find a signature without cross-validating it, as `fewmark fit` does.

    It trains on every labelled row that a given split does not keep for testing. After Ctrl-C the best
    signature so far is written.

    Parameters
    ----------
    features : str or Path
        The feature table.
    out : str or Path
        The folder for the signature.
    overwrite : bool
        Whether to replace earlier results.
    {settings}

    Returns
    -------
    Fitted
        The `signature`, its `family`, and its performance on any `test` rows.

    Examples
    --------
    >>> fit("features.tsv", "signature", samples="samples.tsv", max_features=8).signature  # doctest: +SKIP
    """
    settings = Settings.from_options(models=[SIGNATURE.name], **options)
    tables = table_paths(features)
    if len(tables) > 1:
        raise FewmarkError(f"fit takes one feature table; got {len(tables)}")
    folder = Folder(out, overwrite=overwrite, inputs=[*tables, *settings.files()])
    folder.check(FIT_FILES)
    linked, cohorts = load_cohorts(tables, settings)
    if linked:
        return _fit_linked(linked, settings, folder)
    (cohort,) = cohorts
    trained = _trained(cohort, settings)
    plan = trained.plan
    found, table = discovery_of(trained), trained.work.table
    judge, predictions = Judge(plan), trained.predictions(SIGNATURE.name)
    samples = sample_list(cohort, plan)
    of_features = cautions.of_features(trained.work.part(plan.development, None), judge.judged["cv"].is_case)
    for caution in (
        *of_features,
        *cautions.of_matching(cohort),
        *cautions.of_copies(cohort.n_copies, samples),
    ):
        log.warning("%s", caution.text)
    scores = plan.listed(found.signature.score(table))
    coefficients = pd.Series(found.signature.coefficients, name="coefficient", dtype="Int64")
    by_feature = found.family.frequencies().join([coefficients, family_importance(trained)])
    by_feature = by_feature.join(_evidence(found.signature))
    by_sample = predictions_table(samples, {SIGNATURE.name: judge.per_sample(predictions)}, scores)
    test = judge.performance("holdout", predictions) if len(plan.holdout) else None
    folder.write(
        {
            **signature_files(found.signature, {"test samples": test}),
            CARD: _printed_card(found.signature, cohort, settings, test),
            "family.tsv": table_text(_members(found.family)),
            "features.tsv": table_text(by_feature.rename_axis("feature").reset_index()),
            "predictions.tsv": table_text(by_sample),
        }
    )
    return Fitted(found.signature, found.family, found.n_evaluated, test, found.is_interrupted)


def _trained(cohort: Cohort[AnyOutcome], settings: Settings) -> TrainedTable[AnyOutcome]:
    plan = make_plan(cohort, holdout=0, n_folds=0, seed=settings.execution.seed)
    log.info(
        "Searching on %d samples. Ctrl-C stops and keeps the best signature so far.", len(plan.development)
    )
    with Executor(settings.execution) as executor:
        trained = cross_validate(cohort, plan, settings, executor)
    trained.require_a_model()
    return trained


def _fit_linked(cohort: Cohort[Linked], settings: Settings, folder: Folder) -> Fitted:
    trained = _trained(cohort, settings)
    plan = trained.plan
    found = discovery_of(trained)
    samples = sample_list(cohort, plan)
    for caution in (
        *linked_cautions.of_features(trained.work.part(plan.development, None), plan.final_split.training),
        *cautions.of_copies(cohort.n_copies, samples),
    ):
        log.warning("%s", caution.text)
    if len(plan.holdout):
        log.info("The test samples are scored in predictions.tsv; `fewmark run` judges them.")
    by_sample = found.signature.predict(trained.work.table).iloc[plan.listing].reset_index()
    by_sample.insert(1, "set", samples.sets)
    folder.write(
        {
            **signature_files(found.signature, {}),
            CARD: _printed_card(found.signature, cohort, settings, None),
            "features.tsv": table_text(_evidence(found.signature).rename_axis("feature").reset_index()),
            "predictions.tsv": table_text(by_sample),
        }
    )
    return Fitted(found.signature, found.family, found.n_evaluated, None, found.is_interrupted)


def _printed_card(
    signature: Signature, cohort: Cohort[AnyOutcome], settings: Settings, test: Performance | None
) -> str:
    # The report's packages are slow to import, and only this step needs them.
    from fewmark.report import heading, outcome_words, render_card
    from fewmark.report.summary import performance_in_words

    title = heading.default_title(signature.class_names, settings.inputs.label)
    if signature.link:
        column = cohort.roles.event or cohort.roles.label
        title = outcome_words.default_title(signature.link.kind, len(signature.class_starts), column)
    performance = performance_in_words(test, "test samples") if test else []
    return render_card(signature, settings.report.title or title, performance or [_NOT_JUDGED])


def _evidence(signature: Signature) -> pd.DataFrame:
    rows = {
        entry.feature: (evidence.verdict, evidence.p_value, evidence.chosen, entry.stand_ins)
        for entry in signature.card().entries
        if (evidence := entry.evidence)
    }
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=["evidence", "p_value", "chosen", "stand_ins"]
    )


def _members(family: Sequence[Signature]) -> pd.DataFrame:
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
