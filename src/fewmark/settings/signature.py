"""Settings of the signature, its fitness, its preselection and its threshold interval."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Gt, Le, MinLen

from fewmark.errors import FewmarkError, listed
from fewmark.settings.declare import (
    Count,
    FoldCount,
    OpenShare,
    Positive,
    PositiveCount,
    Share,
    Weight,
    setting,
)

Language = Literal["bin", "ter", "ratio", "pow2"]
DataType = Literal["points", "raw", "prev", "log", "zscore", "rank", "cut"]
FitMetric = Literal["auc", "sensitivity", "specificity", "g_mean", "mcc", "f1_score"]
Preselection = Literal["wilcoxon", "studentt", "bayesian_fisher"]
Normalize = Literal["auto", "total", "none"]
Missing = Literal["auto", "absent", "low", "unknown"]
BinomialInterval = Literal["wilson", "wald", "wald_continuity", "agresti_coull", "clopper_pearson"]
Targets = Annotated[tuple[Annotated[float, Gt(0), Le(1)], ...], MinLen(1)]

SEARCHES = ("auto", "genetic", "beam", "anneal")
FEWEST_REPLICATES = 100
TWO_CLASS_SETTINGS = (
    *("languages", "specificity", "sensitivity", "fit_metric", "fr_penalty", "bias_penalty"),
    *("overfit_penalty", "threshold_ci_n_bootstrap", "preselection", "max_features_per_class"),
)


@dataclass(kw_only=True, eq=False, repr=False)
class SignatureSettings:
    search: Any = setting("auto", "The search strategy: auto, genetic, beam or anneal (simulated annealing).")
    max_features: PositiveCount = setting(20, "The largest number of features that the signature may have.")
    min_features: PositiveCount = setting(1, "The smallest number of features that the signature may have.")
    languages: Annotated[tuple[Language, ...], MinLen(1)] | None = setting(
        None,
        "Search for a formula of these kinds in place of a points card: bin (a sum), ter (a sum with "
        "signs), ratio (one sum over another) or pow2 (weights that are powers of two).",
    )
    data_types: Annotated[tuple[DataType, ...], MinLen(1)] | None = setting(
        None,
        "The forms in which values may enter the score: points, raw, prev (present or absent), log, zscore, "
        "rank or cut (above or below a cut point). By default the auto search makes a points card, and the "
        "other searches use the forms that suit the data.",
    )
    specificity: Targets | None = setting(
        None,
        "The specificity, such as 0.95, that the threshold is set to reach. It may be repeated; the "
        "signature uses the first, and the search aims at it. By default the threshold maximises Youden's "
        "index, and thresholds for 0.95 and 0.99 are stored beside it. With a stored signature, this picks "
        "one of its thresholds.",
    )
    sensitivity: Targets | None = setting(
        None, "The sensitivity that the threshold is set to reach. It works like specificity, in its place."
    )
    budget: Positive | None = setting(
        None,
        "The most that the signature's features may cost in total. The costs come from the feature "
        "annotations.",
    )
    datatype_epsilon: Positive = setting(
        1e-5,
        "The small number ε above which prev counts a value as present, and which keeps log and ratio "
        "finite.",
    )
    normalize: Normalize = setting(
        "auto",
        "How values are rescaled: auto turns abundance tables into fractions, total divides by each "
        "sample's total, and none leaves them as they are.",
    )
    missing: Missing = setting(
        "auto",
        "What a blank cell means: absent (it counts as 0), low (below the detection limit) or unknown (it "
        "takes the median). With auto, the data decide.",
    )
    abundances: bool | None = setting(
        None,
        "Whether the values are abundances, so that rare features are filtered out. By default this is "
        "recognised.",
    )
    fit_metric: FitMetric = setting(
        "auc",
        "The measure that the search maximises: auc, sensitivity, specificity, g_mean, mcc or f1_score. A "
        "model's fitness is this measure less the penalties.",
    )
    k_penalty: Weight = setting(1e-4, "The fitness that a model loses for each feature that it has.")
    fr_penalty: Weight = setting(
        0.5, "When the search maximises sensitivity or specificity, the weight that the other one gets."
    )
    bias_penalty: Weight = setting(
        0.0, "The weight of the penalty on a sensitivity or a specificity under 0.5."
    )
    overfit_penalty: Weight = setting(
        0.0, "The weight of the penalty on the mean gap between training and validation in inner folds."
    )
    overfit_folds: FoldCount = setting(5, "The number of inner folds that the overfit penalty uses.")
    feature_penalty: Weight = setting(
        1.0,
        "The weight of the features' mean penalty, which comes from the feature annotations. To limit what "
        "a panel costs, give a budget instead.",
    )
    feature_annotations: Any = setting(
        None,
        "A table with one row for each feature, and any of the columns cost, penalty, prior_weight, "
        "require, forbid and group.",
    )
    threshold_ci_n_bootstrap: Count = setting(
        0,
        "The number of bootstrap replicates for an interval around the threshold. Scores inside it are "
        "called undecided. Give 0 for no interval.",
    )
    threshold_ci_alpha: OpenShare = setting(
        0.05, "One minus the confidence level of the threshold's interval."
    )
    threshold_ci_frac_bootstrap: Annotated[float, Gt(0), Le(1)] = setting(
        1.0, "The share of each class that a replicate draws. Under 1, subsampling replaces the bootstrap."
    )
    threshold_ci_penalty: Weight = setting(
        0.5, "The weight of the penalty on the share of samples that are undecided."
    )
    preselection: Preselection = setting(
        "wilcoxon",
        "The test that ranks the features before the search: wilcoxon, studentt or bayesian_fisher.",
    )
    min_prevalence: Share | None = setting(
        None,
        "An abundance is kept only if it is present in this share of a class. By default that is 0.1, or 30 "
        "samples if that is fewer.",
    )
    min_mean: Weight | None = setting(
        None,
        "An abundance is kept only if its mean fraction in a class reaches this. By default that is 0.0001, "
        "or 0.2 divided by the number of features if that is lower.",
    )
    max_adjusted_p: Share = setting(
        1.0, "The largest Benjamini-Hochberg adjusted p-value that a feature may have. Give 1 for no limit."
    )
    min_log_bayes_factor: Weight = setting(
        0.0,
        "With bayesian_fisher, the smallest absolute log10 Bayes factor that a feature may have. Give 0 for "
        "no limit.",
    )
    max_features_per_class: Count = setting(
        0, "The largest number of features that the preselection keeps for each class. Give 0 for no limit."
    )
    calibration_folds: Count = setting(
        3,
        "The number of extra searches, each on a part of the samples, that calibrate the risks and set the "
        "thresholds. Give 0 to skip them. With a specificity or a sensitivity, at least 5 are made.",
    )
    family_size: PositiveCount = setting(
        100, "The largest number of models in the family, which holds those nearly as good as the signature."
    )
    family_alpha: OpenShare = setting(
        0.05, "One minus the confidence level of the interval that decides which models join the family."
    )
    family_interval: BinomialInterval = setting(
        "wilson",
        "The kind of binomial interval that decides which models join the family: wilson, wald, "
        "wald_continuity, agresti_coull or clopper_pearson.",
    )


@dataclass(kw_only=True, eq=False, repr=False)
class JurySettings:
    jury_method: Literal["majority", "consensus"] = setting(
        "majority", "How the jury, a vote among the family's models, decides: by majority or by consensus."
    )
    jury_threshold: Share | None = setting(
        None,
        "The share of the votes that decides. By default it is 0.5 for a majority and 0.8 for a consensus. "
        "For a majority, give 0 to learn it from the data.",
    )
    jury_window: Share = setting(
        0.05, "A majority jury abstains when the vote is this near to its threshold."
    )
    jury_min_performance: Share = setting(
        0.5, "The lowest training sensitivity and specificity with which a model may join the jury."
    )
    jury_min_diversity: Share = setting(
        0.1, "The smallest Jaccard distance that two of the jury's models may have."
    )
    jury_max_experts: PositiveCount = setting(51, "The largest number of models in the jury.")


def default_min_prevalence(n_in_smallest_class: int) -> float:
    """A large cohort can judge a rare feature."""
    return min(0.1, 30 / n_in_smallest_class)


def default_min_mean(n_features: int) -> float:
    """A wide table has small shares."""
    return min(1e-4, 0.2 / n_features)


def check_signature_settings(settings: SignatureSettings) -> None:
    """Refuse values that are wrong together, or in a way that a type cannot say."""
    if isinstance(settings.search, str) and settings.search not in SEARCHES:
        raise FewmarkError(f"search should be one of {listed(SEARCHES)}; got {settings.search!r}")
    if settings.min_features > settings.max_features:
        raise FewmarkError(
            f"min_features ({settings.min_features}) is above max_features ({settings.max_features})"
        )
    if settings.specificity and settings.sensitivity:
        raise FewmarkError("Give specificity or sensitivity, not both: a test has one delivered rule")
    if settings.calibration_folds == 1:
        raise FewmarkError("calibration_folds should be 0, or 2 or more; got 1")
    if 0 < settings.threshold_ci_n_bootstrap < FEWEST_REPLICATES:
        raise FewmarkError(
            f"threshold_ci_n_bootstrap should be 0, or {FEWEST_REPLICATES} or more; "
            f"got {settings.threshold_ci_n_bootstrap}"
        )
