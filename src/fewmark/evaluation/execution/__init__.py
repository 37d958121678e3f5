"""Where tasks run, on threads or on Dask, and how finished ones are kept."""

from typing import TYPE_CHECKING

from fewmark._lazy import lazy_exports

if TYPE_CHECKING:
    from fewmark.evaluation.execution.executor import Executor as Executor

__getattr__, __all__ = lazy_exports({"fewmark.evaluation.execution.executor": ["Executor"]})
