"""Settings of the report."""

from dataclasses import dataclass
from typing import Literal

from fewmark.settings.declare import setting


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    title: str | None = setting(None, "Title of the report and the card; by default it names the outcome.")
    theme: Literal["dark", "light"] = setting("dark", "Theme that the report opens in.")
    cvd_safe: bool = setting(False, "Use the Okabe-Ito palette.")
    show_ids: bool = setting(False, "Put sample ids in the report.")
