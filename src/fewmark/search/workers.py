"""Sharing the rows of a kernel call out over threads. Kernels release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from numbers import Integral
from typing import Self, TypeVar

from joblib import cpu_count

from fewmark.errors import FewmarkError

Item = TypeVar("Item")


class Workers:
    def __init__(self, n_jobs: int | None) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise FewmarkError(f"n_jobs should be at least 1, or -1 for every core; got {n_jobs!r}")
        cores, wanted = cpu_count(), int(n_jobs or 1)
        self.count = min(wanted, cores) if wanted > 0 else max(cores + 1 + wanted, 1)
        self._pool = ThreadPoolExecutor(max(self.count - 1, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def each(self, work: Callable[[Item], None], items: Sequence[Item]) -> None:
        """Call `work` on every item. Each is worth a thread."""

        def on_part(part: slice) -> None:
            for item in items[part]:
                work(item)

        self.spread(on_part, len(items), 1)

    def spread(self, work: Callable[[slice], None], n_rows: int, smallest_part: int = 128) -> None:
        """Call `work` on slices that together cover the rows. The calling thread takes its share."""
        if self.count == 1 or n_rows < 2 * smallest_part:
            work(slice(0, n_rows))
            return
        # Ever smaller parts, so that the threads finish together.
        bounds = [0]
        while (left := n_rows - bounds[-1]) >= 2 * smallest_part:
            bounds.append(bounds[-1] + max(left // (self.count + 1), smallest_part))
        n_parts = len(bounds)
        parts = iter([slice(*pair) for pair in pairwise([*bounds, n_rows])])

        def drain() -> None:
            for part in parts:
                work(part)

        others = [self._pool.submit(drain) for _ in range(min(self.count, n_parts) - 1)]
        drain()
        for other in others:
            other.result()
