"""The report's figures as Plotly objects, and as PDF files."""

from pathlib import Path

from plotly import graph_objects

from fewmark._files import Place, write_atomically
from fewmark.errors import FewmarkError, missing_extra
from fewmark.evaluation.results.assessment import Assessment
from fewmark.evaluation.results.findings import Findings
from fewmark.report.context import Context
from fewmark.report.drawing import TEMPLATE, plain
from fewmark.report.outcome_page import outcome_sections
from fewmark.report.page import sections
from fewmark.report.palette import painted, palette
from fewmark.report.parts import Figure
from fewmark.settings.declare import validated
from fewmark.settings.report import ReportSettings
from fewmark.settings.usage import documents, options_of


@documents(options_of("theme", "cvd_safe"))
def figures(
    evaluation: Findings | Assessment, *, theme: str = "dark", cvd_safe: bool = False
) -> dict[str, "graph_objects.Figure"]:
    """The report's figures, to show or to change.

    Parameters
    ----------
    evaluation : Evaluation or OutcomeEvaluation
        What to draw.
    {settings}

    Returns
    -------
    dict of str to plotly.graph_objects.Figure
        By name, such as "scores", "roc/holdout" or "beeswarm/rf".

    Examples
    --------
    >>> figures(evaluate(X, y))["roc/holdout"].show()  # doctest: +SKIP
    """
    settings = validated(ReportSettings, theme=theme, cvd_safe=cvd_safe)
    colours = palette(settings.theme, settings.cvd_safe)
    shown = (
        outcome_sections(evaluation) if isinstance(evaluation, Assessment) else sections(Context(evaluation))
    )
    return {
        panel.name_of(view): _titled(view.body, " · ".join(filter(None, (panel.title, view.label))), colours)
        for section in shown
        for panel in section.panels
        for view in panel.views
        if isinstance(view.body, Figure)
    }


def write_pdf(figure: "graph_objects.Figure", path: Place) -> None:
    """Write a figure as a vector PDF. It needs the `figures` extra, and Chrome or Chromium.

    Parameters
    ----------
    figure : plotly.graph_objects.Figure
        One of `figures`.
    path : str or Path
        The file to write.

    Returns
    -------
    None

    Examples
    --------
    >>> write_pdf(figures(evaluate(X, y), theme="light")["roc/holdout"], "roc.pdf")  # doctest: +SKIP
    """
    try:
        import kaleido
        from kaleido.errors import ChromeNotFoundError
    except ImportError:
        raise missing_extra("figures", "Writing a PDF", "kaleido") from None
    try:
        # No figure holds TeX, and fetching MathJax would need a network.
        content = kaleido.calc_fig_sync(figure, opts={"format": "pdf"}, kopts={"mathjax": False})
    except ChromeNotFoundError:
        raise FewmarkError("Writing a PDF needs Chrome or Chromium, and neither was found") from None
    write_atomically(Path(path), content)


def _titled(figure: Figure, title: str, colours: dict[str, str]) -> "graph_objects.Figure":
    heading = {
        "text": plain(title),
        "x": 0,
        "y": 1,
        "yref": "container",
        "automargin": True,
        "pad": {"t": 10, "l": 8},
    }
    layout = figure.layout | {"template": TEMPLATE, "title": heading, "height": figure.layout["height"] + 30}
    return graph_objects.Figure(painted({"data": figure.data, "layout": layout}, colours))
