"""Sentences on a run for several classes, a number or survival. The terminal prints some of them too."""

from collections.abc import Iterator

from fewmark.cohort.plan import Stage
from fewmark.evaluation.results.assessment import Assessment
from fewmark.metrics.difference import Difference
from fewmark.models.catalogue import CLINICAL, SIGNATURE
from fewmark.report.wording import counted, decimal, joined, p_statement, with_interval
from fewmark.settings.signature import default_min_mean

_MEANINGS = {
    "classes": "The macro AUC is the mean, over the classes, of the chance that a sample of the class gets a "
    "higher probability of it than another sample does: 0.5 is a coin toss, and 1 is perfect.",
    "number": "Spearman's correlation says how well the predictions put the samples in order: 0 is chance, "
    "and 1 is perfect.",
    "survival": "Harrell's C is the chance that, of two people, the one with the earlier event has the "
    "higher score: 0.5 is a coin toss, and 1 is perfect.",
}
_CARDS = {
    "classes": "Each class had a teacher against the rest, and the card imitates them all with one panel. A "
    "softmax turns the classes' scores into probabilities",
    "number": "The card was fitted to the outcome's ranks. A rising table turns its score into a value, "
    "with a conformal prediction interval",
    "survival": "The card was fitted to the deviance residuals. A Cox model with Breslow's baseline turns "
    "its score into risks, and the risk groups are the score's thirds",
}


def title_of(found: Assessment, given: str | None) -> str:
    column = found.outcome_columns[-1]
    titles = {
        "classes": f"Telling {len(found.class_names)} classes apart",
        "number": "Predicting a number" if column in ("value", "y") else f"Predicting {column}",
        "survival": "Predicting the time to an event"
        if column == "event"
        else f"Predicting the time to {column}",
    }
    return given or titles[found.outcome]


def lede(found: Assessment) -> list[str]:
    outcome = joined(f"“{name}”" for name in found.class_names or found.outcome_columns)
    source = (
        "a stored signature" if found.kind == "validation" else counted(found.n_features, "measured feature")
    )
    return [f"The outcome, {outcome}, is predicted from {source}.", _MEANINGS[found.outcome]]


def stage_titles(found: Assessment) -> dict[Stage, str]:
    return {"cv": "Cross-validation", "holdout": "New cohort" if found.kind == "validation" else "Holdout"}


def performance(found: Assessment) -> list[str]:
    """Of the lead model, on the most independent samples first."""
    measure = found.measures[0]
    held = "samples of a validation cohort" if found.kind == "validation" else "held-out samples"
    samples = {"holdout": held, "cv": "samples in cross-validation"}
    return [
        f"{measure.title} was {with_interval(figures.estimates[measure.key], prefix='95% CI ')} on "
        f"{figures.n_samples:,} {samples[stage]}."
        for stage, figures in reversed(found.lead.stages.items())
    ]


def answers(found: Assessment) -> Iterator[str]:
    """To what the options asked."""
    lead = found.lead
    title = found.measures[0].title
    for stage, figures in lead.stages.items():
        place = stage_titles(found)[stage].lower()
        if figures.adjusted:
            columns = ", ".join(found.adjust)
            yield f"Adjusted for {columns} ({place}): {title} {with_interval(figures.adjusted)}."
        if gain := found.difference(lead.name, CLINICAL, stage):
            columns = ", ".join(found.clinical)
            yield f"Adds to {columns} ({place}): a gain in {title} of {gain_in_words(gain)}."
    if (mean := found.left_out_mean(lead.name)) is not None:
        yield f"On each left-out study: a mean {title} of {decimal(mean)}."
    if lead.repeats:
        yield f"Over {len(lead.repeats.aucs)} partitions: a mean {title} of {decimal(lead.repeats.mean)}."
    if lead.permutation:
        runs = counted(len(lead.permutation.null_aucs), "run")
        yield f"Against {runs} on shuffled outcomes: {p_statement(lead.permutation.p_value)}."


def gain_in_words(gain: Difference) -> str:
    return with_interval(gain.estimate) + ("" if gain.p_value is None else f", {p_statement(gain.p_value)}")


def methods(found: Assessment) -> list[str]:
    sets = found.samples.sets
    intervals = "The 95% intervals come from a jackknife over at most 50 groups of whole subjects."
    if found.outcome == "survival":
        intervals += " Censoring weights come from the Kaplan-Meier curve of the judged samples."
    if found.adjust:
        intervals += (
            f" The adjusted figure compares samples within the categories of {joined(found.adjust)}, after "
            "removing the linear effect of any number among those columns from the predictions."
        )
    if found.kind == "validation":
        return [
            f"A stored signature was applied to {sets.count('holdout'):,} samples, with nothing refitted.",
            intervals,
        ]
    held = f"{sets.count('holdout'):,} samples were held out and judged once, by the final models"
    paragraphs = [
        f"fewmark {found.versions['fewmark']} trained and cross-validated the models on "
        f"{sets.count('development'):,} samples in {found.n_folds} folds, with each subject on one side "
        f"of every split. {held if 'holdout' in sets else 'No sample was held out'}."
    ]
    if signature := found.signature:
        is_validated = signature.link and signature.link.validated
        source = "scores of samples that inner searches had not seen" if is_validated else "training scores"
        beyond = f" The search was adjusted for {joined(found.adjust)}." if found.adjust else ""
        paragraphs.append(
            f"The signature is a points card of {counted(len(signature), 'feature')}, found anew "
            f"in each fold. {_CARDS[found.outcome]}; these were fitted to {source}.{beyond}"
        )
        if signature.scale.is_abundance:
            paragraphs.append(_filters(found))
    if rivals := [one.description for name, one in found.models.items() if name != SIGNATURE.name]:
        paragraphs.append(f"The other models, on the same folds, were {joined(rivals)}.")
    if found.clinical:
        paragraphs.append(f"Every model could use the clinical variables {joined(found.clinical)}.")
    in_folds = "In cross-validation, ranks are compared within folds, and the intervals are widened for the "
    return [*paragraphs, f"{intervals} {in_folds}training samples that the folds share."]


def _filters(found: Assessment) -> str:
    share = found.settings["min_prevalence"]
    present = "10% (less where the smallest has over 300 samples)" if share is None else f"{100 * share:.3g}%"
    mean = found.settings["min_mean"]
    exception = ""
    if mean is None:
        mean = default_min_mean(found.n_features)
        exception = " (waived for features with a very small p)"
    return (
        f"Among the strata that the splits balance, a feature had to be present in at least {present} "
        f"of one, and to reach a mean abundance of {100 * mean:.3g}% in one{exception}."
    )
