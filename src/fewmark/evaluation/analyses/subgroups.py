"""Each model in each subgroup, out of fold and on the holdout."""

from collections.abc import Mapping

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.levels import levels_of
from fewmark.cohort.plan import Stage
from fewmark.evaluation.results.cohort import SubgroupRole, SubgroupTable
from fewmark.metrics.estimate import Flags
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.binary.results import Judgement, Subgroup
from fewmark.outcomes.binary.subgroups import subgroups
from fewmark.outcomes.protocols import Outcome

MOST_LEVELS = 30


def subgroup_tables(
    cohort: Cohort[Outcome],
    judge: Judge,
    models: Mapping[str, Judgement],
    predictions: dict[str, Predictions],
) -> list[SubgroupTable]:
    roles = cohort.roles
    columns: dict[str | None, SubgroupRole] = dict.fromkeys((*roles.subgroups, roles.leave_out), "other")
    columns |= {roles.assay: "assay", roles.cancer_type: "cancer_type"}
    judged = np.concatenate([judge.plan.development, judge.plan.holdout])
    is_held = np.arange(len(judged)) >= len(judge.plan.development)

    def groups_in(stage: Stage, levels: list[tuple[str, Flags]]) -> list[Subgroup]:
        is_of_stage = is_held == (stage == "holdout")
        present = {level: rows[is_of_stage] for level, rows in levels if rows[is_of_stage].any()}
        return subgroups(judge, stage, present, models, predictions) if present else []

    tables = []
    for column, role in columns.items():
        if column is not None:
            levels = list(levels_of(cohort.annotations[column].iloc[judged]))
            tables.append(
                SubgroupTable(
                    column=column,
                    role=role,
                    groups=groups_in("cv", levels[:MOST_LEVELS]),
                    n_groups_left_out=len(levels[MOST_LEVELS:]),
                    holdout_groups=groups_in("holdout", levels[:MOST_LEVELS]),
                )
            )
    return tables
