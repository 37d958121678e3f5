"""Every kind of model, as one record each, and those that a run asks for."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from fewmark.errors import FewmarkError, listed
from fewmark.models import boosted, contributions, estimators, penalised
from fewmark.models.formulas import FormulaModel
from fewmark.models.learned import Estimator
from fewmark.models.record import Model
from fewmark.models.rival import OtherOutcomes, Rival
from fewmark.outcomes.protocols import Linked, Outcome
from fewmark.settings import Settings
from fewmark.settings.evaluation import EvaluationSettings
from fewmark.settings.foundation import FOUNDATION_MODELS

# Names of the results that are built on other models or on annotations.
COVARIATES, COMBINED, STACKED, BEST_SINGLE = "covariates", "signature_covariates", "stacked", "best_single"
CLINICAL = "clinical"
BASELINES = (COVARIATES, COMBINED, CLINICAL)  # which are never the best model, or the rival
_SPARE_PEN = 22


@dataclass(frozen=True, kw_only=True)
class FoundationModel(Rival):
    is_foundation: bool = True

    def configured(self, settings: Settings, is_local: bool) -> Self:
        from fewmark.models.foundation import check_available

        options = settings.foundation
        if is_local:  # on a cluster it is the workers that need the packages and the weights
            check_available(self.name, options)
        fit = partial(estimators.foundation, self.name, options)
        return replace(
            self,
            fit=fit,
            most_features=options.max_gpu_features,
            is_explained=options.shap and bool(self.explain),
        )


@dataclass(frozen=True, kw_only=True)
class Lasso(Rival):
    def configured(self, settings: Settings, is_local: bool) -> Self:
        fit = partial(penalised.lasso, settings.signature.max_features)
        return replace(super().configured(settings, is_local), fit=fit)


def _foundation(name: str, title: str, phrase: str, pen: int) -> FoundationModel:
    return FoundationModel(
        name=name,
        title=title,
        phrase=phrase,
        description=phrase,
        pen=pen,
        packages=("torch", name.removesuffix("_ft")),
        fit=partial(estimators.foundation, name, None),
        explain=contributions.by_sampling,
        other_outcomes=OtherOutcomes(("classes",)),
    )


SIGNATURE = FormulaModel(name="signature", title="Signature", phrase="the signature", description="", pen=0)
LOGISTIC = Rival(
    name="lr",
    title="Logistic regression",
    phrase="logistic regression",
    description="logistic regression on standardised features",
    pen=1,
    fit=estimators.logistic,
    imports=("sklearn.linear_model", "sklearn.pipeline"),
    is_balanced=True,
    is_linear=True,
    weigh=estimators.scaled_coefficients,
    importance_title="|Coefficient| of the standardised feature",
    explain=contributions.of_linear_model,
    other_outcomes=OtherOutcomes(()),
)
RIDGE = Rival(
    name="ridge",
    title="Ridge on logs",
    phrase="the ridge",
    description="a least-squares ridge on standardised features (logged where positive and skewed)",
    pen=7,
    fit=penalised.ridge,
    is_calibrated=True,
    is_linear=True,
    weigh=estimators.penalised_weights,
    importance_title=LOGISTIC.importance_title,
    explain=contributions.of_penalised,
)
LASSO = replace(
    Lasso(**vars(RIDGE)),
    name="lasso",
    title="Lasso on logs",
    phrase="the lasso",
    description="a least-squares lasso on standardised features (logged where positive and skewed), "
    "with no more features than a signature may have",
    pen=15,
    imports=("sklearn.linear_model",),
)
# In a comparison the earlier comes first: a formula against the others, the flexible against the simple.
_BUILT_IN = (
    SIGNATURE,
    FormulaModel(
        name="jury",
        title="Jury",
        phrase="the jury",
        description="a jury of near-best signatures",
        pen=4,
        has_jury=True,
        is_explained=False,
    ),
    _foundation("tabicl_ft", "TabICL, fine-tuned", "fine-tuned TabICL", 14),
    _foundation("tabicl", "TabICL", "TabICL", 6),
    _foundation("tabpfn_ft", "TabPFN, fine-tuned", "fine-tuned TabPFN", 13),
    _foundation("tabpfn", "TabPFN", "TabPFN", 5),
    Rival(
        name="xgb",
        title="XGBoost",
        phrase="XGBoost",
        description="XGBoost (100 rounds of depth 5, learning rate 0.1, otherwise as in fewmark's manual)",
        pen=3,
        packages=("xgboost", "xgboost-cpu"),
        cost=2,
        fit=boosted.of_two_classes,
        is_calibrated=True,
        imports=("xgboost",),
        is_balanced=True,
        is_optional=True,
        weigh=estimators.tree_importances,
        importance_title="Gain",
        explain=contributions.of_boosted_trees,
        other_outcomes=OtherOutcomes(
            fit=boosted.of_other_outcomes,
            description="XGBoost (100 rounds of depth 3, learning rate 0.07, on subsamples)",
        ),
    ),
    Rival(
        name="rf",
        title="Random forest",
        phrase="the random forest",
        description="a random forest (100 trees of depth 5)",
        pen=2,
        cost=1,
        fit=estimators.forest,
        is_calibrated=True,
        imports=("fewmark.models.forest",),
        is_balanced=True,
        weigh=estimators.tree_importances,
        importance_title="Gini importance",
        explain=contributions.of_forest,
        explain_imports=("fewmark.models._shap",),
        other_outcomes=OtherOutcomes(
            ("classes", "number"), estimators.deep_forest, description="a random forest (100 deep trees)"
        ),
    ),
    RIDGE,
    LASSO,
    LOGISTIC,
)
MODELS: dict[str, Model] = {model.name: model for model in _BUILT_IN}


def record_of(name: str, estimator: Estimator = None) -> Model:
    """A name that is not built in is that of a user's own estimator."""
    return MODELS.get(name) or Rival(
        name=name,
        title=name,
        phrase=name,
        description=f"a model of our own choice ({name})",
        pen=_SPARE_PEN,
        fit=partial(estimators.users_own, estimator),
        is_thread_safe=False,
    )


