"""The 27 items of the TRIPOD+AI guideline in our own words, and what a run answers of each."""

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


def checklist(context: Context) -> TextTable:
    items = [*_introduction(), *_data(context), *_analysis(context), *_conduct(), *_findings(context)]
    rows = [
        [f"{number}. {item.topic}", item.status, item.answered, item.left]
        for number, item in enumerate(items, start=1)
    ]
    return TextTable(["Item", "Answered by", "In this report", "Left to you"], rows, n_text_columns=4)


def _introduction() -> list[ChecklistItem]:
    return [
        ChecklistItem("Title", left="Name the outcome, the people, and whether a model was built or tested."),
        ChecklistItem("Abstract", left="Sum up the aim, the data, the methods and the main result."),
        ChecklistItem("Background", left="Who would be tested, when, and what a result would lead to."),
        ChecklistItem("Objectives", left="Say whether you set out to build a model, to test one, or both."),
    ]


def _data(context: Context) -> list[ChecklistItem]:
    files = ""
    if context.evaluation.cohort.sources:
        files = "The input files and their checksums."
    return [
        ChecklistItem("Data", files, "Where the data come from, and the dates of collection."),
        ChecklistItem("Participants", left="The sites, who was eligible, and any treatment they had."),
        ChecklistItem(
            "Data preparation",
            "Cohort and QC lists what was done to the values.",
            "Any filtering or normalisation before this run, above all if it used the labels.",
        ),
        ChecklistItem(
            "Outcome", left="How cases and controls were defined, and whether those who judged were blind."
        ),
        ChecklistItem(
            "Predictors", left="How samples were collected and measured, and how classes fell over batches."
        ),
        ChecklistItem("Sample size", left="How it was decided, and why it is enough."),
        ChecklistItem(
            "Missing data",
            "Cohort and QC gives the samples left out and how blanks were read.",
            "Why values were missing, and anyone dropped before this run.",
        ),
    ]


def _analysis(context: Context) -> list[ChecklistItem]:
    others = "How many other analyses were tried."
    if context.evaluation.cohort.holdout:
        others = "How many other analyses were tried, and how often the holdout was looked at."
    imbalance = ChecklistItem("Class imbalance", left="Whether the classes were reweighted or resampled.")
    if context.evaluation.kind == "features":
        imbalance = ChecklistItem("Class imbalance", "The text above names any model that weighted classes.")
    subgroups = ""
    if context.evaluation.subgroups:
        subgroups = "Subgroups gives the performance in each group."
    thresholds = ""
    if context.judged(context.stages[0])[context.lead.name].headline:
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


def _findings(context: Context) -> list[ChecklistItem]:
    development = ChecklistItem("Model development", left="How the model was made, and on which samples.")
    if context.is_trained:
        development = ChecklistItem("Model development", "The samples and cases behind each analysis.")
    specification = ChecklistItem("Model specification", left="Publish the model so that others can use it.")
    if context.signature:
        specification = ChecklistItem("Model specification", "The points card, and signature.json.")
    cautions = ""
    if context.evaluation.cautions:
        cautions = "The cautions on the first screen."
    return [
        ChecklistItem(
            "Participant flow",
            "Cohort and QC counts the samples of each set and class.",
            "Who was screened and lost before this run, and the participants’ characteristics.",
        ),
        development,
        specification,
        ChecklistItem("Model performance", "Validation gives the estimates and their intervals."),
        ChecklistItem("Model updating", left="Any later refit or recalibration, and its results."),
        ChecklistItem("Interpretation", left="What the results mean beside earlier studies."),
        ChecklistItem("Limitations", cautions, "Bias in sampling, and whether a new cohort confirmed this."),
        ChecklistItem("Use in practice", left="Who would run the test, poor samples, and the next study."),
    ]
