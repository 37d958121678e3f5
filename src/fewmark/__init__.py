"""Biomarker signatures of a few features, evaluated honestly."""

from typing import TYPE_CHECKING

from fewmark._lazy import lazy_exports
from fewmark._version import __version__ as __version__

if TYPE_CHECKING:
    from fewmark.errors import FewmarkError as FewmarkError

__getattr__, __all__ = lazy_exports({"fewmark.errors": ["FewmarkError"]})
