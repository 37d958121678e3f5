"""A gpredomics param.yaml in fewmark's options."""

import reprlib
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from fewmark.errors import FewmarkError
from fewmark.settings.declare import NO_LIMIT
from fewmark.settings.evaluation import EvaluationSettings

BLANKS = ("", "~", "null")

_SEARCHES = {
    **{"ga": "genetic", "beam": "beam", "sa": "anneal", "ils": "anneal"},
    **dict.fromkeys(("mcmc", "aco", "lasso"), "auto"),
}
_SECTIONS = ("general", "data", "cv", "importance", "voting", "gpu", *_SEARCHES)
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
_ABOUT_FILES = ("data.X", "data.y", "data.Xtest", "data.ytest", "data.features_in_rows")
_FILTERS = ("data.feature_minimal_prevalence_pct", "data.feature_minimal_feature_value")


class Counterpart(NamedTuple):
    option: str
    default: str | None = None  # gpredomics' own, as a file would give it
    convert: Callable[[str], Any] = str


class Translation(NamedTuple):
    options: dict[str, Any]
    keys: dict[str, str]  # the key that each option comes from
    remarks: dict[str, list[str]]  # the keys that each remark is about


def _name(value: str) -> str:
    return _NAMES.get(value.strip().lower(), value.strip().lower())


def _names(value: str) -> list[str]:
    return [_name(word) for word in value.split(",")]


def _share(percent: str) -> float:
    if not 0 <= float(percent) <= 100:
        raise ValueError(percent)
    return float(percent) / 100


def _is_true(value: str) -> bool:
    return {"true": True, "false": False}[value.lower()]


def _fewest(value: str) -> int:
    return int(value) or 1


def _most(value: str) -> int:
    return int(value) or NO_LIMIT


def _models(vote: str) -> list[str]:
    models = [str(name) for name in EvaluationSettings.models]
    if _is_true(vote):
        models.insert(1, "jury")
    return models


def _sizes(section: str, fewest: str = "k_min", most: str = "k_max") -> dict[str, Counterpart]:
    return {
        **{f"{section}.{key}": Counterpart("min_features", None, _fewest) for key in ("kmin", "k_min")},
        **{f"{section}.{key}": Counterpart("max_features", None, _most) for key in ("kmax", "k_max")},
        f"{section}.{fewest}": Counterpart("min_features", "1", _fewest),
        f"{section}.{most}": Counterpart("max_features", "200", _most),
    }


# Where a file gives several keys of one option, the last of them here wins, as it does in gpredomics.
COUNTERPARTS = {
    "general.algo": Counterpart("search", "ga", lambda value: _SEARCHES[value.lower()]),
    "general.seed": Counterpart("seed", "4815162342", lambda value: int(value) % 2**32),
    "general.thread_number": Counterpart("jobs", "1"),
    "general.language": Counterpart("languages", "binary", _names),
    "general.data_type": Counterpart("data_types", "raw", _names),
    "general.epsilon": Counterpart("datatype_epsilon"),
    "general.datatype_epsilon": Counterpart("datatype_epsilon"),
    "general.data_type_epsilon": Counterpart("datatype_epsilon", "1e-5"),
    "general.fit": Counterpart("fit_metric", "auc"),
    "general.k_penalty": Counterpart("k_penalty", "0"),
    "general.fr_penalty": Counterpart("fr_penalty", "0"),
    "general.bias_penalty": Counterpart("bias_penalty", "0"),
    "general.threshold_ci_penalty": Counterpart("threshold_ci_penalty", "0.5"),
    "general.threshold_ci_alpha": Counterpart("threshold_ci_alpha", "0.05"),
    "general.threshold_ci_n_bootstrap": Counterpart("threshold_ci_n_bootstrap", "0"),
    "general.threshold_ci_frac_bootstrap": Counterpart("threshold_ci_frac_bootstrap", "1"),
    "general.user_feature_penalties_weight": Counterpart("feature_penalty"),
    "general.user_penalties_weight": Counterpart("feature_penalty", "0"),
    "data.X": Counterpart("features"),
    "data.y": Counterpart("samples"),
    "data.Xtest": Counterpart("test_features"),
    "data.ytest": Counterpart("test_samples"),
    "data.features_in_rows": Counterpart(
        "features_in", "true", lambda value: "rows" if _is_true(value) else "columns"
    ),
    "data.inverse_classes": Counterpart("positive", None, lambda value: ["0"] if _is_true(value) else []),
    "data.holdout_ratio": Counterpart("holdout", "0.2"),
    "data.feature_annotations": Counterpart("feature_annotations"),
    "data.max_features_per_class": Counterpart("max_features_per_class", "0"),
    "data.feature_selection_method": Counterpart("preselection", "wilcoxon", _name),
    "data.feature_minimal_prevalence_pct": Counterpart("min_prevalence", "10", _share),
    "data.feature_minimal_feature_value": Counterpart("min_mean", "0"),
    "data.feature_maximal_adj_pvalue": Counterpart("max_adjusted_p", "0.5"),
    "data.feature_minimal_log_abs_bayes_factor": Counterpart("min_log_bayes_factor", "2"),
    "cv.overfit_penalty": Counterpart("overfit_penalty", "0"),
    "cv.inner_folds": Counterpart("overfit_folds", "5"),
    "cv.outer_folds": Counterpart("folds", "5"),
    "cv.cv_best_models_ci_alpha": Counterpart("family_alpha", "0.05"),
    "cv.cv_fbm_ci_method": Counterpart("family_interval", "wilson", _name),
    "ga.population_size": Counterpart("population_size", "5000"),
    "ga.max_epochs": Counterpart("generations", "200"),
    "ga.max_age_best_model": Counterpart("patience", "10"),
    "ga.select_elite_pct": Counterpart("select_elite", "2", _share),
    "ga.select_niche_pct": Counterpart("select_niche", "0", _share),
    "ga.select_random_pct": Counterpart("select_random", "2", _share),
    "ga.mutated_children_pct": Counterpart("mutated_children", "80", _share),
    **_sizes("ga"),
    "beam.method": Counterpart("beam_method", "LimitedExhaustive", _name),
    "beam.max_nb_of_models": Counterpart("beam_max_models", "10000", _most),
    **_sizes("beam", "k_start", "k_stop"),
    "sa.initial_temperature": Counterpart("initial_temperature", "1"),
    "sa.min_temperature": Counterpart("final_temperature", "0.001"),
    "sa.max_iterations": Counterpart("anneal_steps", "10000"),
    **_sizes("sa"),
    **_sizes("ils"),
    **_sizes("aco"),
    "voting.vote": Counterpart("models", "false", _models),
    "voting.method": Counterpart("jury_method", "Majority", _name),
    "voting.method_threshold": Counterpart("jury_threshold", "0.5", float),
    "voting.threshold_windows_pct": Counterpart("jury_window", "0", _share),
    "voting.min_perf": Counterpart("jury_min_performance", "0.5"),
    "voting.min_diversity": Counterpart("jury_min_diversity", "5", _share),
    "voting.max_experts": Counterpart("jury_max_experts", "0", _most),
}


