"""The first screen, as plain words and numbers."""

import re
from dataclasses import dataclass

from fewmark.cohort.plan import Stage
from fewmark.evaluation.results.findings import Findings
from fewmark.metrics.difference import Difference
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint
from fewmark.metrics.pooling import Pooled
from fewmark.models.catalogue import CLINICAL
from fewmark.outcomes.binary.results import Performance
from fewmark.report import wording
from fewmark.report.context import Context
from fewmark.report.parts import Cell
from fewmark.report.wording import counted, decimal, percent, signed, with_interval


@dataclass(frozen=True)
class Gauge:
    """An interval on a short scale. Positions are in percent of its length."""

    value: float
    low: float
    high: float
    colour: str
    labels: tuple[str, str, str]  # of the left end, the middle and the right end


@dataclass(frozen=True)
class Tile:
    """`readings` are the large numbers, by name."""

    title: str
    readings: dict[str, Cell]
    remarks: list[str]
    gauge: Gauge | None = None


@dataclass(frozen=True)
class Summary:
    name: str
    headline: str
    facts: list[str]
    accuracy: Tile
    difference: Tile | None
    operating_point: Tile | None
    cautions: list[str]
    abbreviations: str  # of the models that the cautions name
    studies: Tile | None = None
    adjusted: Tile | None = None
    added_value: Tile | None = None

    @property
    def tiles(self) -> list[Tile]:
        tiles = (
            self.studies,
            self.accuracy,
            self.adjusted,
            self.added_value,
            self.difference,
            self.operating_point,
        )
        return [tile for tile in tiles if tile]


def summarise(context: Context) -> Summary:
    stage = context.stages[0]
    performance = context.judged(stage)[context.lead.name]
    return Summary(
        name=context.evaluation.cohort.name,
        headline=_headline(context, stage, performance),
        facts=_facts(context),
        accuracy=_accuracy(context, stage, performance),
        difference=_difference(context, stage),
        operating_point=_operating_point(context, stage, performance),
        cautions=[caution.text for caution in context.evaluation.cautions],
        abbreviations=_abbreviations(context),
        studies=_studies(context),
        adjusted=_adjusted(context, stage, performance),
        added_value=_added_value(context, stage),
    )


def _abbreviations(context: Context) -> str:
    words = {word for caution in context.evaluation.cautions for word in re.findall(r"\w+", caution.text)}
    named = [name for name in context.evaluation.models if context.is_trained and name in words]
    return "; ".join(
        f"{name}: {context.title(name)}" for name in named if name != context.title(name).lower()
    )


def _headline(context: Context, stage: Stage, performance: Performance) -> str:
    subject = context.title(context.lead.name)
    if context.signature:
        subject = f"A signature of {counted(len(context.signature), 'feature')}"
    elif context.evaluation.kind == "stacked":
        subject = "The stacked model"
    if (studies := context.evaluation.leave_out) and (pooled := _pooled(context)):
        where = f"across {pooled.n_studies} left-out groups by {studies.column}"
        return f"{subject} has a pooled AUC of {decimal(pooled.estimate.value)} {where}"
    samples = performance.n_samples
    where = f"on {counted(samples, 'held-out sample' if stage == 'holdout' else 'sample')}"
    if context.is_validation:
        where = f"on {counted(samples, 'sample')} of a new cohort"
    how = "a cross-validated" if stage == "cv" and context.is_trained else "an"
    return f"{subject} has {how} AUC of {decimal(performance.auc.value)} {where}"


def _facts(context: Context) -> list[str]:
    cohort = context.evaluation.cohort
    everyone, (controls, cases) = cohort.labelled, context.class_titles
    subjects = (
        f" from {counted(everyone.subjects, 'subject')}" if everyone.subjects < everyone.samples else ""
    )
    noun = {"scores": "score", "stacked": "stacked model"}.get(context.evaluation.kind, "feature")
    return [
        counted(everyone.samples, "labelled sample") + subjects,
        f"{cases}: {everyone.cases:,}",
        f"{controls}: {everyone.controls:,}",
        counted(cohort.n_features, noun),
    ]


