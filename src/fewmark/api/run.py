"""Whole runs: from files to a results folder."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from typing import Any

from fewmark.api.folder import Folder
from fewmark.api.results import Place, Results, result_files
from fewmark.api.telling import tell_about, tell_of_idle_options
from fewmark.cohort.gathering import Paths, table_paths
from fewmark.cohort.loading import load_cohorts, load_scores
from fewmark.cohort.model import Cohort
from fewmark.errors import FewmarkError
from fewmark.evaluation import Evaluation, evaluate_cohort, evaluate_cohorts, evaluate_scores
from fewmark.evaluation.execution import Executor
from fewmark.evaluation.results.models import STACKED
from fewmark.settings import Settings
from fewmark.settings.execution import WHERE_IT_RUNS

Progress = Callable[[str, int, int], None]
log = logging.getLogger(__name__)


def run(
    features: Paths,
    out: Place,
    *,
    overwrite: bool = False,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """What `fewmark run` does. Several tables, or a folder of them, give a `Scoreboard`.

    `options` are the settings, such as `samples`, `label` or `folds`; `client` is a Dask client.
    """
    settings = Settings.from_options(**{"explain": True, "feature_qc": True} | options)
    tables = table_paths(features)
    folder = Folder(out, overwrite=overwrite, inputs=[*tables, *settings.files()])
    if not settings.execution.resume:
        folder.check()
    cohorts = load_cohorts(tables, settings.inputs)
    folder.key = _run_key(cohorts, settings)
    folder.check(same_key_will_do=settings.execution.resume)
    tell_about(cohorts)
    tell_of_idle_options(settings)
    with Executor(settings.execution, client=client, store=folder.tasks, progress=progress) as executor:
        results = _evaluated(cohorts, settings, executor)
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
    cohort = load_scores(file, columns, settings.inputs)
    tell_about([cohort])
    evaluation = evaluate_scores(cohort, settings)
    folder.write(result_files(evaluation, settings.report))
    return evaluation


def _evaluated(cohorts: list[Cohort], settings: Settings, executor: Executor) -> Results:
    if len(cohorts) == 1:
        return evaluate_cohort(cohorts[0], settings, executor)
    if any(cohort.name.casefold() == STACKED for cohort in cohorts):
        raise FewmarkError(f"The name {STACKED!r} is kept for the stacked model; rename that table")
    return evaluate_cohorts(cohorts, settings, executor)


def _run_key(cohorts: list[Cohort], settings: Settings) -> str:
    options = {name: value for name, value in settings.to_options().items() if name not in WHERE_IT_RUNS}
    checksums = [source.sha256 for cohort in cohorts for source in cohort.sources]
    return hashlib.sha256(json.dumps([checksums, options], default=str).encode()).hexdigest()
