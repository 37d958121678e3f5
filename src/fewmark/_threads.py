"""Limits on the thread pools of native libraries."""

import sys
from functools import lru_cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController


def limit_blas() -> Any:
    """One BLAS thread in the whole process, so that sums are added in the same order on any machine size."""
    import_module("scipy.linalg")  # Its own BLAS can be limited only once it is loaded.
    return _pools(len(sys.modules)).select(user_api="blas").limit(limits=1)


def limit_openmp(n_threads: int) -> Any:
    """This limit belongs to the calling thread."""
    return _pools(len(sys.modules)).select(user_api="openmp").limit(limits=n_threads)


@lru_cache(maxsize=1)
def _pools(n_modules: int) -> ThreadpoolController:
    """Finding the native pools is slow, and only an import can add one."""
    return ThreadpoolController()
