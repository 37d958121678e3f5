"""Results in, figures and one HTML file out. Nothing here computes a statistic."""

from typing import TYPE_CHECKING

from fewmark._lazy import lazy_exports

if TYPE_CHECKING:
    from fewmark.report.page import render_report as render_report
    from fewmark.report.page import render_scoreboard as render_scoreboard
    from fewmark.report.page import summary_html as summary_html
    from fewmark.report.plotly_figures import figures as figures

__getattr__, __all__ = lazy_exports(
    {
        "fewmark.report.page": ["render_report", "render_scoreboard", "summary_html"],
        "fewmark.report.plotly_figures": ["figures"],
    }
)
