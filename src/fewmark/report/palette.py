"""Colours by role. Figures name roles, so that one figure serves both themes."""

from dataclasses import dataclass
from typing import Any

THEMES = ("dark", "light")
N_HUES = 8

_SURFACES = {
    "dark": {
        "page": "#0c1118",
        "surface": "#151c26",
        "raised": "#1e2835",
        "grid": "#263241",
        "axis": "#566579",
        "muted": "#9eadc0",
        "text": "#edf2f8",
        "caution": "#ffc857",
    },
    "light": {
        "page": "#f3f5f8",
        "surface": "#ffffff",
        "raised": "#eef1f5",
        "grid": "#e1e6ec",
        "axis": "#97a2b0",
        "muted": "#535f6e",
        "text": "#16202c",
        "caution": "#946200",
    },
}
# The hues of the models, then those of cases and of controls.
_HUES = {
    "dark": "#2fe6b8 #a995ff #ffc23d #ff6fb5 #b4ee4f #4dd2ff #ff9257 #b3bfce #ff7b6b #5aaeff",
    "light": "#00876c #6a4fd8 #c27c00 #d12f84 #5f9400 #0b8fbf #d9580d #66727f #d8402f #1f6fd0",
}
# Okabe and Ito's. Their black is white on a dark page, and their two blues change places.
_SAFE_HUES = {
    "dark": "#009e73 #56b4e9 #e69f00 #cc79a7 #f0e442 #0072b2 #d55e00 #ffffff #d55e00 #56b4e9",
    "light": "#009e73 #0072b2 #e69f00 #cc79a7 #f0e442 #56b4e9 #d55e00 #000000 #d55e00 #0072b2",
}
_DASHES = ("solid", "dash", "dot", "dashdot")
_SYMBOLS = ("circle", "diamond", "square", "triangle-up")


@dataclass(frozen=True)
class Pen:
    colour: str
    dash: str = "solid"
    symbol: str = "circle"

    @classmethod
    def numbered(cls, number: int) -> "Pen":
        """Once the hues run out they return with another line and marker."""
        turn = number // N_HUES % len(_DASHES)
        return cls(f"hue{number % N_HUES}", _DASHES[turn], _SYMBOLS[turn])


def palette(theme: str, cvd_safe: bool) -> dict[str, str]:
    roles = [*(f"hue{number}" for number in range(N_HUES)), "case", "control"]
    hues = (_SAFE_HUES if cvd_safe else _HUES)[theme].split()
    return _SURFACES[theme] | dict(zip(roles, hues, strict=True))


def painted(part: Any, colours: dict[str, str], is_colour: bool = False) -> Any:
    """A figure with colours for its roles. Only keys that hold colours are looked at, never users' text."""
    if isinstance(part, dict):
        return {key: painted(value, colours, "color" in key) for key, value in part.items()}
    if isinstance(part, list):
        return [painted(item, colours, is_colour) for item in part]
    return colours.get(part, part) if is_colour and isinstance(part, str) else part
