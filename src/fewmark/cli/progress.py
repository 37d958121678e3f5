"""The progress of a run, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fewmark._progress import Clock

_SECONDS_BETWEEN_LINES = 20


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """Bars on a terminal, and lines in a log. The slowest tasks run first, so the time left errs high."""
    if not sys.stderr.isatty():
        yield _Lines().advance
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
    )
    with Progress(*columns, console=Console(stderr=True)) as bars:

        def advance(stage: str, done: int, total: int) -> None:
            if not any(task.description == stage and not task.finished for task in bars.tasks):
                bars.add_task(stage, total=total, clock=Clock(done / total), left="")
            bar = bars.tasks[-1]
            bars.update(bar.id, completed=done, left=bar.fields["clock"].left(done / total))

        yield advance


class _Lines:
    """One for each quarter of a stage, and more where a quarter is long."""

    def __init__(self) -> None:
        self.stage: Clock | None = None
        self.last_line = Clock()

    def advance(self, stage: str, done: int, total: int) -> None:
        is_new = self.stage is None
        clock = self.stage or Clock(done / total)
        self.stage = clock if done < total else None
        is_quarter = 4 * done // total > 4 * (done - 1) // total
        if is_new or is_quarter or self.last_line.elapsed > _SECONDS_BETWEEN_LINES:
            self.last_line = Clock()
            parts = filter(None, [f"{stage}: {done} of {total}", clock.left(done / total)])
            print(*parts, sep=", ", file=sys.stderr, flush=True)
