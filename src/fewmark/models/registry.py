"""The models by name."""

import logging
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.errors import FewmarkError, listed
from fewmark.models.foundation import FOUNDATION_MODELS, FoundationClassifier, check_available
from fewmark.settings import Settings

FORMULA_MODELS = ("signature", "jury")
WEIGHTED_MODELS = ("lr", "rf", "xgb")
MODELS = (*FORMULA_MODELS, *WEIGHTED_MODELS, *FOUNDATION_MODELS)
log = logging.getLogger(__name__)


def requested_models(settings: Settings) -> list[str]:
    """Each model that the settings ask for, once, in their order."""
    foundation = settings.foundation.gpu_models or (FOUNDATION_MODELS if settings.foundation.gpu else ())
    for option, names, known in (
        ("models", settings.evaluation.models, MODELS),
        ("gpu_models", foundation, FOUNDATION_MODELS),
    ):
        if unknown := [name for name in names if name not in known]:
            raise FewmarkError(f"{option} should be among {', '.join(known)}; got {listed(unknown)}")
    if not (names := (*settings.evaluation.models, *foundation)):
        raise FewmarkError("models should name at least one model; got none")
    return list(dict.fromkeys(names))


def sort_by_readiness(settings: Settings, is_local: bool) -> tuple[list[str], dict[str, str], dict[str, str]]:
    """The requested models that can run; those that fail, with the remedy; and those that are skipped."""
    ready: list[str] = []
    failed: dict[str, str] = {}
    skipped: dict[str, str] = {}
    for name in requested_models(settings):
        try:
            _load(name, settings, is_local)
            ready.append(name)
        except FewmarkError as error:
            (skipped if name == "xgb" else failed)[name] = str(error)
            log.warning("Going on without %s. %s", name, error)
    return ready, failed, skipped


def baseline(name: str, labels: NDArray[Any], settings: Settings) -> Any:
    """An unfitted one-thread estimator, other than a formula, for training rows with these labels."""
    seed = settings.execution.seed
    if name in FOUNDATION_MODELS:
        return FoundationClassifier(name, settings.foundation, seed)
    return {"lr": _logistic, "rf": _forest, "xgb": _boosted}[name](labels, seed)


def importances(name: str, estimator: Any) -> NDArray[np.float64] | None:
    """Of a fitted baseline's columns: absolute scaled coefficients, Gini importance or gain."""
    if name == "lr":
        return np.abs(estimator[-1].coef_[0])
    return estimator.feature_importances_.astype(np.float64) if name in WEIGHTED_MODELS else None


def _load(name: str, settings: Settings, is_local: bool) -> None:
    """Import on the calling thread, because first imports of one package from several threads can collide."""
    if name in FOUNDATION_MODELS:
        # On a cluster it is the workers, not this machine, that need the packages and the weights.
        if is_local:
            check_available(name, settings.foundation)
    elif name in FORMULA_MODELS:
        from fewmark.search import classifier_from  # noqa: F401
    elif name == "xgb":
        try:
            import_module("xgboost")
        except (ImportError, OSError, ValueError) as error:  # its missing OpenMP library is a ValueError
            raise FewmarkError(f"XGBoost cannot be imported: {str(error).strip()}") from None
    else:
        baseline(name, np.arange(2), settings)


def _logistic(labels: NDArray[Any], seed: int) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(
        StandardScaler(), LogisticRegression(max_iter=1000, class_weight="balanced", random_state=seed)
    )


def _forest(labels: NDArray[Any], seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    leaf = max(1, min(10, len(labels) // 10))
    return RandomForestClassifier(
        n_estimators=100, max_depth=5, min_samples_leaf=leaf, class_weight="balanced", random_state=seed
    )


def _boosted(labels: NDArray[Any], seed: int) -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(
        n_estimators=100,
        max_depth=5,
        learning_rate=0.1,
        scale_pos_weight=float(np.sum(labels == 0) / np.sum(labels == 1)),
        eval_metric="logloss",
        n_jobs=1,
        random_state=seed,
    )
