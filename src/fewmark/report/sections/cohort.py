"""Who was evaluated, and checks on the annotations and the features."""

from dataclasses import dataclass

from fewmark.evaluation.results.cohort import FeatureTable
from fewmark.outcomes.binary.results import Headcount
from fewmark.report.context import Context
from fewmark.report.parts import Cell, Numbers, Panel, TextTable, View, filled
from fewmark.report.wording import UNDEFINED, decimal, p_value, shortened

MOST_FEATURES = 25_000
FEATURE_COLUMNS = ("Feature", "AUC", "p", "FDR", "Mutual information", "Missing, %", "Note")
_SELECTED = {
    "total_input_features": "Offered",
    "n_variance_dropped": "Dropped as constant",
    "n_keep_requested": "Asked for",
    "n_overlap_both": "Chosen by both AUC and mutual information",
    "n_auc_only": "Chosen by AUC alone",
    "n_mi_only": "Chosen by mutual information alone",
    "n_selected": "Kept",
}


def panels(context: Context) -> list[Panel]:
    evaluation = context.evaluation
    confounders = [
        [
            Cell(shortened(one.column), full=one.column, colour="caution" * one.is_flagged),
            one.kind,
            "May confound" * one.is_flagged,
            decimal(one.auc),
            p_value(one.p_value),
        ]
        for one in evaluation.confounders
    ]
    counts = {
        title: n
        for field, title in _SELECTED.items()
        if (n := getattr(evaluation.selection, field, None)) is not None
    }
    return filled(
        [
            Panel(
                "samples",
                "Who was included",
                "A subject’s samples stay on one side of every split, and exact copies count as one subject.",
                [View(_samples(context))],
            ),
            Panel(
                "confounders",
                "Confounder check",
                "How well each annotation tells the classes apart on its own; "
                "the models may be picking up one that does it well.",
                [View(TextTable(["Annotation", "Kind", "", "AUC", "p"], confounders, 3))]
                if confounders
                else [],
            ),
            Panel(
                "selection",
                "Feature selection",
                "Counts from the final fit of the best black box; every fold selected afresh.",
                [View(TextTable(["Count", "Features"], [[name, f"{n:,}"] for name, n in counts.items()]))]
                if counts
                else [],
            ),
        ]
    )


def _samples(context: Context) -> TextTable:
    cohort = context.evaluation.cohort
    sets: dict[str, Headcount | None] = {"Labelled": cohort.labelled}
    if cohort.holdout and not context.is_validation:
        sets |= {"Development set": cohort.development, f"Holdout ({cohort.split})": cohort.holdout}
    fields = ["samples", "subjects", "cases", "controls", *["healthy"] * (cohort.labelled.healthy > 0)]
    rows = [[name, *(f"{getattr(count, field):,}" for field in fields)] for name, count in sets.items()]
    others = {
        "Copies of a training sample, not judged": context.evaluation.samples.sets.count("duplicate"),
        "Unlabelled, only scored": cohort.n_unlabelled,
        **{f"Left out: {reason}": count for reason, count in cohort.left_out.items()},
    }
    rows += [
        [name, f"{count:,}", *[UNDEFINED] * (len(fields) - 1)] for name, count in others.items() if count
    ]
    return TextTable(["Set", *(field.capitalize() for field in fields)], rows)


@dataclass(frozen=True)
class FeatureList:
    """The searchable table: the features with the smallest p, and all those of the signature."""

    numbers: Numbers
    short_names: list[str | None]  # None where a name is short as it is
    n_features: int


def feature_list(context: Context) -> FeatureList | None:
    table = context.evaluation.feature_qc
    if table is None:
        return None
    chosen = context.signature.coefficients if context.signature else {}
    ranked = sorted(
        range(len(table.feature)), key=lambda row: (table.p_value[row] is None, table.p_value[row] or 0)
    )
    kept = [row for place, row in enumerate(ranked) if place < MOST_FEATURES or table.feature[row] in chosen]
    rows = [_feature_row(table, row, table.feature[row] in chosen) for row in kept]
    names = [table.feature[row] for row in kept]
    shorts = [None if (short := context.short(name)) == name else short for name in names]
    return FeatureList(Numbers(FEATURE_COLUMNS, rows), shorts, len(ranked))


def _feature_row(table: FeatureTable, row: int, is_chosen: bool) -> list[object]:
    columns = (table.feature, table.univariate_auc, table.p_value, table.fdr, table.mutual_info)
    note = "in the signature" if is_chosen else "constant" * table.is_zero_variance[row]
    return [*(column[row] for column in columns), round(float(table.pct_missing[row]), 2), note]
