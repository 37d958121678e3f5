"""Settings that say where the work runs. Of these only the seed changes a result."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Lt

from fewmark.errors import FewmarkError
from fewmark.settings.declare import setting

WHERE_IT_RUNS = ("jobs", "scheduler", "resume")


@dataclass(frozen=True, kw_only=True)
class ExecutionSettings:
    seed: Annotated[int, Ge(0), Lt(2**32)] = setting(42, "Seed of every random choice.")
    jobs: Annotated[int, Ge(-1)] = setting(-1, "Workers; -1 for every core that this process may use.")
    scheduler: str | None = setting(None, "Address of a Dask scheduler to run the tasks on.")
    resume: bool = setting(False, "Reuse the tasks that an interrupted run finished.")

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise FewmarkError("jobs should be at least 1, or -1 for every core; got 0")
