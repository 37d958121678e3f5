"""Each feature in a new cohort: its values beside the training ones, and whether its direction holds."""

from fewmark.evaluation.results.signature import SignatureFeature
from fewmark.report import charts
from fewmark.report.boxes import BoxSeries, boxes
from fewmark.report.charts import Rows
from fewmark.report.palette import Pen
from fewmark.report.parts import Cell, Panel, TextTable, View
from fewmark.report.wording import general, percent
from fewmark.signature import Signature

_QUANTILES = ("1%", "25%", "median", "75%", "99%")


def panels(signature: Signature, features: list[SignatureFeature], rows: Rows) -> list[Panel]:
    drifts = [one.drift for one in features if one.drift]
    profiles = [signature.scale.profiles.get(one.feature) for one in features]
    trained = [list(one.percentiles) if one and one.percentiles else None for one in profiles]
    series = [
        BoxSeries("Training", "muted", trained),
        BoxSeries("This cohort", "hue0", [one.percentiles for one in drifts]),
    ]
    table: list[list[Cell | str]] = [
        [
            Cell(label, full=name),
            percent(profile.detected if profile else None),
            percent(drift.detected),
            general(before[2] if before else profile.typical if profile else None, 3),
            general(drift.percentiles[2] if drift.percentiles else None, 3),
        ]
        for name, label, profile, before, drift in zip(
            rows.names, rows.labels, profiles, trained, drifts, strict=True
        )
    ]
    header = ["Feature", "Present in training", "Present here", "Median in training", "Median here"]
    figure = boxes(
        rows, series, "cohort", _QUANTILES, are_fractions=all(map(signature.scale.is_fraction, rows.names))
    )
    directions = charts.Series(
        "AUC", Pen("hue0"), [one.auc for one in drifts], remarks=[one.verdict for one in drifts]
    )
    measure = charts.Measure("AUC in the signature’s direction", reference=0.5)
    return [
        Panel(
            "drift",
            "Values here and in training",
            "Of the samples in which a feature is present: boxes hold the middle half, and lines reach from "
            "the 1st to the 99th percentile. Another share of cases moves them too.",
            [View(figure, "boxes", "Figure"), View(TextTable(header, table), "table", "Table")],
            is_wide=True,
        ),
        Panel(
            "directions",
            "Does each feature keep its direction?",
            "Each feature by itself, turned so that over 0.5 agrees with the signature, with 95% intervals.",
            [View(charts.forest(rows, [directions], measure, with_text=True))],
            is_wide=True,
        ),
    ]
