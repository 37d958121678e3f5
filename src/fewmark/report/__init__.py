"""Results in, figures and one HTML file out. Nothing here computes a statistic."""

from fewmark.report.page import render_report, render_scoreboard, summary_html
from fewmark.report.plotly_figures import figures

__all__ = ["figures", "render_report", "render_scoreboard", "summary_html"]
