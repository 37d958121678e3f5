"""Settings of the evaluation."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, Lt

from fewmark.settings.declare import Count, FoldCount, OpenShare, PositiveCount, setting

SelectionMethod = Literal["none", "mrmr", "mutual_info", "hybrid_union", "boruta_shap"]


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings:
    models: tuple[Any, ...] = setting(
        ("signature", "lr", "ridge", "rf", "xgb"),
        "Models to evaluate: signature, jury, lr, ridge, lasso, rf, xgb, tabpfn, tabpfn_ft, tabicl, "
        "tabicl_ft. In Python also your own, as (name, estimator).",
    )
    folds: FoldCount = setting(5, "Cross-validation folds; fewer where the smaller class requires it.")
    holdout: Annotated[float, Ge(0), Lt(1)] = setting(0.2, "Share of subjects held out; 0 for none.")
    prevalence: OpenShare | None = setting(None, "Prevalence to give PPV, NPV and net benefit at.")
    selection: SelectionMethod = setting(
        "none", "Feature selection inside each fold, for every model but the signature and the jury."
    )
    top_percentile: Annotated[float, Gt(0), Le(100)] = setting(10.0, "Percent of features that it keeps.")
    run_ablation: bool = setting(False, "Choose among groups of features by nested cross-validation.")
    repeats: PositiveCount = setting(1, "Times to run the cross-validation, each on new folds.")
    permutations: Count = setting(0, "Runs on shuffled labels, to test the whole procedure; 0 for none.")
    stack: bool = setting(True, "With several feature tables, add a model stacked on all of them.")
    explain: bool | None = setting(None, "Explain each model. On in a whole run, off in evaluate().")
    shap_samples: PositiveCount = setting(500, "Most samples explained.")
    feature_qc: bool | None = setting(
        None, "Statistics of each feature. On in a whole run, off in evaluate()."
    )
