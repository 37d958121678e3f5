"""Each model in each subgroup, from the out-of-fold predictions."""

from collections.abc import Mapping

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.levels import levels_of
from fewmark.evaluation.results.cohort import SubgroupRole, SubgroupTable
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.binary.results import Judgement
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
    tables = []
    for column, role in columns.items():
        if column is not None:
            levels = list(levels_of(cohort.annotations[column].iloc[judge.plan.development]))
            groups = judge.subgroups(dict(levels[:MOST_LEVELS]), models, predictions)
            left_out = len(levels) - len(groups)
            tables.append(SubgroupTable(column=column, role=role, groups=groups, n_groups_left_out=left_out))
    return tables
