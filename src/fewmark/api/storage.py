"""Results to and from a results folder."""

import pickle
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewmark._files import Place, json_by_line, protect_inputs, read_json, write_atomically
from fewmark.api.folder import RESULTS, Folder, table_text
from fewmark.api.results import Evaluation, OutcomeEvaluation, Results, Scoreboard
from fewmark.errors import FewmarkError, about, listed
from fewmark.evaluation.results.damage import incomplete_parts
from fewmark.evaluation.results.stored import refusing_damage
from fewmark.models.catalogue import SIGNATURE, STACKED, record_of
from fewmark.outcomes.binary.results import Performance
from fewmark.settings import Settings, usage
from fewmark.settings.report import ReportSettings
from fewmark.signature import Signature

REPORT = "report.html"
CARD = "card.html"

_LARGEST_BYTES = 2_000_000_000


@usage.takes(usage.REPORT)
def save_results(results: Results, out: Place, *, overwrite: bool = False, **options: Any) -> None:
    """Write a results folder, report included.

    Parameters
    ----------
    results : Evaluation, Scoreboard or OutcomeEvaluation
        What to write.
    out : str or Path
        The folder.
    overwrite : bool
        Whether to replace earlier results.
    {settings}

    Returns
    -------
    None

    Examples
    --------
    >>> save_results(evaluate(X, y), "results", theme="light")  # doctest: +SKIP
    """
    Folder(out, overwrite=overwrite).write(result_files(results, _report_settings(results, options)))


def load_results(folder: Place) -> Results:
    """Read stored results. Fitted models are not loaded, as that would run code.

    Parameters
    ----------
    folder : str or Path
        A results folder, or its results.json.

    Returns
    -------
    Evaluation, Scoreboard or OutcomeEvaluation

    Examples
    --------
    >>> load_results("fewmark-results").signature  # doctest: +SKIP
    """
    path = Path(folder) / RESULTS if Path(folder).is_dir() else Path(folder)
    board = read_json(path, _from_dict, _LARGEST_BYTES)
    if not isinstance(board, Scoreboard):
        return board
    names = [row.evaluator for row in board.rows if row.status != "FAILED"]
    return replace(
        board, evaluations={name: _evaluation_in(path.parent / _folder_name(name)) for name in names}
    )


def redraw(folder: Place, **options: Any) -> Path:
    """Draw a folder's reports again from its stored results. Returns the main one."""
    results = load_results(folder)
    home = Path(folder) if Path(folder).is_dir() else Path(folder).parent
    Settings.from_options(**options)  # so that a wrong option is not blamed on the file
    with about(home / RESULTS if Path(folder).is_dir() else folder), refusing_damage():
        pages = _reports(results, _report_settings(results, options))
    protect_inputs([home / name for name in pages], [Path(folder)])
    for name, page in pages.items():
        (home / name).parent.mkdir(exist_ok=True)
        write_atomically(home / name, page)
    return home / REPORT


def join_runs(folder: Place, *, overwrite: bool = False, **options: Any) -> Scoreboard:
    """Write a scoreboard of the separate runs that are in the subfolders of `folder`."""
    from fewmark.evaluation.scoreboard import scoreboard_of
    from fewmark.report import render_scoreboard

    runs = {
        path.parent.name: _evaluation_in(path.parent) for path in sorted(Path(folder).glob(f"*/{RESULTS}"))
    }
    runs = {name: run for name, run in runs.items() if run.kind not in ("stacked", "validation")}
    if not runs:
        raise FewmarkError(f"No subfolder of {folder} holds a {RESULTS}")
    if (Path(folder) / RESULTS).exists() and getattr(load_results(folder), "stacked", True):
        raise FewmarkError(
            f"{folder} holds the results of a whole run; use `fewmark report` to draw them again"
        )
    with refusing_damage():
        board = Scoreboard.of(scoreboard_of(runs))
        page = render_scoreboard(board, _report_settings(board, options), _links(board))
    inputs = Path(folder).glob(f"*/{RESULTS}")
    Folder(folder, overwrite=overwrite, inputs=inputs).write({**_own_files(board), REPORT: page})
    return board


def result_files(results: Results, settings: ReportSettings) -> dict[str, str | bytes]:
    files = {**_own_files(results), **_reports(results, settings)}
    for name, part in _parts(results).items():
        files |= {f"{name}/{file}": content for file, content in _own_files(part).items()}
    return files


def signature_files(
    signature: Signature, judged: Mapping[str, Performance | None], performance: str = ""
) -> dict[str, str | bytes]:
    """The card quotes the first of the `judged` sets on which the rule was tried, or else `performance`."""
    card = replace(signature.card(), performance=performance)
    for samples, found in judged.items():
        if found and (words := found.rule_in_words(samples)):
            card = replace(card, performance=words)
            break
    return {"signature.json": signature.to_json(), "signature.txt": f"{card}\n"}


