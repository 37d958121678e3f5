"""Parts of stored results that have the right type, and that the other parts show to be incomplete."""

from collections.abc import Iterator
from math import comb, isclose

from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.results.models import Explanation, ModelResult
from fewmark.evaluation.results.signature import SignatureResult

Checks = Iterator[tuple[str, object]]  # a place, and something that is true if it is whole


def incomplete_parts(found: Findings) -> list[str]:
    """A report would leave these out without a word, or draw them wrongly."""
    return [place for place, is_whole in _of_findings(found) if not is_whole]


def _of_findings(found: Findings) -> Checks:
    n_stages = 2 if found.cohort.holdout and found.kind != "validation" else 1
    yield "comparisons", len(found.comparisons) == n_stages * comb(len(found.models), 2)
    yield "settings.models", found.kind != "features" or found.settings["models"]
    yield "cohort.actions", found.kind != "features" or found.cohort.actions
    yield "confounders", found.confounders or all(one.kind != "confounder" for one in found.cautions)
    for name, model in found.models.items():
        yield from ((f"models.{name}.{place}", check) for place, check in _of_model(model, found))
    for table in found.subgroups:
        yield (
            "subgroups",
            (groups := table.groups + table.holdout_groups) and all(one.models for one in groups),
        )
    if found.signature_result:
        for place, check in _of_signature(found.signature_result, found):
            yield f"signature_result.{place}", check


def _of_model(model: ModelResult, found: Findings) -> Checks:
    yield "fold_aucs", len(model.fold_aucs) == found.cohort.n_folds or found.cohort.n_folds == 1
    for stage, performance in (("cv", model.cv), ("holdout", model.holdout)):
        if performance:
            yield f"{stage}.on_curve", performance.on_curve or "on_curve" in performance.undefined
            n_locked = len(found.targets)
            is_lockable = (
                found.kind == "features"
                and performance.headline
                and performance.roc
                and None not in model.fold_aucs
            )
            yield f"{stage}.locked", len(performance.locked) == n_locked or not is_lockable
    if model.explanation:
        yield "explanation", _is_whole(model.explanation)


def _is_whole(explanation: Explanation) -> bool:
    if bool(explanation.effects) != bool(explanation.mean_abs):
        return False
    for waterfall in explanation.waterfalls:
        total = waterfall.base + sum(step.contribution for step in waterfall.steps) + waterfall.rest
        if not isclose(total, waterfall.output, rel_tol=1e-3, abs_tol=1e-3):
            return False
    return True


def _of_signature(result: SignatureResult, found: Findings) -> Checks:
    n_samples = len(found.samples.ids)
    yield "features", all(one.values is None or len(one.values) == n_samples for one in result.features)
    if found.kind == "validation":
        return
    yield "family.members", all(member.coefficients for member in result.family.members)
    yield "fold_signatures", len(result.fold_signatures) == found.cohort.n_folds
    yield "fold_frequencies", result.fold_frequencies
    yield "by_size", all(size.fold_aucs for size in result.by_size)