def is_param_file(document: dict[str, Any]) -> bool:
    return any(isinstance(document.get(section), dict) for section in _SECTIONS)


def translate(document: dict[str, Any], usable: Collection[str], *, has_features: bool) -> Translation:
    """A key that the file omits has the value that gpredomics would give it."""
    written = _flattened(document)
    given = {key: value for key, value in written.items() if value not in BLANKS}
    algorithm = str(given.get("general.algo", "ga")).lower()
    remarks = defaultdict(list)
    for key in written:
        if reason := _why_unused(key, algorithm, usable, has_features):
            remarks[reason].append(key)
    used = [key for key in COUNTERPARTS if not _why_unused(key, algorithm, usable, has_features)]
    keys = {COUNTERPARTS[key].option: key for key in used if COUNTERPARTS[key].default}
    keys |= {COUNTERPARTS[key].option: key for key in used if key in given}
    options = {
        option: _converted(key, given.get(key, COUNTERPARTS[key].default)) for option, key in keys.items()
    }
    options["unlabelled"] = ["2"]
    if any(key in given for key in _FILTERS):
        options["abundances"] = True  # which applies the filters, whatever the values are
    if omitted := [f"{key}={COUNTERPARTS[key].default}" for key in keys.values() if key not in given]:
        remarks["Not given, so as in gpredomics"] = omitted
    if options.get("search") == "auto":
        remarks[f"fewmark has no {algorithm}, and uses its default search"] = ["general.algo"]
    if options.get("jury_threshold") == 0 and options.get("jury_method") == "consensus":
        remark = "Only a majority's threshold is learned, so that of this consensus is 0.8"
        remarks[remark] = ["voting.method_threshold"]
    return Translation(options, keys, dict(remarks))


def _flattened(document: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for section, content in document.items():
        if isinstance(content, dict):
            flat |= {f"{section}.{key}": value for key, value in content.items()}
        else:
            flat[section] = content
    return flat


def _why_unused(key: str, algorithm: str, usable: Collection[str], has_features: bool) -> str | None:
    section = key.partition(".")[0]
    if section in _SEARCHES and section != algorithm:
        return f"Not used, as general.algo is {algorithm}"
    if key not in COUNTERPARTS:
        return "No counterpart in fewmark"
    if has_features and key in _ABOUT_FILES:
        return "Not used, as a feature table was given"
    return None if COUNTERPARTS[key].option in usable else "Not used by this command"


def _converted(key: str, value: object) -> Any:
    with suppress(ValueError, KeyError):
        if isinstance(value, str):
            return COUNTERPARTS[key].convert(value)
    raise FewmarkError(f"{key} cannot be {reprlib.repr(value)}")
