"""What a reader should know before trusting the figures, in plain words."""

from collections.abc import Iterator

from fewmark.errors import listed
from fewmark.evaluation.results.cohort import Caution
from fewmark.evaluation.results.evaluation import Evaluation
from fewmark.evaluation.results.models import COVARIATES, ModelResult

UNSTABLE_STD = 0.05
LARGE_DROP, CLEAR_DROP = 0.1, 0.05
SMALL_CLASS = 10


def cautions(evaluation: Evaluation) -> list[Caution]:
    return [*_missing_models(evaluation), *_cohort(evaluation), *_models(evaluation), *_holdout(evaluation)]


def perfect_features(names: list[str]) -> Iterator[Caution]:
    if names:
        yield Caution(
            "perfect_feature",
            f"The classes are separated almost perfectly by a single feature: {listed(names)}. "
            "It may be the label in disguise; check how it was measured.",
        )


def _missing_models(evaluation: Evaluation) -> Iterator[Caution]:
    for name, reason in evaluation.failed.items():
        yield Caution("failed", f"{name} failed: {reason}", name)
    for name, reason in evaluation.skipped.items():
        yield Caution("skipped", f"{name} was skipped: {reason}", name)


def _cohort(evaluation: Evaluation) -> Iterator[Caution]:
    if flagged := [f"{one.column!r} (AUC {one.auc:.2f})" for one in evaluation.confounders if one.is_flagged]:
        yield Caution(
            "confounder",
            f"The label can be predicted from the annotations alone: {', '.join(flagged)}. Unless such a "
            "column follows from the diagnosis, the models may be detecting it instead of the disease.",
        )
    if evaluation.cohort.n_duplicates:
        unjudged = evaluation.samples.sets.count("duplicate")
        yield Caution(
            "duplicates",
            f"Samples that are exact copies of another: {evaluation.cohort.n_duplicates}. "
            "Copies were treated as one subject, so that none is judged by a model that saw its twin."
            + (f" That takes {unjudged} out of the given test set." if unjudged else ""),
        )


def _models(evaluation: Evaluation) -> Iterator[Caution]:
    best = evaluation.models[evaluation.best_model]
    area = best.cv.auc
    # Folds train on each other's test rows, which on noise can double the variance that the bootstrap sees.
    margin = 1 if evaluation.kind == "scores" else 2**0.5
    if (
        area.value is not None
        and area.low is not None
        and area.value - margin * (area.value - area.low) <= 0.5
    ):
        yield Caution(
            "no_signal", f"Even the best AUC, that of {best.name}, is not clearly above chance (0.5)."
        )
    models = [model for name, model in evaluation.models.items() if name != COVARIATES]
    spreads = {model.name: model.auc_std or 0 for model in models}
    unstable = [f"{name} {spread:.3f}" for name, spread in spreads.items() if spread > UNSTABLE_STD]
    if unstable and evaluation.kind != "scores":
        yield Caution(
            "unstable",
            f"The AUC varies much from fold to fold (standard deviation above {UNSTABLE_STD}: "
            f"{', '.join(unstable)}), so it depends on which samples are drawn.",
        )
    for model in models:
        yield from _drop(model)


def _drop(model: ModelResult) -> Iterator[Caution]:
    held = model.holdout.auc if model.holdout else None
    if model.auc_drop is None or held is None or held.value is None or held.high is None:
        return
    is_clear = held.value + model.auc_drop > held.high
    if model.auc_drop > (CLEAR_DROP if is_clear else LARGE_DROP):
        doubt = "" if is_clear else ", though a holdout of this size can do that by chance"
        fall = f"falls from {model.cv.auc.value:.2f} in cross-validation to {held.value:.2f} on the holdout"
        yield Caution("drop", f"The AUC of {model.name} {fall}{doubt}.", model.name)


def _holdout(evaluation: Evaluation) -> Iterator[Caution]:
    held, best = evaluation.cohort.holdout, evaluation.models[evaluation.best_model]
    if held is None and evaluation.kind != "scores":
        yield Caution("no_holdout", "There is no holdout, so every figure comes from cross-validation.")
    elif held and min(held.cases, held.controls) < SMALL_CLASS:
        sizes = f"cases: {held.cases}, controls: {held.controls}"
        yield Caution("small_holdout", f"The holdout is small ({sizes}), so its figures are rough.")
    for locked in (best.holdout or best.cv).locked[:1]:
        if locked.warning:
            yield Caution("few_controls", locked.warning)
