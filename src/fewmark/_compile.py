"""The compilation policy of every kernel: cached on disk, GIL released, announced when it really compiles."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Array = Any
# In compiled code `int(x)` keeps a narrow type or a literal, and each would be compiled for anew.
wide: Any = np.int64
unsigned: Any = np.uint64  # as an index, it spares the check for counting from the end

STRIDE = 32  # values that a vectorised loop takes in one turn; it does any remainder far more slowly
Function = TypeVar("Function", bound=Callable[..., Any])
_NO_C_ENTRY: dict[str, Any] = {"no_cfunc_wrapper": True}  # less to compile
log = logging.getLogger(__name__)


def bare_kernel(function: Function) -> Function:
    """Compiled on first use. It allocates nothing, so skips the reference counts that threads contend on."""
    return _compiled(function, _nrt=False)


def summing_kernel(function: Function) -> Function:
    """A bare kernel whose sums may be reordered, which vectorises them. Nothing reported comes from one."""
    return _compiled(function, _nrt=False, fastmath={"reassoc", "contract", "nnan", "nsz"})


def _compiled(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options, **_NO_C_ENTRY)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        log.debug("No writable folder for the compiled code of %s", function.__name__)
    return cast(Function, compiled)


def aligned(size: int, dtype: Any = np.float64) -> Array:
    """An empty array that starts on a cache line, so that no vector load or store straddles two."""
    n_bytes = size * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + 64, dtype=np.uint8)
    return raw[-raw.__array_interface__["data"][0] % 64 :][:n_bytes].view(dtype)


def padded(size: int) -> int:
    return -(-size // STRIDE) * STRIDE


class _Announcer(event.Listener):
    announced = False

    def on_start(self, happened: event.Event) -> None:
        is_ours = happened.data["dispatcher"].py_func.__module__.startswith("fewmark.")
        if is_ours and not self.announced:
            self.announced = True
            log.warning("Compiling fewmark's kernels. This is done once and then kept on disk.")

    def on_end(self, happened: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
