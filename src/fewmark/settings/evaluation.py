"""Settings of the evaluation."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Lt

from fewmark.settings.declare import FoldCount, setting


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings:
    models: tuple[str, ...] = setting(("signature", "lr", "rf", "xgb"), "Models to evaluate.")
    folds: FoldCount = setting(5, "Cross-validation folds; fewer where the smaller class requires it.")
    holdout: Annotated[float, Ge(0), Lt(1)] = setting(0.2, "Share of subjects held out; 0 for none.")
