"""Several feature tables side by side."""

from collections.abc import Mapping
from urllib.parse import quote

from fewmark.evaluation.results.scoreboard import ScoreboardFindings, ScoreboardRow
from fewmark.metrics.estimate import Estimate
from fewmark.models.catalogue import record_of
from fewmark.report import charts
from fewmark.report.palette import Pen
from fewmark.report.parts import Cell, Figure, Panel, TextTable, View
from fewmark.report.sections.operating import OFF_THE_CURVE
from fewmark.report.sections.validation import STAGE_SYMBOLS
from fewmark.report.wording import percent, shortened, with_interval

_ABOVE_HEALTHY = "Cases above every healthy control (optimistic)"


def headline(board: ScoreboardFindings) -> str:
    best = board.rows[0]
    return f"Of {len(board.rows)} feature tables, {shortened(best.evaluator)} does best in cross-validation"


def verdict(board: ScoreboardFindings) -> str:
    best = board.rows[0]
    found = f"Its best model ({_model(best).text}) has a cross-validated AUC of {with_interval(_cv(best))}"
    if best.holdout_auc is None:
        return (
            f"{found}. Picking the best of several flatters that figure, and there is no "
            "holdout AUC to check it."
        )
    return (
        f"{found}. Picking the best flatters that figure, but not its holdout AUC of "
        f"{with_interval(_holdout(best))}."
    )


def href(path: str) -> str:
    """Quoting also keeps a folder's name from being read as a scheme, such as javascript:."""
    return quote(path)


def panels(board: ScoreboardFindings, links: Mapping[str, str]) -> list[Panel]:
    finished = [row for row in board.rows if row.best_model]
    names = [row.evaluator for row in finished]
    rows = charts.Rows("table", names, [*map(shortened, names)])
    return [
        _tables_panel(board, links),
        _wide(
            "best",
            "Each table’s best model",
            "Tables whose 95% intervals overlap much cannot be ranked with confidence; "
            "colours are the models.",
            _best(finished, rows),
        ),
        _wide(
            "grid",
            "Every model on every table",
            "Cross-validated AUCs, on the same samples and folds.",
            _grid(finished, rows),
        ),
    ]


def _tables_panel(board: ScoreboardFindings, links: Mapping[str, str]) -> Panel:
    guide = (
        "Each table by its best model in cross-validation, where sensitivity and specificity also come "
        "from; a name opens that table’s own report."
    )
    table = _table(board, links)
    if _ABOVE_HEALTHY in table.header:
        guide += f" “{_ABOVE_HEALTHY}” is read off the curve. {OFF_THE_CURVE}"
    return _wide("tables", "Feature tables", guide, table)


def _wide(key: str, title: str, guide: str, body: Figure | TextTable) -> Panel:
    return Panel(key, title, guide, [View(body)], is_wide=True)


def _cv(row: ScoreboardRow) -> Estimate:
    return Estimate(row.best_auc, row.best_auc_ci_lower, row.best_auc_ci_upper)


def _holdout(row: ScoreboardRow) -> Estimate:
    return Estimate(row.holdout_auc, row.holdout_auc_ci_lower, row.holdout_auc_ci_upper)


def _model(row: ScoreboardRow) -> Cell:
    if row.best_model is None:
        return Cell("failed", hint=row.error_detail or "")
    record = record_of(row.best_model)
    others = "another model failed" if row.status == "PARTIAL" else ""
    return Cell(record.title, others, hint=row.error_detail or "", colour=Pen.numbered(record.pen).colour)


def _table(board: ScoreboardFindings, links: Mapping[str, str]) -> TextTable:
    columns: dict[str, list[Cell | str]] = {
        "Table": [
            Cell(shortened(row.evaluator), full=row.evaluator, link=href(links.get(row.evaluator, "")))
            for row in board.rows
        ],
        "Best model": [*map(_model, board.rows)],
        "Features": [f"{row.n_features:,}" for row in board.rows],
        "Cross-validated AUC": [Cell.of(_cv(row)) for row in board.rows],
        "Holdout AUC": [Cell.of(_holdout(row)) for row in board.rows],
        "Sensitivity": [percent(row.sensitivity) for row in board.rows],
        "Specificity": [percent(row.specificity) for row in board.rows],
    }
    if any(row.sens_at_100spec_healthy is not None for row in board.rows):
        columns[_ABOVE_HEALTHY] = [percent(row.sens_at_100spec_healthy) for row in board.rows]
    return TextTable(list(columns), list(zip(*columns.values(), strict=True)), n_text_columns=2)


def _best(finished: list[ScoreboardRow], rows: charts.Rows) -> Figure:
    colours = [_model(row).colour for row in finished]
    series = [
        charts.Series(title, Pen("muted", symbol=STAGE_SYMBOLS[stage]), estimates, colours)
        for stage, title, pick in (("cv", "Cross-validation", _cv), ("holdout", "Holdout", _holdout))
        for estimates in [[*map(pick, finished)]]
        if any(one.value is not None for one in estimates)
    ]
    return charts.forest(rows, series, charts.AUC, with_text=True)


def _grid(finished: list[ScoreboardRow], rows: charts.Rows) -> Figure:
    models = list(dict.fromkeys(name for row in finished for name in row.aucs))
    titles = [record_of(name).title for name in models]
    aucs = [[row.aucs.get(name) for name in models] for row in finished]
    return charts.auc_matrix(rows, charts.Rows("", titles, titles), aucs, "hue0")