def requested_models(settings: Settings, outcome: Outcome | None = None) -> list[Model]:
    """Each model that the settings ask for, once, in their order, made for the outcome."""
    if not isinstance(outcome, Linked):
        return _named_models(settings, may_predict=False)
    is_default = settings.evaluation.models == EvaluationSettings.models
    if is_default:
        names = (SIGNATURE.name, RIDGE.name, LASSO.name, "rf", "xgb")
        suited = tuple(name for name in names if MODELS[name].suited(outcome))
        settings = replace(settings, evaluation=replace(settings.evaluation, models=suited))
    models = {one.name: one.suited(outcome) for one in _named_models(settings, len(outcome.views) == 1)}
    if idle := [name for name, model in models.items() if model is None]:
        raise FewmarkError(f"The model {listed(idle)} cannot be used for {outcome.words}")
    return list(filter(None, models.values()))


def _named_models(settings: Settings, may_predict: bool) -> list[Model]:
    foundation = settings.foundation.gpu_models or (FOUNDATION_MODELS if settings.foundation.gpu else ())
    if unknown := [name for name in foundation if name not in FOUNDATION_MODELS]:
        raise FewmarkError(
            f"gpu_models should be among {', '.join(FOUNDATION_MODELS)}; got {listed(unknown)}"
        )
    models: dict[str, Model] = {}
    for entry in (*settings.evaluation.models, *foundation):
        if isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[0], str):
            name, estimator = entry
            _check_own(
                name,
                estimator,
                taken=[*models, *MODELS, *BASELINES, STACKED, BEST_SINGLE],
                may_predict=may_predict,
            )
            models[name] = record_of(name, estimator)
        elif isinstance(entry, str) and entry in MODELS:
            models[entry] = MODELS[entry]
        else:
            known = ", ".join(sorted(MODELS))
            raise FewmarkError(
                f"models should be among {known}, or pairs of (name, estimator); got {entry!r}"
            )
    if not models:
        raise FewmarkError("models should name at least one model; got none")
    return list(models.values())


def _check_own(name: str, estimator: Estimator, taken: list[str], may_predict: bool) -> None:
    """Its name becomes that of a file, and part of the results' keys."""
    if not re.fullmatch(r"\w[\w .+-]{0,59}", name):
        raise FewmarkError(f"A model's name should be a few letters, digits or underscores; got {name!r}")
    if name.casefold() in map(str.casefold, taken):
        raise FewmarkError(f"The model name {name!r} is taken; give your estimator another")
    methods = ("predict_proba", "decision_function", *(["predict"] if may_predict else []))
    can_score = any(hasattr(estimator, method) for method in methods)
    if isinstance(estimator, type) or not (can_score and hasattr(estimator, "get_params")):
        raise FewmarkError(
            f"The model {name!r} should be a scikit-learn classifier with predict_proba or "
            f"decision_function, such as SVC(); got {estimator!r}"
        )
