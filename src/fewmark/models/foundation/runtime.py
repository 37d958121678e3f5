"""torch's process-wide state: the device, seeds, determinism and memory."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from fewmark.errors import FewmarkError

_ONE_AT_A_TIME = threading.RLock()


def resolve_device(device: str) -> str:
    """`auto` is CUDA where present, else the CPU. Any other must work."""
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise FewmarkError(f"--device {device!r} cannot be used ({cause}); try --device cpu") from None
    return device


@contextmanager
def torch_session(seed: int, device: str, deterministic: bool) -> Iterator[None]:
    """Seed Python's and torch's generators for one fit or prediction, and put everything back afterwards."""
    import torch

    gpus = [torch.device(device)] if device.startswith("cuda") else []
    with _ONE_AT_A_TIME, ExitStack() as undo, _explained_lack_of_memory():
        _set_determinism(undo, deterministic)
        undo.callback(random.setstate, random.getstate())
        undo.enter_context(torch.random.fork_rng(gpus))
        random.seed(seed)
        torch.manual_seed(seed)
        yield


def _set_determinism(undo: ExitStack, deterministic: bool) -> None:
    import torch

    cudnn = torch.backends.cudnn
    for flag, value in (("deterministic", deterministic), ("benchmark", not deterministic)):
        undo.callback(setattr, cudnn, flag, getattr(cudnn, flag))
        setattr(cudnn, flag, value)
    undo.callback(
        torch.use_deterministic_algorithms,
        torch.are_deterministic_algorithms_enabled(),
        warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    torch.use_deterministic_algorithms(deterministic)
    if deterministic:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)  # The order of a sum depends on the number of threads.


@contextmanager
def _explained_lack_of_memory() -> Iterator[None]:
    from tabpfn.errors import TabPFNOutOfMemoryError

    try:
        yield
    except (MemoryError, RuntimeError, TabPFNOutOfMemoryError) as error:
        words = ("out of memory", "can't allocate memory", "not enough memory")
        if not (isinstance(error, MemoryError) or any(word in str(error) for word in words)):
            raise
        raise FewmarkError(
            "Out of memory: lower --max-gpu-features, or choose a --device with more memory"
        ) from None
