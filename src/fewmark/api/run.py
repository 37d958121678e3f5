"""Whole runs: from files to a results folder."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from fewmark._files import Place
from fewmark.api.folder import Folder
from fewmark.api.notes import log_cohorts
from fewmark.api.results import Evaluation, OutcomeEvaluation, Results, Scoreboard
from fewmark.api.storage import result_files
from fewmark.cohort.cohort import Cohort
from fewmark.cohort.files import Paths, read_scores, read_study, table_paths
from fewmark.errors import FewmarkError
from fewmark.evaluation.assess import assess_features
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.execution.store import fingerprint
from fewmark.evaluation.features import evaluate_features
from fewmark.evaluation.scoreboard import evaluate_several
from fewmark.evaluation.scores import evaluate_given_scores
from fewmark.models.catalogue import STACKED
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.outcomes.protocols import Linked, Outcome
from fewmark.outcomes.reading import cohorts_of
from fewmark.settings import Settings, usage
from fewmark.settings.execution import WHERE_IT_RUNS

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)


@usage.takes(usage.RUN)
def run(
    features: Paths,
    out: Place,
    *,
    overwrite: bool = False,
    client: "Client | None" = None,
    progress: Callable[[str, int, int], None] | None = None,
    **options: Any,
) -> Results:
    """Find a signature, evaluate it beside other models, and write a results folder, as `fewmark run` does.

    Parameters
    ----------
    features : path or list of paths
        Feature tables, or a folder of them.
    out : str or Path
        The folder for the results.
    overwrite : bool
        Whether to replace earlier results.
    client : distributed.Client, optional
        A Dask client to run the tasks on.
    progress : callable, optional
        Called with a stage's name, its finished tasks and its total.
    {settings}

    Returns
    -------
    Evaluation, Scoreboard or OutcomeEvaluation
        The second for several tables, and the third for other outcomes than two classes.

    Examples
    --------
    >>> run("features.tsv", "results", samples="samples.tsv", label="diagnosis")  # doctest: +SKIP
    """
    settings = Settings.from_options(**{"explain": True, "feature_qc": True} | options)
    tables = table_paths(features)
    folder = Folder(out, overwrite=overwrite, inputs=[*tables, *settings.files()])
    if not settings.execution.resume:
        folder.check()
    linked, cohorts = load_cohorts(tables, settings)
    folder.key = _run_key([linked] if linked else cohorts, settings)
    folder.check(same_key_will_do=settings.execution.resume)
    results: Results
    with Executor(settings.execution, client=client, store=folder.tasks, progress=progress) as executor:
        if linked:
            results = OutcomeEvaluation(**vars(assess_features(linked, settings, executor)))
        elif len(cohorts) == 1:
            results = Evaluation(**vars(evaluate_features(cohorts[0], settings, executor)))
        elif any(cohort.name.casefold() == STACKED for cohort in cohorts):
            raise FewmarkError(f"The name {STACKED!r} is kept for the stacked model; rename that table")
        else:
            results = Scoreboard.of(evaluate_several(cohorts, settings, executor))
    log.info("Writing the results.")
    folder.write(result_files(results, settings.report))
    if not results.failed:
        folder.forget_tasks()
    return results


def score(
    file: Place, columns: Sequence[str], out: Place, *, overwrite: bool = False, **options: Any
) -> Evaluation:
    """What `fewmark score` does: all the metrics for the scores in these columns."""
    settings = Settings.from_options(**options)
    folder = Folder(out, overwrite=overwrite, inputs=[file, *settings.files()])
    folder.check()
    (cohort,) = binary_cohorts(read_scores(file, columns, settings.inputs), settings.inputs, are_scores=True)
    log_cohorts([cohort], settings)
    evaluation = Evaluation(**vars(evaluate_given_scores(cohort, settings)))
    folder.write(result_files(evaluation, settings.report))
    return evaluation


def load_cohorts(tables: Paths, settings: Settings) -> tuple[Cohort[Linked] | None, list[Cohort[Binary]]]:
    """Of another outcome, or else of two classes."""
    linked, cohorts = cohorts_of(read_study(tables, settings.inputs), settings.inputs)
    log_cohorts([linked] if linked else cohorts, settings)
    return linked, cohorts


def _run_key(cohorts: Sequence[Cohort[Outcome]], settings: Settings) -> str:
    options = {name: value for name, value in settings.to_options().items() if name not in WHERE_IT_RUNS}
    return fingerprint(([source.sha256 for cohort in cohorts for source in cohort.sources], repr(options)))