def _accuracy(context: Context, stage: Stage, performance: Performance) -> Tile:
    lead = context.lead
    remarks = [f"{counted(performance.n_cases, 'case')} and {counted(performance.n_controls, 'control')}."]
    if context.is_validation:
        remarks.append("Nothing was refitted, and no threshold was set.")
    elif stage == "holdout":
        remarks.append(f"{context.stage_title('cv')}: {with_interval(lead.cv.auc)}.")
    elif lead.holdout:
        remarks.append(f"The holdout gives no AUC: {lead.holdout.auc.reason}.")
    if stage == "cv" and context.is_trained:
        remarks.append("Each fold had its own model.")
        if not lead.cv.pooled_auc:
            remarks.append("These results pool the folds, which can bias the AUC and narrows its interval.")
    if lead.permutation:
        remarks.append(
            f"Cross-validation against shuffled labels: {wording.p_statement(lead.permutation.p_value)}."
        )
    if not context.signature and context.evaluation.kind != "stacked" and context.rival:
        flattery = "" if stage == "holdout" else ", which flatters it"
        remarks.append(f"Picked as the best {_picked_on(context)}{flattery}.")
    if context.evaluation.matched:
        remarks.append("Only samples of one matched set are compared.")
    gauge = _gauge(context, performance.auc, 0, 1, ("0", "chance", "1"))
    return Tile(f"AUC {context.where(stage)}", {"": Cell.of(performance.auc)}, remarks, gauge)


def _pooled(context: Context) -> Pooled | None:
    studies = context.evaluation.leave_out
    transfer = studies.models.get(context.lead.name) if studies else None
    return transfer.pooled if transfer else None


def _studies(context: Context) -> Tile | None:
    studies, pooled = context.evaluation.leave_out, _pooled(context)
    if studies is None or pooled is None:
        return None
    transfer = studies.models[context.lead.name]
    aucs = [one.value for one in transfer.left_out if one.value is not None]
    remarks = [
        f"From {decimal(min(aucs))} to {decimal(max(aucs))}, with a mean of {decimal(transfer.mean_auc)}. "
        f"Heterogeneity I² is {pooled.i_squared:.0%}."
    ]
    if reach := wording.interval(pooled.in_a_new_study):
        remarks.append(f"A new {studies.column} may give {reach}.")
    gauge = _gauge(context, pooled.estimate, 0, 1, ("0", "chance", "1"))
    return Tile(f"AUC on an unseen {studies.column}, pooled", {"": Cell.of(pooled.estimate)}, remarks, gauge)


def _adjusted(context: Context, stage: Stage, performance: Performance) -> Tile | None:
    columns = context.evaluation.adjust
    if not columns or performance.adjusted_auc is None:
        return None
    remarks = [f"Among people alike in {wording.joined(columns)}."]
    if stage == "holdout" and (in_cv := context.lead.cv.adjusted_auc) and in_cv.value is not None:
        remarks.append(f"{context.stage_title('cv')}: {with_interval(in_cv)}.")
    gauge = _gauge(context, performance.adjusted_auc, 0, 1, ("0", "chance", "1"))
    return Tile(
        f"Adjusted AUC {context.where(stage)}", {"": Cell.of(performance.adjusted_auc)}, remarks, gauge
    )


def _added_value(context: Context, stage: Stage) -> Tile | None:
    evaluation = context.evaluation
    found = evaluation.difference(context.lead.name, CLINICAL, stage) if evaluation.clinical else None
    if found is None:
        return None
    alone = decimal(context.judged(stage)[CLINICAL].auc.value)
    remarks = [_verdict(found), f"By {wording.joined(evaluation.clinical)} alone, the AUC is {alone}."]
    readings = {"": Cell.of(found.estimate, signed)}
    return Tile(
        "Against the clinical variables alone", readings, remarks, _difference_gauge(context, found.estimate)
    )


def _difference_gauge(context: Context, estimate: Estimate) -> Gauge | None:
    reach = max(0.1, *(round(abs(end or 0) + 0.06, 1) for end in (estimate.low, estimate.high)))
    return _gauge(context, estimate, -reach, reach, ("worse", "equal", "better"))


def _picked_on(context: Context) -> str:
    if context.is_trained:
        return "in cross-validation"
    return "on the development set" if context.evaluation.cohort.holdout else "on these samples"


