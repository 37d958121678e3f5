"""Settings of the report."""

from dataclasses import dataclass
from typing import Literal

from fewmark.settings.declare import setting


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    title: str | None = setting(
        None, "The title of the report and the card. By default it names the outcome."
    )
    theme: Literal["dark", "light"] = setting("dark", "The theme that the report opens in: dark or light.")
    cvd_safe: bool = setting(False, "Use the Okabe-Ito palette, which suits colour-blind readers.")
    show_ids: bool = setting(False, "Put the sample ids in the report.")
