"""Biomarker signatures of a few features, evaluated honestly."""

import lazy_loader

from fewmark._version import __version__ as __version__

# The names in __init__.pyi are imported on first use, so that `--help` and `predict` start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
