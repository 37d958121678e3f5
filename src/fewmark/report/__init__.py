"""Results in, figures and one HTML file out. Nothing here computes a statistic."""

from fewmark.report.page import render_card, render_report, render_scoreboard, summary_html
from fewmark.report.plotly_figures import figures, write_pdf

__all__ = ["figures", "render_card", "render_report", "render_scoreboard", "summary_html", "write_pdf"]
