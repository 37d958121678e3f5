"""Notebook display. It is attached here because results must not depend on the report."""

from fewmark.evaluation import Evaluation, Scoreboard


def enable() -> None:
    for kind, show in ((Evaluation, _evaluation_html), (Scoreboard, _scoreboard_html)):
        setattr(kind, "_repr_html_", show)  # noqa: B010 - the attribute is not declared there


def _evaluation_html(evaluation: Evaluation) -> str:
    from fewmark.report import summary_html

    return summary_html(evaluation)


def _scoreboard_html(board: Scoreboard) -> str:
    shown = ["evaluator", "status", "n_features", "best_model", "best_auc", "holdout_auc", "auc_drop"]
    return board.table()[shown].to_html(index=False, float_format="{:.3f}".format, na_rep="")
