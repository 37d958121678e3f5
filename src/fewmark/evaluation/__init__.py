"""Tasks and where they run, ablation, comparison, explanation and typed results."""

from typing import TYPE_CHECKING

from fewmark._lazy import lazy_exports

if TYPE_CHECKING:
    from fewmark.evaluation.one_table import evaluate_cohort as evaluate_cohort
    from fewmark.evaluation.results.evaluation import Evaluation as Evaluation
    from fewmark.evaluation.results.scoreboard import Scoreboard as Scoreboard
    from fewmark.evaluation.scores import evaluate_scores as evaluate_scores
    from fewmark.evaluation.several_tables import evaluate_cohorts as evaluate_cohorts

__getattr__, __all__ = lazy_exports(
    {
        "fewmark.evaluation.one_table": ["evaluate_cohort"],
        "fewmark.evaluation.results.evaluation": ["Evaluation"],
        "fewmark.evaluation.results.scoreboard": ["Scoreboard"],
        "fewmark.evaluation.scores": ["evaluate_scores"],
        "fewmark.evaluation.several_tables": ["evaluate_cohorts"],
    }
)
