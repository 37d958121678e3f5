"""What the commands print on standard output."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING

from fewmark.metrics.estimate import Estimate

if TYPE_CHECKING:
    from fewmark.api.fit import Fitted
    from fewmark.api.inspection import Inspection
    from fewmark.api.results import Evaluation, OutcomeEvaluation, Results, Scoreboard
    from fewmark.cohort.plan import Stage
    from fewmark.metrics.difference import Difference
    from fewmark.outcomes.binary.results import Performance


def show_results(results: "Results", out: Path) -> None:
    from fewmark.api.results import Evaluation, OutcomeEvaluation

    if isinstance(results, OutcomeEvaluation):
        _show_outcome(results)
    elif isinstance(results, Evaluation) and results.kind == "validation":
        _show_validation(results)
    elif isinstance(results, Evaluation):
        _show_evaluation(results)
    else:
        _show_scoreboard(results)
    print(f"\nReport: {out / 'report.html'}")


def show_fit(fitted: "Fitted", out: Path) -> None:
    signature, training = fitted.signature, fitted.signature.training
    if fitted.interrupted:
        print("\nInterrupted: this is the best signature so far.")
    print(f"\nSignature of {_features(signature)}, from {fitted.n_evaluated:,} candidates\n{signature}\n")
    if training:
        print(f"Training AUC {training.auc:.3f}. That flatters it: `fewmark run` gives an honest figure.")
    if fitted.test:
        print(*validation_lines(fitted.test, "test samples"), sep="\n")
    print(f"Signature: {out / 'signature.json'}\nCard to print: {out / 'card.html'}")


def validation_lines(found: "Performance", kind: str) -> Iterator[str]:
    n_samples = found.n_samples
    yield f"On {n_samples} {kind}, with 95% intervals:"
    yield f"  AUC          {_explained(found.auc)}"
    if point := found.decided.point if found.decided else found.headline:
        yield f"  Sensitivity  {_explained(point.sensitivity)}, {point.tp} of {point.tp + point.fn} cases"
        yield f"  Specificity  {_explained(point.specificity)}, {point.tn} of {point.tn + point.fp} controls"
    if found.decided and (undecided := found.decided.n_undecided):
        yield f"  Undecided    {undecided} ({undecided / n_samples:.1%}), left out of both rates"
    if found.auc.high is not None and found.auc.high < 0.5:
        yield "The score runs backwards: controls score higher than cases. Check which class is the case."


def show_inspection(inspection: "Inspection") -> None:
    for heading, facts in inspection.facts.items():
        print(heading)
        _print_indented(facts)
    print("To check" if inspection.warnings else "Nothing looks wrong.")
    _print_indented(inspection.warnings)


def _show_evaluation(evaluation: "Evaluation") -> None:
    if signature := evaluation.signature:
        print(f"\nSignature of {_features(signature)}\n{signature}")
    header = ["Model", "AUC (95% CI)" if evaluation.kind == "scores" else "Cross-validated AUC (95% CI)", "n"]
    header += ["Holdout AUC (95% CI)", "n"] if evaluation.cohort.holdout else []
    rows = [[name] for name in evaluation.models]
    for row, model in zip(rows, evaluation.models.values(), strict=True):
        for part in filter(None, (model.cv, model.holdout)):
            row += [_with_interval(part.auc), str(part.n_samples)]
    _print_table(header, [*rows, *([name, "failed"] for name in evaluation.failed)])
    _print_block(f"About {evaluation.lead.name}, with 95% intervals", _answers(evaluation))
    _print_block("Cautions", (caution.text for caution in evaluation.cautions))


def _show_outcome(found: "OutcomeEvaluation") -> None:
    from fewmark.report.outcome_words import answers, stage_titles

    if found.kind == "features" and (signature := found.signature):
        print(f"\nSignature of {_features(signature)}\n{signature}")
    headline = found.measures[0]
    titles = stage_titles(found)
    rows = [
        [name, *(_with_interval(one.estimates[headline.key]) for one in model.stages.values())]
        for name, model in found.models.items()
    ]
    header = [f"{titles[stage]} ({one.n_samples} samples)" for stage, one in found.lead.stages.items()]
    _print_table(
        [f"{headline.title} (95% CI)", *header], [*rows, *([name, "failed"] for name in found.failed)]
    )
    rows = [
        [measure.title, *(_with_interval(one.estimates[measure.key]) for one in found.lead.stages.values())]
        for measure in found.measures[1:]
    ]
    _print_table([f"Of {found.lead.name}", *header], rows)
    _print_block(f"About {found.lead.name}, with 95% intervals", answers(found))
    _print_block("Cautions", (caution.text for caution in found.cautions))


def _show_validation(evaluation: "Evaluation") -> None:
    rows = []
    for name, model in evaluation.models.items():
        assert model.holdout
        point = model.holdout.headline
        rates = [point.sensitivity, point.specificity] if point else []
        rows.append([name, str(model.holdout.n_samples), *map(_with_interval, [model.holdout.auc, *rates])])
    _print_table(["Test", "n", "AUC (95% CI)", "Sensitivity at its own rule", "Specificity"], rows)
    lines = list(_answers(evaluation))
    for name in evaluation.models:
        if gain := evaluation.difference(evaluation.lead.name, name, "holdout"):
            lines.append(f"Its AUC minus that of {name}: {_gain(gain)}")
    features = evaluation.signature_result.features if evaluation.signature_result else []
    verdicts = Counter(one.drift.verdict for one in features if one.drift)
    lines.append(
        f"A feature's direction holds for {verdicts['holds']}, is unclear for {verdicts['unclear']} "
        f"and is reversed for {verdicts['reversed']}"
    )
    _print_block("About the signature, with 95% intervals", lines)
    _print_block("Cautions", (caution.text for caution in evaluation.cautions))


def _gain(gain: "Difference") -> str:
    tested = "" if gain.p_value is None else f", p = {gain.p_value:.2g}"
    return f"{_explained(gain.estimate)}{tested}, on {gain.n_samples} samples"


def _answers(evaluation: "Evaluation") -> Iterator[str]:
    """To what the options asked: the locked thresholds, the left-out studies and the covariates."""
    from fewmark.models.catalogue import CLINICAL, COMBINED, COVARIATES

    lead = evaluation.lead
    places: dict[Stage, str] = {"cv": "in cross-validation", "holdout": "on the holdout"}
    if evaluation.kind == "validation":
        places["holdout"] = "on this cohort"
    for locked in (lead.holdout or lead.cv).locked:
        point, place = locked.point, places["holdout" if lead.holdout else "cv"]
        yield (
            f"Locked for {locked.aim}, {place}: sensitivity "
            f"{_explained(point.sensitivity)}, specificity {_explained(point.specificity)}"
        )
    if studies := evaluation.leave_out:
        transfer = studies.models[lead.name]
        found = zip(transfer.left_out, studies.groups, strict=True)
        if aucs := sorted((one.value, study) for one, study in found if one.value is not None):
            lowest, highest = (f"{value:.3f} ({study})" for value, study in (aucs[0], aucs[-1]))
            mean = f"{transfer.mean_auc:.3f}"
            yield f"Each {studies.column} left out: AUC from {lowest} to {highest}, mean {mean}"
        if pooled := transfer.pooled:
            yield f"Pooled over those: AUC {_with_interval(pooled.estimate)}, I² {pooled.i_squared:.0%}"
    for stage, place in places.items():
        judged = getattr(lead, stage)
        if evaluation.adjust and judged and judged.n_samples and judged.adjusted_auc:
            columns = ", ".join(evaluation.adjust)
            yield f"Adjusted for {columns}, {place}: AUC {_explained(judged.adjusted_auc)}"
        if evaluation.clinical and (gain := evaluation.difference(lead.name, CLINICAL, stage)):
            columns = ", ".join(evaluation.clinical)
            yield f"Against {columns} alone, {place}: a difference in AUC of {_gain(gain)}"
        if gain := evaluation.difference(COMBINED, COVARIATES, stage):
            covariates = ", ".join(evaluation.covariates)
            yield f"Added to the covariates ({covariates}), {place}: a change in AUC of {_gain(gain)}"


def _show_scoreboard(board: "Scoreboard") -> None:
    rows = [
        [
            row.evaluator,
            row.best_model or "failed",
            _with_interval(Estimate(row.best_auc, row.best_auc_ci_lower, row.best_auc_ci_upper)),
            _with_interval(Estimate(row.holdout_auc, row.holdout_auc_ci_lower, row.holdout_auc_ci_upper)),
        ]
        for row in board.rows
    ]
    if board.stacked:
        model = board.stacked.models["stacked"]
        rows.append(
            ["all", model.name, *(_with_interval(part.auc) for part in (model.cv, model.holdout) if part)]
        )
    _print_table(["Table", "Best model", "Cross-validated AUC (95% CI)", "Holdout AUC (95% CI)"], rows)
    best = board.evaluations[board.rows[0].evaluator]
    check = "its holdout AUC is not" if best.cohort.holdout else "there is no holdout to check it"
    print(f"\nThe best of several tables and models has a flattered cross-validated AUC; {check}.")
    _print_block(f"About {best.lead.name} on {board.rows[0].evaluator}, with 95% intervals", _answers(best))
    _print_block("Cautions", board.cautions)


def _features(signature: Sized) -> str:
    return "1 feature" if len(signature) == 1 else f"{len(signature)} features"


def _with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    if estimate.low is None:
        return f"{estimate.value:.3f}"
    return f"{estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"


def _explained(estimate: Estimate) -> str:
    return _with_interval(estimate) + (f" ({estimate.reason})" if estimate.value is None else "")


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines if column < len(line)) for column in range(len(header))]
    print()
    for line in lines:
        print("   ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=False)).rstrip())


def _print_block(heading: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        print(f"\n{heading}")
        _print_indented(lines)


def _print_indented(lines: Iterable[str]) -> None:
    for line in lines:
        print(f"  {line}")
