"""Sentences on a run for several classes, a number or survival. The terminal prints some of them too."""

from collections import Counter
from collections.abc import Iterator

from fewmark.cohort.plan import Stage
from fewmark.evaluation.results.assessment import Assessment
from fewmark.metrics.difference import Difference
from fewmark.models.catalogue import CLINICAL, SIGNATURE
from fewmark.report.filters import filters_in_words
from fewmark.report.wording import counted, decimal, joined, p_statement, signed, with_interval

_MEANINGS = {
    "classes": "The macro AUC is the mean, over the classes, of the chance that a sample of the class gets a "
    "higher probability of it than another sample does: 0.5 is a coin toss, and 1 is perfect.",
    "number": "Spearman's correlation says how well the predictions put the samples in order: 0 is chance, "
    "and 1 is perfect.",
    "survival": "Harrell's C is the chance that, of two people, the one with the earlier event has the "
    "higher score: 0.5 is a coin toss, and 1 is perfect.",
}
_CARDS = {
    "classes": "For each class, a model of many features was fitted against the other classes, and the card "
    "imitates all these models with one panel. A softmax turns the classes' scores into probabilities",
    "number": "The card was fitted to the outcome's ranks. A rising table turns its score into a value, "
    "with a conformal prediction interval",
    "survival": "The card was fitted to the deviance residuals. A Cox model with Breslow's baseline turns "
    "its score into risks, and the risk groups are the score's thirds",
}


def default_title(outcome: str, n_classes: int, column: str | None) -> str:
    """`column` holds the value or the event. A name that says nothing is left out."""
    if outcome == "classes":
        return f"Telling {n_classes} classes apart"
    if outcome == "number":
        return "Predicting a number" if column in (None, "value", "y") else f"Predicting {column}"
    if column in (None, "event"):
        return "Predicting the time to an event"
    return f"Predicting the time to {column}"


def title_of(found: Assessment, given: str | None) -> str:
    return given or default_title(found.outcome, len(found.class_names), found.outcome_columns[-1])


def lede(found: Assessment) -> list[str]:
    source = counted(found.n_features, "measured feature")
    if found.kind == "validation":
        source = "a stored signature"
    elif found.clinical:
        source += f", together with {joined(found.clinical)}"
    return [f"{_predicted(found)} is predicted from {source}.", _MEANINGS[found.outcome]]


def _predicted(found: Assessment) -> str:
    if found.outcome == "classes":
        names = ", ".join(found.class_names)
        return f"A sample’s class ({names})"
    if found.outcome == "number":
        return f"The number in the column “{found.outcome_columns[0]}”"
    time, event = found.outcome_columns
    return f"The time to the event, in the columns “{time}” and “{event}”,"


def stage_titles(found: Assessment) -> dict[Stage, str]:
    return {"cv": "Cross-validation", "holdout": "New cohort" if found.kind == "validation" else "Holdout"}


def performance(found: Assessment) -> list[str]:
    """For the printed card, which is read without the report."""
    sentences = results(found)
    if left_out := _on_left_out_studies(found):
        sentences.append(left_out)
    if found.cautions:
        sentences.append(f"The report raises {counted(len(found.cautions), 'caution')}.")
    return sentences


def _on_left_out_studies(found: Assessment) -> str:
    mean = found.left_out_mean(found.lead.name)
    if mean is None:
        return ""
    return f"On each left-out study: a mean {found.measures[0].title} of {decimal(mean)}."


def results(found: Assessment) -> list[str]:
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
            columns = joined(found.clinical)
            yield f"Against {columns} alone ({place}): a difference in {title} of {gain_in_words(gain)}."
    if left_out := _on_left_out_studies(found):
        yield left_out
    if lead.repeats:
        yield f"Over {len(lead.repeats.aucs)} partitions: a mean {title} of {decimal(lead.repeats.mean)}."
    if lead.permutation:
        runs = counted(len(lead.permutation.null_aucs), "run")
        yield f"Against {runs} on shuffled outcomes: {p_statement(lead.permutation.p_value)}."


def gain_in_words(gain: Difference) -> str:
    return with_interval(gain.estimate, signed) + (
        "" if gain.p_value is None else f", {p_statement(gain.p_value)}"
    )


def _counts(found: Assessment) -> Iterator[str]:
    """The samples of each class, or the events, in each set."""
    if found.outcome == "number":
        return
    column = found.observed["label" if found.class_names else "event"]
    titles = {
        "development": "The development set",
        "holdout": f"The {stage_titles(found)['holdout'].lower()}",
    }
    for key, title in titles.items():
        counts = Counter(
            value for value, where in zip(column, found.samples.sets, strict=True) if where == key
        )
        if not counts:
            continue
        if found.class_names:
            sizes = joined(f"{counts[code]:,} of {name}" for code, name in enumerate(found.class_names))
            yield f"{title} had these samples: {sizes}."
        else:
            yield f"{title} had {counted(counts[1], 'event')} and {counted(counts[0], 'censored time')}."


def _described(found: Assessment, model: str) -> str:
    if model == CLINICAL and found.signature_document:
        return "a points card of the clinical variables alone"
    return found.models[model].description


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
            *_counts(found),
            intervals,
        ]
    held = f"{sets.count('holdout'):,} samples were held out and judged once, by the final models"
    paragraphs = [
        f"fewmark {found.versions['fewmark']} trained and cross-validated the models on "
        f"{sets.count('development'):,} samples in {found.n_folds} folds, with each subject on one side "
        f"of every split. {held if 'holdout' in sets else 'No sample was held out'}.",
        *_counts(found),
    ]
    if signature := found.signature:
        is_validated = signature.link and signature.link.validated
        source = "scores of samples that inner searches had not seen" if is_validated else "training scores"
        beyond = f" The search was adjusted for {joined(found.adjust)}." if found.adjust else ""
        paragraphs.append(
            f"The signature is a points card of {counted(len(signature), 'feature')}, found anew "
            f"in each fold. {_CARDS[found.outcome]}; these were fitted to {source}.{beyond}"
        )
        group = "class" if found.class_names else "stratum of the outcome"
        if filters := filters_in_words(signature, found.settings, found.n_features, group, None):
            paragraphs.append(filters)
    if rivals := [_described(found, name) for name in found.models if name != SIGNATURE.name]:
        paragraphs.append(f"The other models, on the same folds, were {joined(rivals)}.")
    if found.clinical:
        paragraphs.append(f"Every model could also use this clinical information: {joined(found.clinical)}.")
    in_folds = "In cross-validation, ranks are compared within folds, and the intervals are widened for the "
    return [*paragraphs, f"{intervals} {in_folds}training samples that the folds share."]
