"""What a two-class report and its card say first: what is told apart, and by what."""

from fewmark.evaluation.results.findings import Findings
from fewmark.report.wording import counted

AUC_MEANING = (
    "The AUC is the chance that a case scores higher than a control: 0.5 is a coin toss, and 1 is perfect."
)
# Labels that say no more than "control" and "case" do.
_MUTE_LABELS = {"0", "1", "0.0", "1.0", "false", "true", "no", "yes", "negative", "positive"}


def default_title(class_names: tuple[str, str], label: str | None = None) -> str:
    """
    >>> default_title(("healthy", "CRC")), default_title(("0", "1"), "relapse")
    ('Telling CRC from healthy', 'Telling cases from controls: relapse')
    """
    control, case = class_names
    if case.casefold() not in {*_MUTE_LABELS, "case"}:
        others = "controls" if control.casefold() in {*_MUTE_LABELS, "control"} else control
        return f"Telling {case} from {others}"
    if label and label.casefold() != "label":
        return f"Telling cases from controls: {label}"
    return "Telling cases from controls"


def title_of(evaluation: Findings, given: str | None) -> str:
    return given or default_title(evaluation.cohort.class_names, evaluation.settings.get("label"))


def outcome_in_words(evaluation: Findings) -> str:
    cohort = evaluation.cohort
    control, case = cohort.class_names
    measured = counted(cohort.n_features, "measured feature")
    if evaluation.kind == "scores":
        measured = f"{counted(cohort.n_features, 'score')} computed beforehand"
    elif evaluation.kind == "stacked":
        measured = f"the predictions of {counted(cohort.n_features, 'model')}"
    elif evaluation.kind == "validation":
        measured = "a stored signature"
    elif cohort.scale != "other":
        measured = "relative abundances"
    if evaluation.clinical:
        measured += " and clinical variables"
    return f"Cases, labelled “{case}”, are told from controls, labelled “{control}”, by {measured}."
