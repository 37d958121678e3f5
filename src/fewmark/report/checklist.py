"""The 27 items of the TRIPOD+AI guideline in our own words, and what a run answers of each.

They are numbered as in the guideline's checklist (Collins et al., BMJ 2024;385:e078378).
"""

from dataclasses import dataclass

from fewmark.report.context import Context
from fewmark.report.parts import TextTable


@dataclass(frozen=True)
class ChecklistItem:
    """`answered` says what the report gives, and `left` what only the author can."""

    topic: str
    answered: str = ""
    left: str = ""

    @property
    def status(self) -> str:
        if not self.answered:
            return "Author"
        return "Both" if self.left else "This run"


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What a report holds. `of_cohort` and `of_performance` are the titles of two of its sections."""

    has_sources: bool
    has_holdout: bool
    has_subgroups: bool
    has_thresholds: bool
    has_signature: bool
    has_cautions: bool
    is_trained: bool
    of_cohort: str
    of_performance: str


def two_class_contents(context: Context) -> Contents:
    evaluation = context.evaluation
    return Contents(
        has_sources=bool(evaluation.cohort.sources),
        has_holdout=bool(evaluation.cohort.holdout),
        has_subgroups=bool(evaluation.subgroups),
        has_thresholds=bool(context.judged(context.stages[0])[context.lead.name].headline),
        has_signature=bool(context.signature),
        has_cautions=bool(evaluation.cautions),
        is_trained=context.is_trained,
        of_cohort="Cohort and QC",
        of_performance="Validation",
    )


def checklist(contents: Contents) -> TextTable:
    items = [*_introduction(), *_data(contents), *_analysis(contents), *_conduct(), *_findings(contents)]
    rows = [
        [f"{number}. {item.topic}", item.status, item.answered, item.left]
        for number, item in enumerate(items, start=1)
    ]
    return TextTable(["Item", "Answered by", "In this report", "Left to you"], rows, n_text_columns=4)


def _introduction() -> list[ChecklistItem]:
    return [
        ChecklistItem("Title", left="Name the outcome, the people, and whether a model was built or tested."),
        ChecklistItem("Abstract", left="Sum up the aim, the data, the methods and the main result."),
        ChecklistItem(
            "Background", left="Who would be tested, when and why, and any known health inequalities."
        ),
        ChecklistItem("Objectives", left="Say whether you set out to build a model, to test one, or both."),
    ]


def _data(contents: Contents) -> list[ChecklistItem]:
    files = ""
    if contents.has_sources:
        files = "The input files and their checksums."
    return [
        ChecklistItem("Data", files, "Where the data come from, and the dates of collection."),
        ChecklistItem("Participants", left="The sites, who was eligible, and any treatment they had."),
        ChecklistItem(
            "Data preparation",
            f"{contents.of_cohort} lists what was done to the values.",
            "Any filtering or normalisation before this run, above all if it used the labels.",
        ),
        ChecklistItem("Outcome", left="How it was defined, and whether those who judged were blind."),
        ChecklistItem(
            "Predictors",
            left="Why these, how and when they were measured, and how the outcome fell over batches.",
        ),
        ChecklistItem("Sample size", left="How it was decided, and why it is enough."),
        ChecklistItem(
            "Missing data",
            f"{contents.of_cohort} gives the samples left out and how blanks were read.",
            "Why values were missing, and anyone dropped before this run.",
        ),
    ]


def _analysis(contents: Contents) -> list[ChecklistItem]:
    others = "How many other analyses were tried."
    if contents.has_holdout:
        others = "How many other analyses were tried, and how often the holdout was looked at."
    imbalance = ChecklistItem("Class imbalance", left="Whether the classes were reweighted or resampled.")
    if contents.is_trained:
        imbalance = ChecklistItem("Class imbalance", "The text above names any model that weighted classes.")
    subgroups = ""
    if contents.has_subgroups:
        subgroups = "Subgroups gives the performance in each group."
    thresholds = ""
    if contents.has_thresholds:
        thresholds = "The text above says how thresholds were set."
    return [
        ChecklistItem("Analytical methods", "The text above.", others),
        imbalance,
        ChecklistItem("Fairness", subgroups, "What was done so that the model serves all groups alike."),
        ChecklistItem("Model output", thresholds, "Why the output and its threshold suit the intended use."),
        ChecklistItem(
            "Training against evaluation",
            left="How the two sets of data differ in setting, eligibility, outcome and measurement.",
        ),
    ]


def _conduct() -> list[ChecklistItem]:
    return [
        ChecklistItem("Ethics", left="The approval, and the participants’ consent or its waiver."),
        ChecklistItem(
            "Open science",
            "The seed, the versions and every setting.",
            "Funding, conflicts of interest, protocol, registration, and access to data and code.",
        ),
        ChecklistItem("Patients and the public", left="How they were involved, or that they were not."),
    ]


def _findings(contents: Contents) -> list[ChecklistItem]:
    development = ChecklistItem("Model development", left="How the model was made, and on which samples.")
    if contents.is_trained:
        development = ChecklistItem("Model development", "The samples behind each analysis.")
    specification = ChecklistItem("Model specification", left="Publish the model so that others can use it.")
    if contents.has_signature:
        specification = ChecklistItem("Model specification", "The points card, and signature.json.")
    cautions = ""
    if contents.has_cautions:
        cautions = "The cautions on the first screen."
    return [
        ChecklistItem(
            "Participant flow",
            f"{contents.of_cohort} counts the samples of each set, and any classes or events.",
            "Who was screened and lost before this run, and the participants’ characteristics.",
        ),
        development,
        specification,
        ChecklistItem(
            "Model performance", f"{contents.of_performance} gives the estimates and their intervals."
        ),
        ChecklistItem("Model updating", left="Any later refit or recalibration, and its results."),
        ChecklistItem("Interpretation", left="What the results mean beside earlier studies."),
        ChecklistItem("Limitations", cautions, "Bias in sampling, and whether a new cohort confirmed this."),
        ChecklistItem("Use in practice", left="Who would run the test, poor samples, and the next study."),
    ]