def _own_files(results: Results) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {RESULTS: json_by_line(results.to_dict())}
    if isinstance(results, Scoreboard):
        return files | {"scoreboard.tsv": table_text(results.table())}
    files["metrics.tsv"] = table_text(results.metrics_table())
    files["predictions.tsv"] = table_text(results.predictions_table())
    if isinstance(results, OutcomeEvaluation):
        from fewmark.report.outcome_words import performance

        if signature := results.signature:
            files |= signature_files(signature, {}, performance(results)[0])
        return files
    for name, model in results.fitted.items():
        if not (record_of(name).is_foundation and results.settings.get("skip_gpu_joblib")):
            files[f"models/{name}.joblib"] = _pickled(model)
    if results.signature:
        model = results.models[SIGNATURE.name]
        held = "samples of a validation cohort" if results.kind == "validation" else "held-out samples"
        judged = {held: model.holdout, "samples in cross-validation": model.cv}
        files |= signature_files(results.signature, judged)
    return files


def _reports(results: Results, settings: ReportSettings) -> dict[str, str]:
    from fewmark.report import render_scoreboard

    if isinstance(results, OutcomeEvaluation):
        return _outcome_pages(results, settings)
    if isinstance(results, Evaluation):
        return _pages(results, settings, None)
    pages = {REPORT: render_scoreboard(results, settings, _links(results))}
    for name, part in _parts(results).items():
        pages |= {f"{name}/{file}": page for file, page in _pages(part, settings, results).items()}
    return pages


def _pages(evaluation: Evaluation, settings: ReportSettings, board: Scoreboard | None) -> dict[str, str]:
    """The report of one table and, if it has a signature, its card."""
    from fewmark.report import render_card, render_report
    from fewmark.report.heading import title_of
    from fewmark.report.summary import measured_performance

    pages = {}
    if signature := evaluation.signature:
        title = title_of(evaluation, settings.title)
        pages[CARD] = render_card(signature, title, measured_performance(evaluation))
    pages[REPORT] = render_report(
        evaluation,
        settings,
        card_link=CARD if signature else "",
        board_link=f"../{REPORT}" if board else "",
        stacked_members=board.stacked_members if board else (),
    )
    return pages


def _outcome_pages(found: OutcomeEvaluation, settings: ReportSettings) -> dict[str, str]:
    from fewmark.report import outcome_words, render_card
    from fewmark.report.outcome_page import render_outcome_report

    pages = {REPORT: render_outcome_report(found, settings, CARD)}
    if signature := found.signature:
        title = outcome_words.title_of(found, settings.title)
        pages[CARD] = render_card(signature, title, outcome_words.performance(found))
    return pages


def _parts(results: Results) -> dict[str, Evaluation]:
    if not isinstance(results, Scoreboard):
        return {}
    parts = {_folder_name(name): part for name, part in results.evaluations.items()}
    return parts | ({STACKED: results.stacked} if results.stacked else {})


def _links(board: Scoreboard) -> dict[str, str]:
    return {name: f"{name}/{REPORT}" for name in _parts(board)}


def _folder_name(table: str) -> str:
    if table != Path(table).name or table in ("", ".."):
        raise FewmarkError(f"A feature table cannot be saved under the name {table!r}")
    return table


def _evaluation_in(folder: Path) -> Evaluation:
    results = load_results(folder / RESULTS)
    if isinstance(results, OutcomeEvaluation):
        raise FewmarkError(f"{folder}: a scoreboard can be made only of runs for two classes")
    if not isinstance(results, Evaluation):
        raise FewmarkError(f"{folder} holds a scoreboard, not the results of one table")
    return results


def _report_settings(results: Results, options: dict[str, Any]) -> ReportSettings:
    """Those of the run, unless given again. Ids are shown only when asked for this time."""
    first = next(iter(results.evaluations.values())) if isinstance(results, Scoreboard) else results
    names = usage.REPORT.keys() - {"show_ids"}
    stored = {name: value for name, value in first.settings.items() if name in names}
    return Settings.from_options(**stored | options).report


def _from_dict(document: object) -> Results:
    if isinstance(document, dict) and "assessment" in document:
        return _outcome_from_dict(document)
    is_scoreboard = isinstance(document, dict) and "scoreboard" in document
    with refusing_damage():
        results = (Scoreboard if is_scoreboard else Evaluation).from_dict(document)
        # The exports read every list that goes by sample or by feature, so they show what does not fit.
        results.to_dict()
        if isinstance(results, Evaluation):
            results.metrics_table()
            results.predictions_table()
            _require_whole(results, document)
            if results.signature_result:
                Signature.from_dict(results.signature_result.document)
    return results


def _outcome_from_dict(document: dict[str, Any]) -> OutcomeEvaluation:
    with refusing_damage():
        found = OutcomeEvaluation.from_dict(document)
        found.predictions_table()
        flat = found.flat_keys()
        has_signature = found.signature is not None
    # The flat keys hold a second copy of every figure and caution.
    stored = {key: value for key, value in document.items() if key not in ("assessment", "format_version")}
    if any(flat.get(key) != value for key, value in stored.items()) or has_signature != (
        SIGNATURE.name in found.models
    ):
        raise FewmarkError("These results are damaged: their parts do not agree")
    return found


def _require_whole(results: Evaluation, document: object) -> None:
    assert isinstance(document, dict)
    parts = incomplete_parts(results)
    if len(document.get("cautions", ())) > len(results.cautions):  # the flat keys hold a second copy
        parts.append("cautions")
    if parts:
        raise FewmarkError(f"These results are damaged: something is missing from {listed(parts)}")


def _pickled(model: object) -> bytes:
    """joblib.load reads a plain pickle, which is written many times faster than by joblib.dump."""
    return pickle.dumps(model)
