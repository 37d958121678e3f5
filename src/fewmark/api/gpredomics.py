"""A gpredomics param.yaml in fewmark's options."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

from fewmark.errors import FewmarkError
from fewmark.settings.evaluation import EvaluationSettings

Rule = tuple[str, Callable[[Any], Any]]

_SECTIONS = {
    "general",
    "data",
    "cv",
    "importance",
    "voting",
    "ga",
    "beam",
    "mcmc",
    "aco",
    "sa",
    "ils",
    "lasso",
}
_SEARCHES = {"ga": "genetic", "beam": "beam", "sa": "anneal", "ils": "anneal"}
_ALGORITHMS = {*_SEARCHES, "mcmc", "aco", "lasso"}
_NAMES = {
    "binary": "bin",
    "ternary": "ter",
    "prevalence": "prev",
    "student_t": "studentt",
    "blaise": "wald_continuity",
    "limitedexhaustive": "exhaustive",
    "combinatorial": "exhaustive",
    "parallelforward": "forward",
    "incremental": "forward",
}
_FILES = {
    "data.X": "features",
    "data.y": "samples",
    "data.Xtest": "test_features",
    "data.ytest": "test_samples",
}
_ABOUT_FILES = {*_FILES, "data.features_in_rows"}


def _name(value: str) -> str:
    return _NAMES.get(value.strip().lower(), value.strip().lower())


def _share(percent: str) -> float:
    return float(percent) / 100


def _is_true(value: str) -> bool:
    return {"true": True, "false": False}[value.lower()]


def _models(vote: str) -> list[str]:
    first, *others = EvaluationSettings.models
    return [str(name) for name in (first, *(["jury"] if _is_true(vote) else []), *others)]


def _same(section: str, *keys: str, **renamed: str) -> dict[str, Rule]:
    return {
        f"{section}.{key}": (option, str)
        for key, option in (dict(zip(keys, keys, strict=True)) | renamed).items()
    }


_SIZES = {"k_min": "min_features", "kmin": "min_features", "k_max": "max_features", "kmax": "max_features"}
_RULES: dict[str, Rule] = {
    **{key: (option, str) for key, option in _FILES.items()},
    **_same("general", "k_penalty", "fr_penalty", "bias_penalty", thread_number="jobs", fit="fit_metric"),
    **_same(
        "general", *(f"threshold_ci_{end}" for end in ("penalty", "alpha", "n_bootstrap", "frac_bootstrap"))
    ),
    **_same("general", epsilon="datatype_epsilon", data_type_epsilon="datatype_epsilon"),
    **_same(
        "general", user_penalties_weight="feature_penalty", user_feature_penalties_weight="feature_penalty"
    ),
    "general.seed": ("seed", lambda value: int(value) % 2**32),
    "general.language": ("languages", lambda value: [_name(word) for word in value.split(",")]),
    "general.data_type": ("data_types", lambda value: [_name(word) for word in value.split(",")]),
    **_same("data", "feature_annotations", "max_features_per_class", holdout_ratio="holdout"),
    **_same("data", feature_minimal_feature_value="min_mean", feature_maximal_adj_pvalue="max_adjusted_p"),
    **_same("data", feature_minimal_log_abs_bayes_factor="min_log_bayes_factor"),
    "data.features_in_rows": ("features_in", lambda value: "rows" if _is_true(value) else "columns"),
    "data.inverse_classes": ("positive", lambda value: ["0"] if _is_true(value) else []),
    "data.feature_selection_method": ("preselection", _name),
    "data.feature_minimal_prevalence_pct": ("min_prevalence", _share),
    **_same("cv", "overfit_penalty", inner_folds="overfit_folds", outer_folds="folds"),
    **_same("cv", cv_best_models_ci_alpha="family_alpha"),
    "cv.cv_fbm_ci_method": ("family_interval", _name),
    **_same("ga", "population_size", max_epochs="generations", max_age_best_model="patience", **_SIZES),
    **{
        f"ga.{key}_pct": (key, _share)
        for key in ("select_elite", "select_niche", "select_random", "mutated_children")
    },
    **_same(
        "beam", k_start="min_features", k_stop="max_features", max_nb_of_models="beam_max_models", **_SIZES
    ),
    "beam.method": ("beam_method", _name),
    **_same(
        "sa",
        "initial_temperature",
        min_temperature="final_temperature",
        max_iterations="anneal_steps",
        **_SIZES,
    ),
    **_same("ils", **_SIZES),
    "voting.vote": ("models", _models),
    "voting.method": ("jury_method", _name),
    **_same("voting", method_threshold="jury_threshold", min_perf="jury_min_performance"),
    "voting.threshold_windows_pct": ("jury_window", _share),
    "voting.min_diversity": ("jury_min_diversity", _share),
}


def is_param_file(document: dict[Any, Any]) -> bool:
    return any(isinstance(document.get(section), dict) for section in _SECTIONS)


def translate(
    document: dict[Any, Any], usable: Collection[str], *, has_features: bool
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The options, and for each reason the keys that are not used."""
    flat = {
        f"{section}.{key}" if key else section: value
        for section, keys in document.items()
        for key, value in (keys if isinstance(keys, dict) else {"": keys}).items()
    }
    algorithm = str(flat.get("general.algo", "ga"))
    options: dict[str, Any] = {"unlabelled": ["2"]}
    if algorithm in _SEARCHES:
        options["search"] = _SEARCHES[algorithm]
        flat.pop("general.algo", None)
    unused = defaultdict(list)
    for key, value in flat.items():
        if reason := _why_unused(key, algorithm, usable, has_features):
            unused[reason].append(key)
        elif value not in ("", "null", "~"):
            options[_RULES[key][0]] = _converted(key, value)
    return options, dict(unused)


def _why_unused(key: str, algorithm: str, usable: Collection[str], has_features: bool) -> str | None:
    if key.split(".")[0] in _ALGORITHMS - {algorithm}:
        return f"Not used, as general.algo is {algorithm}"
    if key not in _RULES:
        return "No counterpart in fewmark"
    if has_features and key in _ABOUT_FILES:
        return "Not used, as a feature table was given"
    return None if _RULES[key][0] in usable else "Not used by this command"


def _converted(key: str, value: Any) -> Any:
    try:
        return _RULES[key][1](value)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise FewmarkError(f"{key} cannot be {value!r}") from None