def _difference(context: Context, stage: Stage) -> Tile | None:
    rival = context.rival
    found = context.evaluation.difference(context.lead.name, rival.name, stage) if rival else None
    if rival is None or found is None:
        return None
    ours, theirs = (context.judged(stage)[model.name] for model in (context.lead, rival))
    here = "on the holdout" if stage == "holdout" else "there"
    picked = f"{context.title(rival.name)}, picked {_picked_on(context)}"
    remarks = [_verdict(found), f"{picked}, has an AUC of {decimal(theirs.auc.value)} {here}."]
    if context.is_validation:
        remarks[1] = f"{context.title(rival.name)} has an AUC of {decimal(theirs.auc.value)}."
    if any(found.n_samples < one.n_samples for one in (ours, theirs)):
        remarks.append(f"The difference is on the {counted(found.n_samples, 'sample')} with both scores.")
    estimate = found.estimate
    role = "best single model" if context.evaluation.kind == "stacked" else "next best"
    against = f"the {'best black box' if context.signature else role}"
    return Tile(
        f"Against {context.title(rival.name) if context.is_validation else against}",
        {"": Cell.of(estimate, signed)},
        remarks,
        _difference_gauge(context, estimate),
    )


def _verdict(difference: Difference) -> str:
    estimate = difference.estimate
    if estimate.low is None or estimate.high is None or difference.p_value is None:
        return f"The paired difference in AUC has no interval: {estimate.reason}."
    p = wording.p_statement(difference.p_value)
    if estimate.low > 0 or estimate.high < 0:
        return f"Its AUC is {'higher' if estimate.low > 0 else 'lower'} on the same samples ({p})."
    return f"No clear difference in AUC ({p}), but a loss of up to {decimal(-estimate.low)} is not ruled out."


def _gauge(
    context: Context, estimate: Estimate, start: float, end: float, labels: tuple[str, str, str]
) -> Gauge | None:
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    value, low, high = (
        round(100 * (number - start) / (end - start), 1)
        for number in (estimate.value, estimate.low, estimate.high)
    )
    return Gauge(value, low, high, context.pen(context.lead.name).colour, labels)


def _operating_point(context: Context, stage: Stage, performance: Performance) -> Tile | None:
    point = performance.headline
    if point is None:
        return None
    readings = {
        f"Sensitivity · {point.tp:,} of {counted(point.tp + point.fn, 'case')}": point.sensitivity,
        f"Specificity · {point.tn:,} of {counted(point.tn + point.fp, 'control')}": point.specificity,
    }
    others = [locked for locked in performance.locked if locked.aim != context.lead.target]
    remarks = [f"The threshold was set {context.rule_phrase}."]
    remarks += [f"With one set for {locked.aim}: {rates(locked.point)}." for locked in others[:1]]
    if decided := performance.decided:
        undecided = f"{counted(decided.n_undecided, 'sample')} ({percent(decided.rejection_rate.value)})"
        remarks.append(f"Leaving {undecided} undecided: {rates(decided.point)}.")
    if at := point.at_prevalence:
        values = f"PPV {with_interval(at.ppv, percent)}, NPV {with_interval(at.npv, percent)}"
        remarks.insert(0, f"At a prevalence of {wording.given_percent(at.prevalence)}: {values}.")
    title = (
        "At the threshold locked before the holdout"
        if stage == "holdout"
        else "At thresholds from the other folds"
    )
    if context.is_validation:
        title = "At the stored threshold"
    return Tile(title, {name: Cell.of(estimate, percent) for name, estimate in readings.items()}, remarks)


def measured_performance(evaluation: Findings) -> list[str]:
    """For the printed card: how the signature did on samples that it was not fitted to."""
    context = Context(evaluation)
    stage = context.stages[0]
    performance = context.judged(stage)[context.lead.name]
    samples = "held-out samples"
    if context.is_validation:
        samples = "samples of a validation cohort"
    elif stage == "cv":
        samples = "samples in cross-validation, where each fold had its own signature"
    sentences = performance_in_words(performance, samples)
    if (studies := evaluation.leave_out) and (pooled := _pooled(context)):
        sentences.append(f"Pooled AUC on an unseen {studies.column}: {with_interval(pooled.estimate)}.")
    if evaluation.cautions:
        sentences.append(f"The report raises {counted(len(evaluation.cautions), 'caution')}.")
    return sentences


def performance_in_words(performance: Performance, samples: str) -> list[str]:
    sentences = []
    if rule := performance.rule_in_words(samples):
        sentences.append(rule)
    if performance.auc.value is not None:
        where = "" if rule else f" on {performance.n_samples:,} {samples}"
        sentences.append(f"AUC {with_interval(performance.auc, decimal, '95% CI ')}{where}.")
    return sentences


def rates(point: OperatingPoint) -> str:
    sensitivity, specificity = (
        with_interval(rate, percent) for rate in (point.sensitivity, point.specificity)
    )
    return f"sensitivity {sensitivity}, specificity {specificity}"
