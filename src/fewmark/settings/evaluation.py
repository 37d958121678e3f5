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
        "The models to evaluate, from signature, jury, lr (logistic regression), ridge, lasso, rf (random "
        "forest), xgb (XGBoost), tabpfn, tabpfn_ft, tabicl and tabicl_ft. In Python you can add your own, "
        "as (name, estimator).",
    )
    folds: FoldCount = setting(
        5, "The number of cross-validation folds. Fewer are used if the smaller class is too small for them."
    )
    holdout: Annotated[float, Ge(0), Lt(1)] = setting(
        0.2, "The share of subjects that is held out for a final test. Give 0 for no holdout."
    )
    prevalence: OpenShare | None = setting(
        None, "The prevalence at which the predictive values (PPV and NPV) and the net benefit are given."
    )
    selection: SelectionMethod = setting(
        "none",
        "How features are selected inside each fold, for every model but the signature and the jury: none, "
        "mrmr, mutual_info, hybrid_union or boruta_shap.",
    )
    top_percentile: Annotated[float, Gt(0), Le(100)] = setting(
        10.0, "The percentage of the features that the selection keeps."
    )
    run_ablation: bool = setting(False, "Choose which groups of features to use, by nested cross-validation.")
    repeats: PositiveCount = setting(1, "How many times the cross-validation is run, each time on new folds.")
    permutations: Count = setting(
        0, "How many times the whole procedure is run on shuffled labels, for a permutation test."
    )
    stack: bool = setting(True, "With several feature tables, add a stacked model that combines them all.")
    explain: bool | None = setting(
        None,
        "Show how much each feature contributes to each model. This is on in a run, and off in evaluate().",
    )
    shap_samples: PositiveCount = setting(
        500, "The largest number of samples whose predictions are explained."
    )
    feature_qc: bool | None = setting(
        None, "Report statistics for each feature. This is on in a run, and off in evaluate()."
    )
