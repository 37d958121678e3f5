"""Settings that say where the work runs. Of these only the seed changes a result."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Lt

from fewmark.errors import FewmarkError
from fewmark.settings.declare import setting

WHERE_IT_RUNS = ("jobs", "scheduler", "resume")


@dataclass(frozen=True, kw_only=True)
class ExecutionSettings:
    seed: Annotated[int, Ge(0), Lt(2**32)] = setting(
        42, "The seed of every random choice. The same seed gives the same results."
    )
    jobs: Annotated[int, Ge(-1)] = setting(
        -1, "The number of threads. With -1, every core that this process may use gets one."
    )
    scheduler: str | None = setting(None, "The address of a Dask scheduler, to run the work on a cluster.")
    resume: bool = setting(False, "Go on with an interrupted run, and reuse the tasks that it finished.")

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise FewmarkError("jobs should be at least 1, or -1 for every core; got 0")
