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
    search: Any = setting("auto", "Search strategy: auto, genetic, beam or anneal.")
    max_features: PositiveCount = setting(20, "Most features in the signature.")
    min_features: PositiveCount = setting(1, "Fewest features in the signature.")
    languages: Annotated[tuple[Language, ...], MinLen(1)] | None = setting(
        None, "Languages to search in place of a points card: bin, ter, ratio, pow2."
    )
    data_types: Annotated[tuple[DataType, ...], MinLen(1)] | None = setting(
        None,
        "Data types to search: points, raw, prev, log, zscore, rank, cut. By default a points card, or for "
        "the other searches those that suit the data.",
    )
    specificity: Targets | None = setting(
        None,
        "Specificity to lock a threshold at. May be repeated. The first is the delivered rule, which the "
        "search aims at. By default the rule is Youden's, and 0.95 and 0.99 are locked beside it. With a "
        "stored signature, it picks one of the locked thresholds.",
    )
    sensitivity: Targets | None = setting(None, "Sensitivity to lock a threshold at, in the same way.")
    budget: Positive | None = setting(None, "Most total cost of the panel, from feature_annotations.")
    datatype_epsilon: Positive = setting(1e-5, "The ε of prev, log and ratio.")
    normalize: Normalize = setting(
        "auto", "auto: abundance tables become fractions. total: divide by each sample's total. none: as is."
    )
    missing: Missing = setting(
        "auto",
        "What a blank means. absent: 0. low: below detection. unknown: the median. auto: as the data show.",
    )
    abundances: bool | None = setting(
        None, "Whether the values are abundances, which the filters apply to. By default it is recognised."
    )
    fit_metric: FitMetric = setting("auc", "What the search maximises.")
    k_penalty: Weight = setting(1e-4, "Fitness lost per feature.")
    fr_penalty: Weight = setting(0.5, "Weight of the opposite rate in a sensitivity or specificity fit.")
    bias_penalty: Weight = setting(0.0, "Penalty on a sensitivity or specificity under 0.5.")
    overfit_penalty: Weight = setting(0.0, "Penalty on the mean train-validation gap over inner folds.")
    overfit_folds: FoldCount = setting(5, "Inner folds of overfit_penalty.")
    feature_penalty: Weight = setting(
        1.0, "Weight of the mean penalty of the features. It cannot price a panel; budget does."
    )
    feature_annotations: Any = setting(
        None, "Table with a row per feature and any of: cost, penalty, prior_weight, require, forbid, group."
    )
    threshold_ci_n_bootstrap: Count = setting(0, "Replicates of the threshold interval; 0 for none.")
    threshold_ci_alpha: OpenShare = setting(0.05, "One minus the level of the threshold interval.")
    threshold_ci_frac_bootstrap: Annotated[float, Gt(0), Le(1)] = setting(
        1.0, "Share of each class in a replicate; under 1, subsampling replaces the bootstrap."
    )
    threshold_ci_penalty: Weight = setting(0.5, "Penalty on the share of undecided samples.")
    preselection: Preselection = setting("wilcoxon", "Test that ranks the features before the search.")
    min_prevalence: Share | None = setting(
        None, "Abundances: least share of a class that has a feature; by default 0.1, or 30 samples if fewer."
    )
    min_mean: Weight | None = setting(
        None, "Abundances: least mean fraction in a class; by default 0.0001, or 0.2 / features if lower."
    )
    max_adjusted_p: Share = setting(1.0, "Benjamini-Hochberg cut-off of the preselection; 1 for none.")
    min_log_bayes_factor: Weight = setting(0.0, "Cut-off of bayesian_fisher, as |log10|; 0 for none.")
    max_features_per_class: Count = setting(0, "Most features kept for each class; 0 for no limit.")
    calibration_folds: Count = setting(
        3, "Extra searches that calibrate the risks and lock the thresholds; 0 skips them."
    )
    family_size: PositiveCount = setting(100, "Most models in the family of best models.")
    family_alpha: OpenShare = setting(0.05, "One minus the level of the interval that bounds the family.")
    family_interval: BinomialInterval = setting("wilson", "Binomial interval that bounds the family.")


@dataclass(kw_only=True, eq=False, repr=False)
class JurySettings:
    jury_method: Literal["majority", "consensus"] = setting("majority", "How the jury decides.")
    jury_threshold: Share | None = setting(
        None,
        "Share of votes that decides: 0.5 for majority (0 learns it) and 0.8 for consensus by default.",
    )
    jury_window: Share = setting(0.05, "A majority jury abstains when the vote is this near its threshold.")
    jury_min_performance: Share = setting(0.5, "Lowest training sensitivity and specificity of an expert.")
    jury_min_diversity: Share = setting(0.1, "Lowest Jaccard distance between two experts.")
    jury_max_experts: PositiveCount = setting(51, "Most experts in the jury.")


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
